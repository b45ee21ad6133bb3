#include "host.kernel.hpp"
#include "planted.kernel.hpp"
#include "support.hpp"

#include <gimbal/hal/detail/host_math.hpp>

#include <cmath>
#include <limits>
#include <numeric>

namespace gimbal::test {
namespace {

namespace host = hal::detail::host;

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The largest error, in units of the last place, over floats of both signs and every exponent up to `largest`.
double worst_error(float (*function)(float), double (*reference)(double), float largest) {
  double worst = 0;
  for (std::uint32_t bits = 1; bits <= host::float_bits(largest); bits += 30011) {
    for (const float x : {host::bits_float(bits), -host::bits_float(bits)}) {
      const double expected = reference(x);
      const float found = function(x);
      const auto nearest = static_cast<float>(expected);
      if (!std::isfinite(nearest)) {
        if (std::isnan(nearest) ? !std::isnan(found) : found != nearest) return infinity;
      } else if (std::abs(expected) > 1.001 * std::numeric_limits<float>::min()) {
        const double error = std::abs(found - expected) / std::ldexp(1.0, std::ilogb(expected) - 23);
        worst = std::isnan(error) ? infinity : std::max(worst, error);
      } else if (!(std::abs(found) <= 1.002 * std::numeric_limits<float>::min())) {
        return infinity;
      }
    }
  }
  return worst;
}

TEST(Print, WritesOneLineWithItsPlace) {
  for (const char* backend : {"cpu", "check"}) {
    const hal::Device device = hal::Device::open({.backend = backend});
    const std::vector<float4> data{{0, 0, 0, 0}, {1.5F, -2, 3, 0}};
    const auto x = device.own(device.create_buffer<float4>({.data = data}));
    hal::Commands commands = device.record();
    commands.dispatch(kernels::talk, 2, x);

    testing::internal::CaptureStderr();
    device.wait(device.submit(commands));
    const std::string text = testing::internal::GetCapturedStderr();
    EXPECT_NE(text.find("host.kernel:"), std::string::npos) << text;
    EXPECT_TRUE(text.ends_with(": item 1 of 100%s is (1.5, -2), true\n")) << text;
  }
}

TEST(HostMath, IsWithinFourUnitsOfTheLastPlace) {
  constexpr float any = std::numeric_limits<float>::max();
  EXPECT_LE(worst_error(host::exp, std::exp, any), 4);
  EXPECT_LE(worst_error(host::exp2, std::exp2, any), 4);
  EXPECT_LE(worst_error(host::log, std::log, any), 4);
  EXPECT_LE(worst_error(host::log2, std::log2, any), 4);
  EXPECT_LE(worst_error(host::tanh, std::tanh, any), 4);
  EXPECT_LE(worst_error(host::sin, std::sin, 1e8F), 4);
  EXPECT_LE(worst_error(host::cos, std::cos, 1e8F), 4);
  EXPECT_LE(worst_error(host::tan, std::tan, 1e8F), 4);
  EXPECT_LE(worst_error(host::atan, std::atan, any), 4);
  EXPECT_LE(worst_error(host::asin, std::asin, 2), 4);
  EXPECT_LE(worst_error(host::acos, std::acos, 2), 4);
  EXPECT_LE(worst_error([](float x) { return host::pow(x, 7.25F); }, [](double x) { return std::pow(x, 7.25); }, any),
            4);
  EXPECT_LE(worst_error([](float y) { return host::pow(1.25F, y); }, [](double y) { return std::pow(1.25, y); }, any),
            4);
}

TEST(HostMath, HandlesZerosInfinitiesAndNaN) {
  const float nan = std::nanf("");
  EXPECT_EQ(host::exp(-infinity), 0);
  EXPECT_EQ(host::exp(infinity), infinity);
  EXPECT_EQ(host::exp(0), 1);
  EXPECT_EQ(host::log(0), -infinity);
  EXPECT_EQ(host::log(1), 0);
  EXPECT_EQ(host::log(infinity), infinity);
  EXPECT_EQ(host::tanh(-infinity), -1);
  EXPECT_EQ(host::pow(0, 2), 0);
  EXPECT_EQ(host::pow(0, 0), 1);
  EXPECT_EQ(host::pow(0, -1), infinity);
  EXPECT_EQ(host::pow(2, 10), 1024);
  EXPECT_EQ(host::atan2(0, 0), 0);
  EXPECT_FLOAT_EQ(host::atan2(-0.0F, -1), std::atan2(-0.0F, -1.0F));
  EXPECT_FLOAT_EQ(host::atan(infinity), std::atan(infinity));
  EXPECT_LE(std::abs(host::sin(1e30F)), 1);
  for (const auto function :
       {host::exp, host::exp2, host::log, host::log2, host::tanh, host::sin, host::cos, host::atan, host::asin})
    EXPECT_TRUE(std::isnan(function(nan)));
  EXPECT_TRUE(std::isnan(host::sin(infinity)));
  EXPECT_TRUE(std::isnan(host::pow(2, nan)));
}

// The first run of a kernel uses every thread, and a short one then keeps to one.
TEST(CpuBackend, GivesTheSameBitsWithAndWithoutThreads) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  std::vector<float> inputs(1021);
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = 3 * std::sin(static_cast<float>(i));
  const auto outputs = device.create_buffer<pairs::Pair>({.count = inputs.size()});
  hal::Commands commands = device.record();
  commands.dispatch(kernels::rounding_shows, inputs.size(), device.create_buffer<float>({.data = inputs}), outputs);
  device.submit(commands);
  const std::vector<pairs::Pair> first = device.read(outputs);
  for (int run = 0; run < 5; ++run) device.submit(commands);
  const std::vector<pairs::Pair> last = device.read(outputs);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double x = inputs[i];
    ASSERT_NEAR(first[i].key, std::exp(x) * x + std::log(x * x + 1), 2e-5);
    ASSERT_EQ(first[i].key, last[i].key);
  }
}

TEST(HostEntries, BaselineKeepsTheWrappingOfIndices) {
  std::vector<std::uint32_t> x(128);
  std::iota(x.begin(), x.end(), 0U);
  std::vector<std::uint32_t> y(64, 7);
  const std::array<void*, 2> views{x.data(), y.data()};
  const std::uint32_t back = 0U - 6;
  kernels::shifted.source->host.baseline({views.data(), nullptr, reinterpret_cast<const std::byte*>(&back), 0, 2, 2});
  for (std::uint32_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], i < 3 ? 0 : 2 * i - 6);
}

TEST(CpuBackend, KeepsTheWrappingOfIndices) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  std::vector<float> x(1000);
  std::iota(x.begin(), x.end(), 0.0F);
  const auto y = device.create_buffer<float>({.count = x.size()});
  hal::Commands commands = device.record();
  commands.dispatch(kernels::wrapping_offset, x.size(), device.create_buffer<float>({.data = x}), y, 0U - 3);
  device.submit(commands);
  const std::vector<float> found = device.read(y);
  for (std::size_t i = 3; i < x.size(); ++i) ASSERT_EQ(found[i], x[i - 3]);
}

TEST(CpuBackend, AlignsBuffersAndRefusesAbsurdOnes) {
  const hal::Device device = hal::Device::open({.backend = "cpu"});
  const auto buffer = device.create_buffer<float>({.count = 5, .mapped = true});
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(device.map(buffer).data()) % 64, 0U);
  const std::uint64_t everything = device.info().memory_bytes / 16 * 16;
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "ocean",
                         [&] { device.create_buffer<std::byte>({.count = everything, .label = "ocean"}); }));
}

}  // namespace
}  // namespace gimbal::test
