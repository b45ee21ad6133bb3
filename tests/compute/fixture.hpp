#pragma once

#include "support.hpp"

#include <gimbal/compute/compute.hpp>

#include <cmath>
#include <map>
#include <random>

namespace gimbal::compute {

using test::fails_with;
using Words = std::vector<std::uint32_t>;
using Floats = std::vector<float>;
using Integers = std::vector<std::int32_t>;

class ComputeTest : public test::OnDevice {
protected:
  /// A suite shares its devices, since a GPU takes longer to open than most of these tests take to run.
  void SetUp() override {
    device = shared_devices[GetParam()];
    if (!device) OnDevice::SetUp();
    shared_devices[GetParam()] = device;
  }
  static void TearDownTestSuite() { shared_devices.clear(); }

  /// Records, and submits once.
  void run(const std::function<void(hal::Commands&)>& record) const {
    hal::Commands commands = device.record();
    record(commands);
    device.submit(commands);
  }

  /// From here on, arrays of more than 1,024 words come in pieces.
  void use_small_buffers() { device = open({.buffer_limit = 4096}); }

  Words words(std::size_t count, std::uint32_t highest = ~0U) {
    Words data(count);
    for (std::uint32_t& word : data) word = std::uniform_int_distribution<std::uint32_t>(0, highest)(engine);
    return data;
  }

  Floats floats(std::size_t count, float low = -1, float high = 1) {
    Floats data(count);
    for (float& number : data) number = std::uniform_real_distribution<float>(low, high)(engine);
    return data;
  }

  /// 0, 1, primes, the given edges and their neighbours, and two seeded sizes.
  std::vector<std::size_t> sizes(std::initializer_list<std::size_t> edges) {
    std::vector<std::size_t> all{0, 1, 2, 5, 257, 1031, 2 + engine() % 3000, 3000 + engine() % 30000};
    for (const std::size_t edge : edges) all.insert(all.end(), {edge - 1, edge, edge + 1});
    return all;
  }

  std::mt19937 engine{2024};
  static inline std::map<std::string, hal::Device> shared_devices;
};

/// Whether each element is within `tolerance * max(1, |expected(i)|)`.
template <class T, class Expected>
testing::AssertionResult matches(const std::vector<T>& got, const Expected& expected, double tolerance = 0) {
  for (std::size_t i = 0; i < got.size(); ++i) {
    const auto wanted = static_cast<double>(expected(i));
    const auto found = static_cast<double>(got[i]);
    if (found != wanted && !(std::abs(found - wanted) <= tolerance * std::max(1.0, std::abs(wanted))))
      return testing::AssertionFailure() << "element " << i << " of " << got.size() << " is " << found << ", not "
                                         << wanted;
  }
  return testing::AssertionSuccess();
}

}  // namespace gimbal::compute
