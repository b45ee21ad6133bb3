#pragma once

#include <gimbal/ml/device_environment.hpp>

#include <functional>
#include <memory>

namespace gimbal::rl {

/// Soft actor-critic, or proximal policy optimisation.
enum class Algorithm : std::uint8_t { sac, ppo };

/// Soft actor-critic, for continuous actions. It needs few steps, and much learning for each.
struct SacDesc {
  std::uint64_t steps = 100'000;  ///< Where `run` stops unless told otherwise.
  std::uint32_t environments = 8;
  std::uint32_t horizon = 4;  ///< Steps of each environment in a round.
  std::vector<std::uint32_t> hidden{256, 256};
  std::uint32_t batch = 256;
  float learning_rate = 3e-4F;
  float discount = 0.99F;
  float target_rate = 0.005F;  ///< How far the target critics move towards the critics in an update.
  float updates_per_step = 1;
  std::uint32_t warmup = 1000;         ///< Steps of random actions before the first update.
  std::uint32_t capacity = 1'000'000;  ///< Steps in the replay buffer.
  float temperature = 1;               ///< The weight of entropy at the start.
  float target_entropy = -1;           ///< For each action.
  bool tf32 = false;
  std::uint64_t decay_steps = 0;   ///< If not 0, the learning rates fall to a tenth over this many steps.
  float recency = 0;               ///< Above 0, newer steps are drawn more often: see `ReplayBuffer::sample`.
  bool fixed_temperature = false;  ///< The temperature stays as it starts, and `target_entropy` is not used.
};

/// Proximal policy optimisation. It needs many steps, and little learning for each.
struct PpoDesc {
  std::uint64_t steps = 1'000'000;  ///< Where `run` stops unless told otherwise.
  std::uint32_t environments = 16;
  std::uint32_t horizon = 125;  ///< Steps of each environment in a round.
  std::vector<std::uint32_t> hidden{64, 64};
  std::uint32_t batch = 250;
  float learning_rate = 3e-4F;
  float discount = 0.99F;
  float lambda = 0.95F;       ///< Of generalised advantage estimation.
  std::uint32_t epochs = 10;  ///< Passes over each round's steps.
  float clip_range = 0.2F;
  float entropy_weight = 0;
  float clip_norm = 0.5F;         ///< Of each network's gradients; 0 for no limit.
  float deviation = 0.6F;         ///< Of continuous actions at the start, as a share of half their range.
  std::uint64_t decay_steps = 0;  ///< If not 0, the learning rate falls to a tenth over this many steps.
  bool tf32 = false;
};

/// Something to learn: its environments, and how to train on them.
struct TaskDesc {
  std::string name;
  std::string summary;
  Spaces spaces;
  std::uint32_t episode_steps = 1000;  ///< An episode is truncated after this many.
  /// Called on the thread that will step the copy, and on one thread at a time.
  std::function<std::unique_ptr<Environment>()> make;
  Algorithm algorithm = Algorithm::ppo;  ///< What `run` uses unless told otherwise.
  SacDesc sac;
  PpoDesc ppo;
  /// In place of `make`: that many copies as kernels. With both, `make` serves only an evaluation that has no device.
  std::function<std::unique_ptr<DeviceEnvironment>(const hal::Device& device, std::uint32_t copies)> make_on_device;
  /// For a task that depends on a file, which `run` takes as --model: gives the whole task for that file. Only `name`,
  /// `summary` and `algorithm` are then needed here.
  std::function<TaskDesc(const std::string& path)> for_model;
  std::string model;  ///< The file that it was made for, if any. A checkpoint remembers it.
};

/// Registers a task for as long as it lives: `const rl::Task entry{{.name = "hopper", ...}};`
class Task : public TaskDesc {
public:
  /// Lists the task under its name.
  explicit Task(TaskDesc desc);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  ~Task();
};

/// Every registered task, by name.
std::vector<const Task*> tasks();

}  // namespace gimbal::rl
