// What is particular to this back end. The conformance suite covers the rest.
#include <gimbal/hal/sharing.hpp>
#include <support.hpp>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>

namespace gimbal::hal {
namespace {

using test::fails_with;
using Words = std::vector<std::uint32_t>;
using AddKernel = NativeKernel<InOut<std::uint32_t>, std::uint32_t>;

std::string add_source(const std::string& lanes = "64", const std::string& view = "binding = 0",
                       const std::string& arguments = "binding = 1") {
  return "#version 450\nlayout(local_size_x = " + lanes + ") in;\n" +                 //
         "layout(std430, " + view + ") buffer Values { uint values[]; };\n" +         //
         "layout(std140, " + arguments + ") uniform Arguments { uint amount; };\n" +  //
         "void main() { values[gl_GlobalInvocationID.x] += amount; }\n";
}

class Vulkan : public test::OnDevice {};

TEST_P(Vulkan, ReplaysThatOverlapEachSeeTheirOwnValue) {
  const AddKernel add({.language = "glsl", .source = add_source(), .lanes = 64});
  const auto values = device.create_buffer<std::uint32_t>({.count = 64});
  Value<std::uint32_t> amount;
  Commands commands = device.record();
  for (int i = 0; i < 3; ++i) commands.dispatch(add, 1, values, amount);
  for (std::uint32_t i = 1; i <= 100; ++i) {
    amount.set(i / 2);
    device.submit(commands);
  }
  EXPECT_EQ(device.read(values), Words(64, 3 * 50 * 50));
}

TEST_P(Vulkan, RefusesANativeKernelThatDoesNotFitItsSignature) {
  const auto values = device.create_buffer<std::uint32_t>({.count = 64});
  const auto refuses = [&](const std::string& source, const std::string& words) {
    return fails_with(ErrorCode::compile_failed, words, [&] {
      device.record().dispatch(AddKernel({.language = "glsl", .source = source, .lanes = 64}), 1, values, 1U);
    });
  };
  EXPECT_TRUE(refuses(add_source("32"), "local size of 32"));
  EXPECT_TRUE(refuses(add_source("64", "binding = 2"), "storage block at binding 2"));
  EXPECT_TRUE(refuses(add_source("64", "set = 1, binding = 0"), "only set 0"));
  EXPECT_TRUE(refuses(add_source("64", "binding = 0", "binding = 5"), "uniform block at binding 1"));
  EXPECT_TRUE(refuses(add_source("64", "binding = 0", "push_constant"), "only storage and uniform blocks"));
  EXPECT_TRUE(refuses(add_source("sixty"), "0:2: 'sixty'"));
}

TEST_P(Vulkan, BuffersThatShareBlocksNeverOverlap) {
  struct Live {
    Owned<Buffer<std::uint32_t>> buffer;
    std::uint32_t mark = 0;
  };
  std::mt19937 random(7);
  std::vector<Live> live(200);
  for (std::uint32_t step = 1; step <= 1500; ++step) {
    Live& slot = live[random() % live.size()];
    if (slot.buffer) {
      const auto words = device.map(slot.buffer);
      ASSERT_EQ(std::ranges::count(words, slot.mark), std::ssize(words)) << "at step " << step;
    }
    const std::uint64_t count = 1 + random() % (1U << (random() % 20));
    slot = {device.own(device.create_buffer<std::uint32_t>({.count = count, .mapped = true})), step};
    std::ranges::fill(device.map(slot.buffer), step);
  }
}

// On a discrete GPU these copies run as a kernel.
TEST_P(Vulkan, LargeCopiesTouchOnlyTheirRange) {
  constexpr std::uint64_t count = (1U << 18) + 4;
  Words words(count + 256);
  std::iota(words.begin(), words.end(), 1);
  const auto from = device.create_buffer<std::uint32_t>({.data = words});
  const auto through = device.create_buffer<std::uint32_t>({.count = count});
  const auto to = device.create_buffer<std::uint32_t>({.count = words.size()});
  Commands commands = device.record();
  commands.fill(to, 7);
  commands.copy(from.view(64, count), through);
  commands.copy(through, to.view(128, count));
  Words expected(words.size(), 7);
  std::copy_n(words.begin() + 64, count, expected.begin() + 128);
  for (int run = 0; run < 3; ++run) {
    device.submit(commands);
    EXPECT_TRUE(device.read(to) == expected) << "in run " << run;
  }
}

TEST_P(Vulkan, TwoDevicesOnOneChipShareMemory) {
  if (!device.info().capabilities.export_memory) GTEST_SKIP() << device.info().name << " exports no memory";
  const Device other = open();
  const SharedBuffer<std::uint32_t> shared(device, other, {.count = 1000});
  ASSERT_EQ(shared.sharing(), Sharing::interop);
  Words words(1000);
  std::iota(words.begin(), words.end(), 5);
  device.write(shared.compute(), words);
  shared.publish();
  EXPECT_EQ(other.read(shared.render()), words);
}

INSTANTIATE_TEST_SUITE_P(, Vulkan, testing::Values("vulkan"), test::parameter_name);

#ifndef _WIN32
[[noreturn]] void open_with_no_driver() {
  for (const char* variable : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}) setenv(variable, "/absent.json", 1);
  const auto result = fails_with(ErrorCode::unavailable, "Vulkan", [] { Device::open({.backend = "vulkan"}); });
  std::fputs(result.message(), stderr);
  std::exit(result ? 0 : 1);
}

TEST(VulkanDeathTest, IsUnavailableWithNoDriver) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(open_with_no_driver(), testing::ExitedWithCode(0), "");
}
#endif

}  // namespace
}  // namespace gimbal::hal
