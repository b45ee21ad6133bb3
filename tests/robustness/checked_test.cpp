// Every kernel of the libraries, demos and benchmarks runs clean on the back end "check". A trace shows which ran.
#include <gimbal/compute/compute.hpp>
#include <gimbal/compute/detail/gemm_pair.hpp>
#include <gimbal/hal/trace.hpp>

#include <set>

#include "fake_backend.hpp"
#include "fixtures.hpp"
#include "harness.hpp"
#include "jobs.hpp"
#include "project_kernels.hpp"
#include "registry.hpp"
#include "support.hpp"
#include "trace_file.hpp"

namespace gimbal::test {
namespace {

using Kind = hal::DeviceKind;

std::unique_ptr<hal::backend::Device> open_posing(const hal::backend::Options& options) {
  auto device = hal::detail::backend_module("check").open(options);
  device->info.capabilities.few_registers = options.index == static_cast<std::uint32_t>(Kind::integrated_gpu);
  return device;
}

/// The libraries choose some kernels by the kind of device, so the checker poses as each.
hal::Device open_checker_as(Kind kind) {
  static const hal::backend::Module posing{.name = "checkas",
                                           .priority = -1,
                                           .list =
                                               [] {
                                                 return std::vector<hal::Adapter>{
                                                     {.kind = Kind::discrete_gpu, .compute = true},
                                                     {.kind = Kind::integrated_gpu, .compute = true},
                                                     {.kind = Kind::cpu, .compute = true},
                                                     {.kind = Kind::software, .compute = true}};
                                               },
                                           .open = open_posing};
  hal::backend::register_module(posing);
  return hal::Device::open({.backend = "checkas:" + std::to_string(static_cast<int>(kind)),
                            .log = [](std::string_view message) { ADD_FAILURE() << message; }});
}

/// Sizes are odd, and span several tiles.
template <class T> void run_primitives_on(const hal::Device& device) {
  const compute::Array<T> x(device, 9001);
  const compute::Array<T> y(device, 9001);
  const compute::Array<std::uint32_t> order(device, 9001);
  const compute::Array<std::uint32_t> count(device, 1);
  const compute::Random random(device, 3);
  hal::Commands commands = device.record();
  random.bits(commands, order);
  random.integers(commands, order, 100U);
  compute::assign(commands, x, order);
  compute::sum(commands, y.slice(0, 1), x);
  compute::argmax(commands, order.slice(0, 90), x.slice(1).as_matrix(90, 100), compute::Per::row);
  compute::min(commands, y.slice(0, 100), x.slice(1).as_matrix(90, 100), compute::Per::column);
  if constexpr (sizeof(T) == 4) {
    random.permutation(commands, order);
    compute::gather(commands, y, x, order);
    compute::scatter(commands, x, y, order);
    compute::sort_pairs(commands, x, order);
    compute::exclusive_scan(commands, y, x);
    compute::inclusive_scan(commands, y, y);
    compute::compact(commands, y, count, x, x > 50);
  }
  device.submit(commands);
}

void run_products_and_formulas(const hal::Device& device) {
  const compute::Array<float> x(device, 300'000);
  const compute::Array<float> y(device, 300'000);
  const compute::Array<std::uint32_t> order(device, 99);
  const compute::Random random(device, 4);
  hal::Commands commands = device.record();
  random.uniform(commands, x);
  compute::assign(commands, y, x * 2);
  compute::assign(commands, y.as_matrix(600, 500).transposed(), x.as_matrix(500, 600) + x.slice(1, 600));
  random.permutation(commands, order);
  compute::gather(commands, y.slice(0, 792).as_matrix(99, 8), x.slice(0, 792).as_matrix(99, 8), order);
  compute::scatter(commands, y.slice(0, 792).as_matrix(99, 8), x.slice(0, 792).as_matrix(99, 8), order);
  for (const std::uint64_t side : {33, 61, 125}) {
    const auto c = y.slice(0, side * side).as_matrix(side, side);
    for (const std::uint64_t depth : {19, 36}) {
      const auto a = x.slice(0, side * depth).as_matrix(side, depth);
      compute::gemm(commands, c, a, a.transposed(), {.beta = 1, .bias = x.slice(0, side)});
    }
    compute::detail::activate(commands, c, {compute::Activation::Kind::tanh}, {});
  }
  device.submit(commands);
}

/// Only one that fills a laptop's chip takes the largest tiles there.
void run_a_wide_product(const hal::Device& device) {
  const compute::Matrix<float> a(device, 509, 19), c(device, 509, 509);
  hal::Commands commands = device.record();
  compute::gemm(commands, c, a, a.transposed());
  device.submit(commands);
}

void run_libraries(const hal::Device& device) {
  run_primitives_on<float>(device);
  run_primitives_on<std::uint32_t>(device);
  run_primitives_on<double>(device);
  run_products_and_formulas(device);
  for (const auto job :
       {run_training, run_convolutions, run_sac, run_ppo, run_ppo_on_choices, run_fluid, run_deformables})
    job(device);
}

/// Those with kernels of their own.
void run_benchmarks_and_demos() {
  const std::set<std::string> chosen{"bandwidth", "dispatch", "groups", "integer", "kde"};
  bench::Request request{.backends = {"check"}, .small = true, .peers = false, .cpu = false};
  for (const bench::Workload& workload : bench::workloads())
    if (chosen.contains(workload.name)) request.workloads.push_back(workload);
  // A result that counts its arithmetic has the harness measure the device's peak, without the wait for a large GEMM.
  request.workloads.push_back({.name = "peak", .run = [](bench::Trial& trial) {
                                 trial.report({.verified = true, .timing = {.device = 1}, .flops = 1});
                               }});
  EXPECT_TRUE(bench::run_request(request, [](const bench::Row&) {}));

  Fake::install();
  const Outcome ran = run_sandbox({"fountain", "--render", "fake", "--compute", "check", "--validate", "--headless",
                                   "--frames", "3", "--set", "particles=2000"});
  EXPECT_EQ(ran.status, 0) << ran.err;
}

// Only a GPU joins the two, so this poses as one.
TEST(APairOfProducts, GivesTheBitsOfTwo) {
  using compute::detail::Product;
  const hal::Device device = open_checker_as(Kind::discrete_gpu);
  const compute::Random random(device, 1);
  const compute::Matrix<float> a(device, 37, 2 * 20), b(device, 2 * 36, 20), bias(device, 1, 2 * 36);
  const compute::Matrix<float> gate(device, 2 * 37, 36), paired(device, 2 * 37, 36), apart(device, 2 * 37, 36);
  for (const bool gated : {false, true}) {
    hal::Commands commands = device.record();
    for (const auto* matrix : {&a, &b, &bias, &gate}) random.normal(commands, *matrix);
    const auto product = [&](const compute::Matrix<float>& c, std::uint64_t twin) {
      compute::GemmOptions options{.activation = {compute::Activation::Kind::relu}};
      if (gated) options.slope_at.emplace(gate.slice_rows(twin * 37, 37));
      if (!gated) options.bias.emplace(bias.flat().slice(twin * 36, 36));
      return Product{c.slice_rows(twin * 37, 37), a.slice_columns(twin * 20, 20),
                     b.slice_rows(twin * 36, 36).transposed(), options};
    };
    compute::detail::gemm_pair(commands, product(paired, 0), product(paired, 1));
    for (const Product& one : {product(apart, 0), product(apart, 1)})
      compute::gemm(commands, one.c, one.a, one.b, one.options);
    device.submit(commands);
    EXPECT_EQ(paired.read(), apart.read());
    EXPECT_GT(compute::max(paired.slice_rows(37)), 1);
  }
}

TEST(EveryKernel, RunsCleanWhenChecked) {
  const TemporaryFolder folder;
  hal::Trace trace(folder / "trace.json");
  for (const Kind kind : {Kind::discrete_gpu, Kind::cpu, Kind::software}) run_libraries(open_checker_as(kind));
  run_a_wide_product(open_checker_as(Kind::integrated_gpu));
  run_benchmarks_and_demos();
  trace.finish();

  const std::vector<std::string> spans = TraceFile(folder / "trace.json").names_on("check");
  const std::set<std::string> ran(spans.begin(), spans.end());
  EXPECT_TRUE(ran.contains("expression"));
  std::set<std::string> seen;
  for (const kernelc::Input& file : kernelc::project_files()) {
    const std::string path = file.path.substr(std::string_view(GIMBAL_SOURCE_FOLDER).size());
    // The conformance suite runs on "check" as on any back end, and the examples are programs of their own.
    if (path.find("/tests/") != path.npos || path.starts_with("/hal/conformance/") || path.starts_with("/examples/"))
      continue;
    const kernelc::Program program = kernelc::compile(file);
    for (const kernelc::Kernel& kernel : program.kernels) {
      const std::string name(kernel.name);
      EXPECT_TRUE(ran.contains(name)) << "nothing in this test runs " << name << " of " << path;
      EXPECT_TRUE(seen.insert(name).second) << "a trace cannot tell apart the two kernels named " << name;
    }
  }
  EXPECT_GT(seen.size(), 60);
  RecordProperty("kernels", static_cast<int>(seen.size()));
}

// No public call makes this view. It stands for a fault in how formulas are planned.
TEST(AFormula, IsCheckedToo) {
  const hal::Device device = hal::Device::open({.backend = "check"});
  const compute::Matrix<float> x(device, 4, 4);
  compute::detail::Region folded = x.region();
  folded.row_stride = 3;
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument,
                         "in kernel 'expression', race between items: item 4 writes view0[3], which item 3 writes",
                         [&] { compute::MatrixView<float>{folded} = 1; }));
}

}  // namespace
}  // namespace gimbal::test
