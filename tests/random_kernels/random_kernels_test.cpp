#include "drawn.kernel.hpp"
#include "generator.hpp"
#include "support.hpp"

#include <algorithm>
#include <set>

namespace gimbal::random_kernels {
namespace {

using RandomKernels = test::OnDevice;

TEST_P(RandomKernels, AgreeWithTheHost) {
  using namespace kernels;
  constexpr std::uint32_t items = 256;
  const std::array<std::remove_const_t<decltype(k0)>, kernel_count> drawn{k0, k1, k2, k3, k4, k5, k6, k7};
  std::vector<std::uint32_t> inputs(input_count);
  std::ranges::generate(inputs, [random = std::mt19937(7)]() mutable { return static_cast<std::uint32_t>(random()); });
  const auto x = device.own(device.create_buffer<std::uint32_t>({.data = inputs}));
  const auto y = device.own(device.create_buffer<std::uint32_t>({.count = items}));

  Generator generator(GIMBAL_SEED);
  for (std::size_t i = 0; i < kernel_count; ++i) {
    const std::size_t root = generator.draw_root();
    hal::Commands commands = device.record();
    commands.dispatch(drawn[i], i % 2 == 0 ? items : items / 32, x, y);
    device.submit(commands);

    std::vector<std::uint32_t> expected(items);
    for (std::uint32_t item = 0; item < items; ++item) expected[item] = generator.run(root, inputs, item);
    EXPECT_EQ(device.read(y), expected) << "k" << i << " of seed " << GIMBAL_SEED;
    EXPECT_GT(std::set(expected.begin(), expected.end()).size(), items / 8) << "k" << i << " hardly tells items apart";
  }
}

GIMBAL_ON_COMPUTE_BACKENDS(RandomKernels);

}  // namespace
}  // namespace gimbal::random_kernels
