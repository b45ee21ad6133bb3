#pragma once

#include <gimbal/ml/optimizer.hpp>
#include <gimbal/ml/rl.hpp>

// What stands between the environments and the device. Benchmarks and tests drive a learner directly.
namespace gimbal::rl::detail {

/// The columns of the row that holds one step. It starts with the observation and the action, as a critic takes them.
/// Continuous actions are stored as the policy drew them, with -1 and 1 for the ends of their ranges.
struct Columns {
  explicit Columns(const Spaces& spaces)
      : observations(spaces.observations),
        actions(spaces.choices != 0 ? 1 : static_cast<std::uint32_t>(spaces.actions.size())) {}

  std::uint32_t observations;
  std::uint32_t actions;
  std::uint32_t next = (observations + actions + 3) & ~3U;  ///< The observation after.
  std::uint32_t reward = next + observations;
  std::uint32_t terminated = reward + 1;
  std::uint32_t ended = reward + 2;  ///< Terminated or truncated.
  std::uint32_t log_chance = reward + 3;
  std::uint32_t width = (log_chance + 4) & ~3U;
};

/// A policy's numbers, and what they mean.
struct Actor {
  /// How the network's outputs become an action.
  enum class Head : std::uint8_t {
    tanh,    ///< Means and then log deviations, before a tanh.
    clamp,   ///< Means, whose log deviations are `log_deviation`.
    choice,  ///< Logits.
  };
  static constexpr float largest_input = 10;  ///< Normalised observations are clamped to this size.

  static Actor from(const ml::TensorFile& file, const Spaces& spaces, const std::string& prefix = {});
  void add_to(ml::TensorFile& file, const std::string& prefix = {}) const;
  /// Throws unless it was made for those spaces.
  void check_fit(const Spaces& other, const std::string& name) const;
  static Policy policy_of(Actor actor);
  static const Actor& of(const Policy& policy) { return *policy.actor_; }

  /// Draws an action in the form that a row stores, and returns its log chance if the head is not `tanh`.
  static float draw(Policy& policy, std::span<const float> observation, Noise& noise, std::span<float> drawn);
  /// From that form to what the environment takes.
  static void to_action(const Spaces& spaces, std::span<const float> drawn, std::span<float> action);

  Spaces spaces;
  Head head = Head::tanh;
  ml::Model model;
  std::vector<float> mean;  ///< Empty, as is `scale`, if observations go in as they are.
  std::vector<float> scale;
  std::vector<float> log_deviation;
  std::string task;  ///< Empty if it is not known.

private:
  static std::span<const float> outputs(Policy& policy, std::span<const float> observation);
  friend class rl::Policy;
};

/// An Actor on a device. Its arrays are empty where the Actor's are.
struct DeviceActor {
  static DeviceActor upload(const hal::Device& device, const Actor& actor);

  Actor::Head head;
  ml::Network network;
  compute::ArrayView<float> mean{};
  compute::ArrayView<float> scale{};
  compute::ArrayView<float> log_deviation{};
};

class Learner {
public:
  Learner() = default;
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  /// Submits the learning from one round: a row for each environment, step after step.
  virtual void learn(std::span<const float> rows) = 0;
  /// Where kernels may write a round instead.
  virtual ml::Floats round() = 0;
  /// Submits the learning from that.
  virtual void learn_round() = 0;
  /// The actor itself, which changes as it learns.
  virtual DeviceActor device_actor() const = 0;
  /// Submits that many updates, each on a batch of what it has been given.
  virtual void update(std::uint64_t count) = 0;

  // These wait for the device.
  virtual Actor actor() const = 0;
  virtual Progress progress() const = 0;
  /// All but the actor's network and the rows of the replay buffer.
  virtual void add_to(ml::TensorFile& file) const = 0;
  virtual void restore(const ml::TensorFile& file) = 0;

  virtual ReplayBuffer* replay() { return nullptr; }
};

/// A fall to a tenth over that many updates, or no fall for 0.
ml::Schedule decay_over(std::uint64_t updates);
/// 1 - variance(misses) / variance(targets).
double explained_variance(std::span<const float> targets, std::span<const float> misses);
double mean_of(std::span<const float> values);

template <class Desc> compute::Precision precision_of(const Desc& desc) {
  return desc.tf32 ? compute::Precision::tf32 : compute::Precision::fp32;
}

std::unique_ptr<Learner> make_learner(const hal::Device& device, const Spaces& spaces, const SacDesc& desc,
                                      std::uint64_t seed);
std::unique_ptr<Learner> make_learner(const hal::Device& device, const Spaces& spaces, const PpoDesc& desc,
                                      std::uint64_t seed);

}  // namespace gimbal::rl::detail
