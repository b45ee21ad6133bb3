#include <fmt/format.h>
#include <gimbal/ml/ml.hpp>

#include "workload.hpp"

namespace gimbal::bench {
namespace {

void run_mlp(Trial& trial) {
  const std::string folder = trial.setting("data", std::string(ml::detail::fashion_mnist_folder));
  const ml::Dataset train = ml::Dataset::upload(trial.device, ml::read_idx(folder, "train"));
  ml::Dataset test = ml::Dataset::upload(trial.device, ml::read_idx(folder, "t10k"));
  const std::uint64_t data_bytes = trial.device.allocated_bytes();

  // An epoch takes a software driver minutes, so it runs a few steps of a narrow network. The small size is a part
  // of an epoch on the CPU too.
  const bool wide = trial.on_gpu() || (trial.device.info().kind == hal::DeviceKind::cpu && !trial.portable);
  if (!wide) test = {test.inputs.slice_rows(0, 500), test.targets.slice_rows(0, 500)};

  for (const std::uint32_t width : wide ? std::vector{512U, 256U} : std::vector{32U}) {
    const auto inputs = static_cast<std::uint32_t>(train.inputs.columns());
    const ml::Model model = ml::Model::random(ml::mlp(inputs, {width, width, width}, 10), 1);
    std::vector<float> exact_losses;
    for (const bool tf32 : {false, true}) {
      if (tf32 && (trial.portable || !trial.on_gpu())) break;
      const ml::Network network(trial.device, model);
      ml::Trainer trainer(network, train, {.precision = tf32 ? compute::Precision::tf32 : compute::Precision::fp32});
      trainer.train(2);
      if (std::exchange(exact_losses, trainer.losses()) == exact_losses) break;  // The back end makes no use of TF32.

      const std::uint32_t steps = !wide ? 8 : trial.small ? 40 : trainer.steps_per_epoch();
      Timing timing = trial.time_calls([&] { trainer.train(steps); });
      timing.wall = timing.device = timing.wall / steps;
      const auto extra_bytes = static_cast<double>(trial.device.allocated_bytes() - data_bytes);
      const double accuracy = ml::accuracy(network, test);
      const std::string variant = fmt::format("width {} {}", width, tf32 ? "TF32" : "FP32");
      const std::vector<std::string> arguments{folder, trial.on_gpu() ? "gpu" : "cpu"};
      trial.report({.variant = variant,
                    .value = timing.wall * 1e6,
                    .verified = accuracy > (!wide         ? 0.3
                                            : trial.small ? 0.7
                                                          : 0.8),
                    .timing = timing,
                    .peer = wide ? trial.peer("torch_mlp.py", arguments, variant) : std::nullopt,
                    .figures = {{"test_accuracy", accuracy}, {"megabytes_beyond_data", extra_bytes * 1e-6}}});
    }
  }
}

const Registration mlp_entry{{.name = "mlp",
                              .summary = "A training step of 784-H-H-H-10 with Adam and batch 256, over whole epochs",
                              .unit = "us",
                              .settings = {"data"},
                              .run = run_mlp}};

}  // namespace
}  // namespace gimbal::bench
