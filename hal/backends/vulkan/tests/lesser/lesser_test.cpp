// The back end on a driver that has only what the specification promises, and that fails on demand.
#include <gimbal/compute/gemm.hpp>
#include <gimbal/conformance/conformance.hpp>
#include <gimbal/hal/sharing.hpp>
#include <support.hpp>

#include <algorithm>
#include <random>

#include "corners.vert.hpp"
#include "driver.hpp"
#include "sampled.frag.hpp"

namespace gimbal::hal {
namespace {

using test::fails_with;

class LesserVulkan : public test::OnRenderDevice {
protected:
  void SetUp() override {
    driver = test::use_lesser_driver();
    if (!driver) GTEST_SKIP() << "Mesa's software Vulkan driver is not installed";
  }
  test::LesserDriver* driver = nullptr;
};

INSTANTIATE_TEST_SUITE_P(, LesserVulkan, testing::Values("vulkan"), test::parameter_name);

PipelineDesc sampling_pipeline(std::uint32_t stride = sizeof(float2)) {
  return {.vertex = &shaders::corners_vert,
          .fragment = &shaders::sampled_frag,
          .buffers = {{{stride}}},
          .attributes = {{{VertexFormat::float2}}}};
}

auto adding_kernel(const std::string& amount = "amount", const std::string& declarations = "") {
  const std::string source = R"(#version 450
    layout(std430, binding = 0) buffer Sum { uint sum; };
    layout(std140, binding = 1) uniform Arguments { uint amount; };
  )" + declarations +
                             "void main() { sum += " + amount + "; }";
  return NativeKernel<InOut<std::uint32_t>, std::uint32_t>({.language = "glsl", .source = source, .lanes = 1});
}

/// Makes every kind of object, and checks a replayed kernel and draw.
void use_everything(const Device& device) {
  const std::vector<std::byte> grey(4, std::byte{77});
  const auto sum = device.own(device.create_buffer<std::uint32_t>({.count = 1}));
  const auto corners =
      device.own(device.create_buffer<float2>({.data = std::array<float2, 3>{{{-1, -1}, {3, -1}, {-1, 3}}}}));
  const auto source = device.own(device.create_texture({}));
  const auto target = device.own(device.create_texture({}));
  const auto sampler = device.own(device.create_sampler({}));
  const auto pipeline = device.own(device.create_pipeline(sampling_pipeline()));
  const auto timer = device.own(device.create_timer());
  device.write_pixels(Texture(source), grey);
  Value<std::uint32_t> amount;
  Commands commands = device.record();
  commands.start(timer);
  commands.dispatch(adding_kernel(), 1, sum, amount);
  commands.stop(timer);
  commands.begin_pass({.colors = {{{Texture(target)}}}});
  commands.draw({.pipeline = pipeline, .vertices = {corners}, .textures = {{{source, sampler}}}, .count = 3});
  commands.end_pass();
  for (const std::uint32_t power : {1U, 10U, 100U}) {
    amount.set(power);
    device.submit(commands);
  }
  EXPECT_EQ(device.read(sum), std::vector{111U});
  EXPECT_EQ(device.read_pixels(Texture(target)), grey);
}

/// Has each call that `countdown` counts fail in turn, on a new device. Returns how many there were.
int fail_each(int& countdown, const std::function<Device()>& open) {
  for (int call = 1; !testing::Test::HasFailure(); ++call) {
    SCOPED_TRACE(testing::Message() << "call " << call);
    const Device device = open();
    countdown = call;
    try {
      use_everything(device);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::out_of_memory) << error.what();
      use_everything(device);
    }
    if (std::exchange(countdown, 0) != 0) return call - 1;
  }
  return 0;
}

TEST_P(LesserVulkan, Conforms) {
  ASSERT_EQ(open().info().kind, DeviceKind::discrete_gpu);
  int passed = 0;
  conformance::run("vulkan", "", [&](const conformance::Result& result) {
    EXPECT_NE(result.outcome, conformance::Outcome::failed) << result.name << ": " << result.message;
    passed += result.outcome == conformance::Outcome::passed ? 1 : 0;
  });
  EXPECT_GT(passed, 50);
}

TEST_P(LesserVulkan, IsAskedForNoMoreThanIsUsed) {
  open();
  EXPECT_TRUE(driver->subset.mutableComparisonSamplers);
  EXPECT_FALSE(driver->subset.events);
  EXPECT_FALSE(driver->features.robustBufferAccess);
  render = false;
  open();
  EXPECT_FALSE(driver->subset.mutableComparisonSamplers);
  EXPECT_FALSE(driver->features.largePoints);
  EXPECT_EQ(std::ranges::count(driver->extensions, VK_KHR_SWAPCHAIN_EXTENSION_NAME), 0);
  EXPECT_EQ(std::ranges::count(driver->extensions, VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME), 1);
}

TEST_P(LesserVulkan, RefusesWhatThePortabilitySubsetLeavesOut) {
  driver->compares_in_samplers = false;
  driver->stride_step = 8;
  device = open();
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, "shadow", [&] { device.create_sampler({.compare = Compare::less}); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::unsupported, "multiples of 8", [&] { device.create_pipeline(sampling_pipeline(12)); }));
  use_everything(device);
}

TEST_P(LesserVulkan, RefusesTargetsThatItCannotMultisample) {
  device = open();
  PipelineDesc desc = sampling_pipeline();
  desc.colors = {Format::rgba32f};
  desc.samples = 4;
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, "4 samples", [&] { device.create_pipeline(desc); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, "4 samples",
                         [&] { device.create_texture({.format = Format::rgba32f, .samples = 4}); }));
}

