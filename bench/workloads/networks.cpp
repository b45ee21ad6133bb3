// Supervised training, over whole epochs.
#include <fmt/format.h>
#include <gimbal/ml/ml.hpp>

#include "workload.hpp"

namespace gimbal::bench {
namespace {

/// One network's training, in each precision that the device has.
class TrainingTrial {
public:
  explicit TrainingTrial(Trial& trial)
      : trial_(trial),
        folder_(trial.setting("data", std::string(ml::detail::fashion_mnist_folder))),
        train_(ml::Dataset::upload(trial.device, ml::read_idx(folder_, "train"))),
        test_(ml::Dataset::upload(trial.device, ml::read_idx(folder_, "t10k"))),
        data_bytes_(trial.device.allocated_bytes()) {}

  /// An epoch takes a software driver minutes, so it runs a few steps of a narrow network.
  bool wide() const {
    return trial_.on_gpu() || (trial_.device.info().kind == hal::DeviceKind::cpu && !trial_.portable);
  }
  ml::SampleShape image() const { return ml::detail::idx_image_shape(folder_, "train"); }

  struct Run {
    std::string workload;
    std::string variant;  ///< Before the precision.
    ml::Architecture architecture;
    std::uint32_t steps = 0;  ///< In one timed call. 0 for an epoch.
    double least_accuracy = 0;
  };

  void run(const Run& run) const {
    const ml::Model model = ml::Model::random(run.architecture, 1);
    std::vector<float> exact_losses;
    for (const bool tf32 : {false, true}) {
      if (tf32 && (trial_.portable || !trial_.on_gpu())) break;
      const ml::Network network(trial_.device, model);
      ml::Trainer trainer(network, train_, {.precision = tf32 ? compute::Precision::tf32 : compute::Precision::fp32});
      trainer.train(2);
      if (std::exchange(exact_losses, trainer.losses()) == exact_losses) break;  // The back end makes no use of TF32.

      const std::uint32_t steps = run.steps != 0 ? run.steps : trainer.steps_per_epoch();
      Timing timing = trial_.time_calls([&] { trainer.train(steps); });
      timing.wall = timing.device = timing.wall / steps;
      const auto extra_bytes = static_cast<double>(trial_.device.allocated_bytes() - data_bytes_);
      const double accuracy = ml::accuracy(network, test_.slice(0, run.steps == 0 ? hal::rest : 500));

      const std::string variant = run.variant + (tf32 ? "TF32" : "FP32");
      trial_.report({.variant = variant,
                     .value = timing.wall * 1e6,
                     .verified = accuracy > run.least_accuracy,
                     .timing = timing,
                     .peer = wide() ? fastest_peer(run.workload, variant) : std::nullopt,
                     .figures = {{"test_accuracy", accuracy}, {"megabytes_beyond_data", extra_bytes * 1e-6}}});
    }
  }

private:
  std::optional<Peer> fastest_peer(const std::string& workload, const std::string& variant) const {
    return trial_.framework_peer("networks", {workload, folder_, trial_.on_gpu() ? "gpu" : "cpu"}, variant, false);
  }

  Trial& trial_;
  std::string folder_;
  ml::Dataset train_;
  ml::Dataset test_;
  std::uint64_t data_bytes_;
};

void run_mlp(Trial& trial) {
  const TrainingTrial training(trial);
  const auto inputs = static_cast<std::uint32_t>(training.image().size());
  const auto network = [&](std::uint32_t width) { return ml::mlp(inputs, {width, width, width}, 10); };
  if (!training.wide()) return training.run({"mlp", "width 32 ", network(32), 8, 0.3});

  for (const std::uint32_t width : {512U, 256U})
    training.run(
        {"mlp", fmt::format("width {} ", width), network(width), trial.small ? 40U : 0U, trial.small ? 0.7 : 0.8});
}

void run_conv(Trial& trial) {
  const TrainingTrial training(trial);
  const auto network = [&](std::uint32_t channels) {
    return ml::Architecture::of(
        training.image(), {ml::conv(channels, 3), ml::relu(), ml::max_pool(2), ml::conv(2 * channels, 3), ml::relu(),
                           ml::max_pool(2), ml::flatten(), ml::linear(128), ml::relu(), ml::linear(10)});
  };
  if (!training.wide()) {
    trial.reduced = true;
    return training.run({"conv", "", network(4), 3, 0.25});
  }

  const bool whole = trial.on_gpu() && !trial.small;
  training.run({"conv", "", network(32), whole ? 0U : 4U, whole ? 0.85 : 0.4});
}

const Registration mlp_entry{{.name = "mlp",
                              .summary = "A training step of 784-H-H-H-10 with Adam and batch 256, over whole epochs",
                              .unit = "us",
                              .settings = {"data"},
                              .run = run_mlp}};
const Registration conv_entry{{.name = "conv",
                               .summary = "The same for two convolutions with pooling, and then 3136-128-10",
                               .unit = "us",
                               .settings = {"data"},
                               .run = run_conv}};

}  // namespace
}  // namespace gimbal::bench
