// Conformance cases for source in a back end's own language.
#include "harness.hpp"

#include <numeric>

namespace gimbal::conformance {
namespace {

// Each is y[i] = a * x[i] + y[i] for i < n, in groups of 64.
constexpr std::string_view saxpy_cuda = R"(
__global__ void saxpy(float a, const float* x, unsigned n, float* y) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
})";

constexpr std::string_view saxpy_opencl = R"(
__kernel void saxpy(float a, __global const float* x, uint n, __global float* y) {
  const uint i = get_global_id(0);
  if (i < n) y[i] = a * x[i] + y[i];
})";

constexpr std::string_view saxpy_glsl = R"(
layout(local_size_x = 64) in;
layout(std430, binding = 0) readonly buffer X { float x[]; };
layout(std430, binding = 1) buffer Y { float y[]; };
layout(std140, binding = ARGUMENTS) uniform Arguments { float a; uint n; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < n) y[i] = a * x[i] + y[i];
})";

constexpr std::string_view saxpy_wgsl = R"(
struct Arguments { a: f32, n: u32, }
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;
@group(0) @binding(2) var<uniform> arguments: Arguments;
@compute @workgroup_size(64) fn saxpy(@builtin(global_invocation_id) id: vec3<u32>) {
  let i = id.x;
  let a = arguments.a;
  if i < arguments.n { y[i] = a * x[i] + y[i]; }
})";

using Saxpy = hal::NativeKernel<float, hal::In<float>, std::uint32_t, hal::InOut<float>>;

struct NativeText {
  explicit NativeText(const Context& t) : language(t.device.info().native_language) {
    if (language == "cuda") source = saxpy_cuda;
    if (language == "opencl") source = saxpy_opencl;
    if (language == "wgsl") source = saxpy_wgsl;
    if (!source.empty()) return;
    if (!language.starts_with("glsl"))
      t.skip(language.empty() ? "the device takes no native source" : "no case is written in " + language);
    const bool vulkan = t.device.info().backend == "vulkan";
    const bool es = t.device.info().backend == "opengles";
    source = fmt::format("#version {}\n#define ARGUMENTS {}{}",
                         vulkan ? "450"
                         : es   ? "310 es"
                                : "430",
                         vulkan ? 2 : 0, saxpy_glsl);
    entry = "main";
  }
  hal::NativeKernelDesc desc() const { return {language, source, entry, 64}; }
  bool names_its_entry() const { return entry != "main"; }

  std::string language;
  std::string source;
  std::string entry = "saxpy";
};

std::vector<float> whole_numbers(std::size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

void expect_saxpy_works(const Context& t) {
  const auto x = t.buffer<float>({1, 2, 3});
  const auto y = t.buffer<float>({10, 20, 30});
  t.dispatch(Saxpy(NativeText(t).desc()), 1, 2.0F, x, 2U, y);
  t.expect_equal(t.device.read(y), {12, 24, 30});
}

CONFORMANCE(native, source_runs_and_replays_on_views) {
  const Saxpy saxpy(NativeText(t).desc());
  constexpr std::uint32_t count = 1000;
  const std::uint32_t first = std::max(t.device.info().limits.view_alignment / 4, 1U);
  std::vector<float> expected(2 * first + count + 1);
  const auto x = t.buffer(whole_numbers(first + count));
  const auto y = t.buffer(expected);

  hal::Value<float> a;
  hal::Commands commands = t.device.record();
  commands.dispatch(saxpy, (count + 63) / 64, a, x.view(first), count, y.view(2 * first));
  for (const float factor : {1.0F, 2.0F, 4.0F, 8.0F}) {
    a.set(factor);
    t.device.submit(commands);
  }
  for (std::uint32_t i = 0; i < count; ++i) expected[2 * first + i] = 15.0F * static_cast<float>(first + i);
  t.expect_equal(t.device.read(y), expected);
}

CONFORMANCE(native, two_views_may_share_a_buffer) {
  const std::uint32_t apart = std::max(t.device.info().limits.view_alignment / 4, 2U);
  const auto both = t.buffer(whole_numbers(2 * apart));
  t.dispatch(Saxpy(NativeText(t).desc()), 1, 10.0F, both.view(0, apart), 2U, both.view(apart));

  std::vector<float> expected = whole_numbers(2 * apart);
  expected[apart + 1] += 10;
  t.expect_equal(t.device.read(both), expected);
}

CONFORMANCE(native, broken_source_gives_the_compilers_words) {
  NativeText text(t);
  text.source.replace(text.source.find("a * x[i]"), 1, "misspelt");
  const auto x = t.buffer<float>(1);
  const auto y = t.buffer<float>(1);
  t.expect_error(ErrorCode::compile_failed, "misspelt", [&] { t.dispatch(Saxpy(text.desc()), 1, 1.0F, x, 1U, y); });
  expect_saxpy_works(t);
}

CONFORMANCE(native, a_wrong_entry_or_signature_is_refused) {
  NativeText text(t);
  const auto x = t.buffer<float>(1);
  const auto y = t.buffer<float>(1);
  const auto leave_out_y = [&] { t.dispatch(hal::NativeKernel<float, hal::In<float>>(text.desc()), 1, 1.0F, x); };
  hal::NativeKernelDesc wrong = text.desc();
  const auto run_wrong = [&] { t.dispatch(Saxpy(wrong), 1, 1.0F, x, 1U, y); };
  if (text.names_its_entry()) {
    if (text.language == "wgsl")
      t.expect_error(ErrorCode::compile_failed, "inding", leave_out_y);
    else
      t.expect_error(ErrorCode::invalid_argument, "4 parameters", leave_out_y);
    wrong.entry = "elsewhere";
    t.expect_error(ErrorCode::compile_failed, "elsewhere", run_wrong);
  } else {
    t.expect_error(ErrorCode::compile_failed, "storage block at binding 1", leave_out_y);
    wrong.lanes = 32;
    t.expect_error(ErrorCode::compile_failed, "local size of 64", run_wrong);
    text.source.insert(text.source.find("uint n;"), "vec4 unsent[8]; ");
    wrong = text.desc();
    t.expect_error(ErrorCode::compile_failed, "plain arguments have 8", run_wrong);
  }
  expect_saxpy_works(t);
}

CONFORMANCE(native, another_language_is_refused) {
  const hal::NativeKernel<> kernel({.language = "fortran", .source = "end"});
  t.expect_error(ErrorCode::unsupported, "fortran", [&] { t.dispatch(kernel, 1); });
}

}  // namespace
}  // namespace gimbal::conformance
