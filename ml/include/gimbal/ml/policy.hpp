#pragma once

#include <gimbal/ml/environment.hpp>
#include <gimbal/ml/model.hpp>

namespace gimbal::rl {

namespace detail {
struct Actor;
}

/// Turns observations into actions on the calling thread, with no device and no allocation. Give each thread a copy.
class Policy {
public:
  /// From a policy's file or a checkpoint. One that was trained for other spaces is refused.
  static Policy load(const std::string& path, const Spaces& spaces);
  /// From a file that is in memory already. Throws if it was trained for other spaces.
  static Policy from(const ml::TensorFile& file, const Spaces& spaces);
  /// The name of the task that a policy or checkpoint was trained on. Empty if the file does not say.
  static std::string task_in(const std::string& path);
  /// The network, with the normalisation of its observations and the ranges of its actions.
  void save(const std::string& path) const;

  /// The likeliest action, which stays valid until the next call. An observation that is not finite is an error.
  std::span<const float> operator()(std::span<const float> observation);

private:
  friend struct detail::Actor;
  explicit Policy(std::shared_ptr<const detail::Actor> actor);

  std::shared_ptr<const detail::Actor> actor_;
  ml::Predictor network_;
  std::vector<float> inputs_;
  std::vector<float> action_;
};

}  // namespace gimbal::rl
