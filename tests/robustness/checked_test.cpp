// Every kernel of the libraries, demos and benchmarks runs clean on the back end "check". A trace shows which ran.
#include <gimbal/compute/compute.hpp>
#include <gimbal/compute/detail/dense.hpp>
#include <gimbal/hal/trace.hpp>
#include <gimbal/ml/network.hpp>
#include <gimbal/ml/rl.hpp>

#include <set>

#include "compute/src/scan.hpp"
#include "fake_backend.hpp"
#include "fixtures.hpp"
#include "gemm.kernel.hpp"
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
  compute::detail::scan_in_one_pass(commands, y.slice(0, 9004).region(), x.slice(0, 9004).region(), true);
  device.submit(commands);
}

/// A laptop's chip takes the largest tiles for a product that fills it, and spans for a long one that does not.
void run_wide_and_long_products(const hal::Device& device) {
  const compute::Matrix<float> a(device, 509, 19), c(device, 509, 509);
  hal::Commands commands = device.record();
  compute::gemm(commands, c, a, a.transposed());
  const auto long_rows = c.flat().slice(0, 3300).as_matrix(3, 1100);
  compute::gemm(commands, a.block(0, 0, 3, 3), long_rows, long_rows.transposed());

  // Only a GPU's override takes halves, so nothing else here would make them.
  const auto halves = commands.scratch<half4>(512 * 8);
  for (const compute::gemm_kernels::Lines side : {compute::gemm_kernels::Lines{509, 19, 1, 0}, {509, 1, 509, 0}})
    commands.dispatch(compute::gemm_kernels::round_to_halves, 512 * 8, halves, a, side, 19U, 8U);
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
  for (const auto& [demo, setting] : {std::pair{"fountain", "particles=2000"}, {"quadrotor", "drones=16"}}) {
    const Outcome ran = run_sandbox({demo, "--render", "fake", "--compute", "check", "--validate", "--headless",
                                     "--frames", "3", "--set", setting});
    EXPECT_EQ(ran.status, 0) << ran.err;
  }
}

/// The outputs, and the gradients of the inputs, weights and biases, of two layers on the same inputs.
std::vector<float> run_dense(const hal::Device& device, std::uint32_t inputs, std::uint32_t outputs,
                             std::uint32_t twins) {
  const auto matrix = [&](std::uint32_t rows, std::uint32_t columns) {
    return ml::aligned_matrix(device, rows, columns);
  };
  const ml::Floats x = matrix(37, twins * inputs), dx = matrix(37, twins * inputs), y = matrix(2 * 37, twins * outputs);
  const ml::Floats weights = matrix(twins * outputs, inputs), dw = matrix(twins * outputs, inputs);
  const ml::Floats biases = matrix(1, twins * outputs), db = matrix(1, twins * outputs);
  for (const ml::Floats& given : {x, weights, biases}) {
    std::vector<float> values(given.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i * i % 1009));
    given.write(values);
  }

  const compute::Activation leaky{compute::Activation::Kind::leaky_relu, 0.5F};
  const std::array<compute::detail::Dense, 2> layers{{{y.slice_rows(0, 37), x, weights, biases.flat(), leaky, twins},
                                                      {y.slice_rows(37), x, weights, biases.flat(), {}, twins}}};
  hal::Commands commands = device.record();
  compute::detail::dense_forward(commands, layers);
  compute::detail::dense_backward(commands, layers[0], {y.slice_rows(37), dx, dw, db.flat(), leaky});
  device.submit(commands);

  std::vector<float> all;
  for (const ml::Floats& result : {y, dx, dw, db}) std::ranges::copy(result.read(), std::back_inserter(all));
  return all;
}

/// The outputs and all the gradients of a tall batch, whose inputs are a slice that starts on no vector.
std::vector<float> run_narrow(const hal::Device& device) {
  const ml::Network network(device,
                            ml::Model::random(ml::Architecture::parse("5,linear:64,tanh,linear:9,relu,linear:3"), 1));
  std::vector<float> values(std::size_t{1025} * 7);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i * i % 1009));
  const ml::Pass pass(network, compute::Matrix<float>(device, 1025, 7, values).slice_columns(1, 5));

  hal::Commands commands = device.record();
  pass.forward(commands);
  compute::assign(commands, pass.output_gradients(), pass.outputs());
  pass.backward(commands, {.inputs = true});
  device.submit(commands);

  std::vector<float> all = network.parameters().gradients().read();
  for (const ml::Floats& result : {pass.outputs(), pass.input_gradients()})
    std::ranges::copy(result.read(), std::back_inserter(all));
  return all;
}

/// The tasks that are written as kernels, trained and evaluated.
void run_device_tasks(const hal::Device& device) {
  for (const rl::Task* listed : rl::tasks()) {
    if (!listed->make_on_device) continue;
    rl::TaskDesc task = *listed;
    task.episode_steps = 3;
    rl::Trainer trainer(device, task,
                        rl::PpoDesc{.environments = 3, .horizon = 4, .hidden = {5}, .batch = 12, .epochs = 1});
    trainer.train(12);
    EXPECT_EQ(rl::evaluate(device, task, trainer.policy(), {.episodes = 2}).size(), 2);
  }
}

void expect_near(const std::vector<float>& found, const std::vector<float>& wanted) {
  ASSERT_EQ(found.size(), wanted.size());
  for (std::size_t i = 0; i < found.size(); ++i)
    ASSERT_NEAR(found[i], wanted[i], 1e-4 * (1 + std::abs(wanted[i]))) << i;
}

// Only a GPU joins kernels, so the checker poses as one. The processor's separate ones have references of their own.
TEST(KernelsThatAGpuJoins, AgreeWithSeparateOnes) {
  const hal::Device joined = open_checker_as(Kind::integrated_gpu);
  const hal::Device apart = hal::Device::open({.backend = "cpu"});
  for (const auto& [inputs, outputs, twins] :
       {std::array{20U, 36U, 2U}, {67U, 133U, 1U}, {7U, 33U, 2U}, {1100U, 3U, 1U}})
    expect_near(run_dense(joined, inputs, outputs, twins), run_dense(apart, inputs, outputs, twins));
  for (const auto job : {run_convolutions, run_sac, run_narrow}) expect_near(job(joined), job(apart));
}

TEST(EveryKernel, RunsCleanWhenChecked) {
  const TemporaryFolder folder;
  hal::Trace trace(folder / "trace.json");
  for (const Kind kind : {Kind::discrete_gpu, Kind::cpu, Kind::software}) run_libraries(open_checker_as(kind));
  run_wide_and_long_products(open_checker_as(Kind::integrated_gpu));
  run_narrow(open_checker_as(Kind::integrated_gpu));
  run_device_tasks(open_checker_as(Kind::cpu));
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