TEST_P(LesserVulkan, RefusesANativeKernelWithDoubles) {
  device = open();
  const auto sum = device.create_buffer<std::uint32_t>({.count = 1});
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, "doubles",
                         [&] { device.record().dispatch(adding_kernel("uint(double(amount) / 3.0lf)"), 1, sum, 1U); }));
}

TEST_P(LesserVulkan, HoldsANativeKernelToTheLimitOnSharedMemory) {
  device = open();
  const auto sum = device.create_buffer<std::uint32_t>({.count = 1});
  const auto run = [&](const std::string& declarations) {
    device.record().dispatch(adding_kernel("amount", declarations), 1, sum, 1U);
  };
  EXPECT_NO_THROW(run("shared float a[64][32]; shared mat2 b[512];"));
  EXPECT_TRUE(
      fails_with(ErrorCode::limit_exceeded, "16388 bytes", [&] { run("shared float a[4096]; shared bool b;"); }));
  EXPECT_TRUE(fails_with(ErrorCode::limit_exceeded, "16416 bytes",
                         [&] { run("struct Padded { float a; vec3 b; }; shared Padded c[513];"); }));
}

TEST_P(LesserVulkan, SaysWhatToDoWhereDepth32fIsNoTarget) {
  driver->draws_to_depth32f = false;
  device = open();
  PipelineDesc desc = sampling_pipeline();
  desc.depth = Format::depth32f;
  const std::string words = "depth32f through Vulkan; render with OpenGL";
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, words, [&] { device.create_pipeline(desc); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, words, [&] { device.create_texture({.format = Format::depth32f}); }));
  use_everything(device);
}

TEST_P(LesserVulkan, StopsAtTheLimitsOnSamplersAndAllocations) {
  driver->samplers = 3;
  driver->allocations = 12;
  device = open();
  std::vector<Owned<Sampler>> samplers;
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "3 samplers", [&] {
    while (samplers.size() < 4) samplers.push_back(device.own(device.create_sampler({})));
  }));
  EXPECT_EQ(samplers.size(), 3U);
  samplers.clear();
  std::vector<Owned<Buffer<std::byte>>> buffers;
  EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "too many", [&] {
    while (buffers.size() < 13) buffers.push_back(device.own(device.create_buffer<std::byte>({.count = 9U << 20})));
  }));
  buffers.clear();
  use_everything(device);
}

TEST_P(LesserVulkan, TakesASmallBlockWhereALargeOneDoesNotFit) {
  driver->largest_allocation = 8U << 20;
  device = open();
  for (int i = 0; i < 6; ++i) EXPECT_NO_THROW(device.create_buffer<std::byte>({.count = 7U << 20}));
}

TEST_P(LesserVulkan, SharesMemoryOnlyWithTheSameDriver) {
  device = open();
  EXPECT_EQ(SharedBuffer<int>(device, open(), {.count = 1}).sharing(), Sharing::interop);
  driver->driver_uuid = 2;
  EXPECT_EQ(SharedBuffer<int>(device, open(), {.count = 1}).sharing(), Sharing::copy);
}

// Validation reports whatever is left when a device closes, and whatever is destroyed while in use.
TEST_P(LesserVulkan, SurvivesTheFailureOfEachCall) {
  const Device keeps_the_layer_loaded = open();
  for (int call = 1; call <= 5; ++call) {
    driver->calls_to_failure = call;
    EXPECT_TRUE(fails_with(ErrorCode::out_of_memory, "out of memory", [&] { open(); })) << "call " << call;
  }
  EXPECT_GT(fail_each(driver->calls_to_failure, [&] { return open(); }), 40);
  EXPECT_GT(
      fail_each(driver->submissions_to_failure, [] { return Device::open({.backend = "vulkan", .render = true}); }), 3);
}

TEST_P(LesserVulkan, MultipliesWithTheFewRegistersOfIntelsChips) {
  driver->vendor = 0x8086;
  const Device intel = open();
  ASSERT_TRUE(intel.info().capabilities.few_registers);

  // Large enough for the widest squares, and a multiple of nothing.
  constexpr std::size_t m = 499, n = 381, k = 37;
  std::mt19937 random(1);
  std::vector<float> left(m * k), right(k * n);
  for (auto* values : {&left, &right})
    for (float& value : *values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  const compute::Matrix<float> a(intel, m, k, left), b(intel, k, n, right), c(intel, m, n);
  Commands commands = intel.record();
  compute::gemm(commands, c, a, b);
  intel.submit(commands);

  const std::vector<float> product = c.read();
  for (std::size_t i = 0; i < m * n; ++i) {
    double sum = 0;
    for (std::size_t term = 0; term < k; ++term) sum += double{left[i / n * k + term]} * right[term * n + i % n];
    ASSERT_NEAR(product[i], sum, 1e-4) << i;
  }
}

TEST_P(LesserVulkan, ReportsALostDevice) {
  // Validation cannot tell that the work of a lost device has ended.
  const Device lost = Device::open({.backend = "vulkan"});
  const auto buffer = lost.create_buffer<int>({.count = 1});
  driver->lost = true;
  EXPECT_TRUE(fails_with(ErrorCode::device_lost, "open a new one", [&] { lost.read(buffer); }));
  driver->lost = false;
  use_everything(open());
}

}  // namespace
}  // namespace gimbal::hal
