#include <gimbal/ml/rl.hpp>

#include "../../demos/tasks/device_pendulum.hpp"
#include "workload.hpp"

namespace gimbal::bench {
namespace {

double mean_return(const Trial& trial, const rl::TaskDesc& task, const rl::Trainer& trainer) {
  const std::vector<rl::Episode> episodes =
      rl::evaluate(trial.device, task, trainer.policy(), {.episodes = trial.small ? 64U : 4096U});
  double sum = 0;
  for (const rl::Episode& episode : episodes) sum += episode.total_reward;
  return sum / static_cast<double>(episodes.size());
}

void run_ppo_bench(Trial& trial) {
  const rl::TaskDesc task = demos::device_pendulum();
  rl::PpoDesc desc = task.ppo;
  if (trial.small)
    desc = {.environments = 32,
            .horizon = 16,
            .hidden = {16, 16},
            .batch = 256,
            .learning_rate = 3e-3F,
            .discount = 0.9F,
            .epochs = 2,
            .deviation = 1};
  const std::uint64_t round = std::uint64_t{desc.environments} * desc.horizon;

  double exact_loss = 0;
  for (const bool tf32 : {false, true}) {
    if (tf32 && (trial.portable || !trial.on_gpu())) break;
    desc.tf32 = tf32;
    rl::Trainer trainer(trial.device, task, desc);
    trainer.train(round);
    const double first_loss = trainer.progress().critic_loss;
    if (std::exchange(exact_loss, first_loss) == first_loss) break;  // The back end makes no use of TF32.

    const std::uint64_t steps = (trial.small ? 1 : 50) * round;
    const Timing timing = trial.time_calls([&] { trainer.train(steps); });

    // A small run is too short to swing the rod up, so only its critic can be judged.
    const std::uint64_t steps_to_learn = (trial.small ? 30 : 300) * round;
    trainer.train(steps_to_learn - std::min(trainer.steps(), steps_to_learn));
    const double score = mean_return(trial, task, trainer);

    const std::string variant = tf32 ? "TF32" : "FP32";
    trial.report({.variant = trial.small ? "small" : variant,
                  .value = static_cast<double>(steps) / timing.wall,
                  .verified = trial.small ? trainer.progress().explained_variance > 0.3 : score > -200,
                  .timing = timing,
                  .peer = trial.on_gpu() && !trial.small ? trial.peer("jax_ppo.py", {}, variant) : std::nullopt,
                  .figures = {{"eval_return", score}}});
  }
}

const Registration ppo_entry{{.name = "ppo",
                              .summary = "PPO on 4,096 pendulums that are stepped on the device, with two layers of 64",
                              .unit = "steps/s",
                              .higher_is_better = true,
                              .full_size_on_cpu = false,
                              .run = run_ppo_bench}};

}  // namespace
}  // namespace gimbal::bench
