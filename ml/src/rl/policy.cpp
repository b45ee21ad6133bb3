// Acting on the host, and policies in files.
#include <gimbal/ml/detail/learner.hpp>
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <cmath>

#include "checkpoint.hpp"

namespace gimbal::rl {
namespace {

using detail::Actor;
using Head = Actor::Head;

constexpr std::array<std::string_view, 3> head_names{"tanh", "clamp", "choice"};

std::string head_key(const std::string& prefix) { return "gimbal." + prefix + "policy.head"; }

std::string describe_spaces(const Spaces& spaces) {
  return fmt::format("{} observations and {} {}", spaces.observations, spaces.choices + spaces.actions.size(),
                     spaces.choices != 0 ? "choices" : "continuous actions");
}

Head head_of(const ml::TensorFile& file, const std::string& prefix) {
  if (!file.metadata.contains(head_key(prefix)))
    fail(ErrorCode::bad_file, "{}: it holds no policy; training with --save-policy makes one", file.path);
  const auto found = std::ranges::find(head_names, file.text(head_key(prefix)));
  if (found == head_names.end())
    fail(ErrorCode::bad_file, "{}: '{:.100}' is no kind of policy", file.path, file.text(head_key(prefix)));
  return static_cast<Head>(found - head_names.begin());
}

std::string task_of(const ml::TensorFile& file) {
  const auto found = file.metadata.find(detail::key_prefix + "task");
  return found != file.metadata.end() ? found->second : "";
}

Spaces stored_spaces(const ml::TensorFile& file, const std::string& prefix, const Actor& actor) {
  const ml::Architecture& network = actor.model.architecture;
  if (actor.head == Head::choice) return {.observations = network.inputs, .choices = network.outputs()};
  const std::uint32_t count = actor.head == Head::tanh ? network.outputs() / 2 : network.outputs();
  const std::vector<float>& ends = file.tensor(prefix + "action.ranges", {count, 2}).values;
  Spaces spaces{.observations = network.inputs};
  for (std::size_t i = 0; i < ends.size(); i += 2) spaces.actions.push_back({ends[i], ends[i + 1]});
  return spaces;
}

float draw_choice(std::span<const float> logits, Noise& noise, float& choice) {
  const float largest = std::ranges::max(logits);
  float total = 0;
  for (const float logit : logits) total += std::exp(logit - largest);
  float left = noise.uniform(0, total);
  std::size_t index = 0;
  while (index + 1 < logits.size() && (left -= std::exp(logits[index] - largest)) >= 0) ++index;
  choice = static_cast<float>(index);
  return logits[index] - largest - std::log(total);
}

}  // namespace

void Actor::check_fit(const Spaces& other, const std::string& name) const {
  if (describe_spaces(spaces) != describe_spaces(other))
    fail(ErrorCode::bad_file, "{} is for {}, but the task has {}", name, describe_spaces(spaces),
         describe_spaces(other));
  for (std::size_t i = 0; i < spaces.actions.size(); ++i) {
    const Range own = spaces.actions[i];
    if (own.low == other.actions[i].low && own.high == other.actions[i].high) continue;
    fail(ErrorCode::bad_file, "{} has action {} from {} to {}, but the task has it from {} to {}", name, i, own.low,
         own.high, other.actions[i].low, other.actions[i].high);
  }
}

Actor Actor::from(const ml::TensorFile& file, const Spaces& spaces, const std::string& prefix) {
  Actor actor{.head = head_of(file, prefix), .model = ml::Model::from(file, {.prefix = prefix})};
  actor.spaces = stored_spaces(file, prefix, actor);
  actor.check_fit(spaces, "the policy in " + file.path);
  actor.task = task_of(file);
  if (file.tensors.contains(prefix + "observation.mean")) {
    actor.mean = file.tensor(prefix + "observation.mean", {spaces.observations}).values;
    actor.scale = file.tensor(prefix + "observation.scale", {spaces.observations}).values;
  }

  if (actor.head == Head::clamp)
    actor.log_deviation = file.tensor(prefix + "action.log_deviation", {spaces.actions.size()}).values;
  return actor;
}

void Actor::add_to(ml::TensorFile& file, const std::string& prefix) const {
  model.add_to(file, prefix);
  if (!task.empty()) file.metadata[detail::key_prefix + "task"] = task;
  file.metadata[head_key(prefix)] = head_names.at(static_cast<std::size_t>(head));
  const auto add = [&](const char* name, const std::vector<float>& values) {
    if (!values.empty()) file.tensors[prefix + name] = {{values.size()}, values};
  };
  add("observation.mean", mean);
  add("observation.scale", scale);
  add("action.log_deviation", log_deviation);
  if (head == Head::choice) return;
  ml::Tensor& ranges = file.tensors[prefix + "action.ranges"] = {{spaces.actions.size(), 2}, {}};
  for (const Range range : spaces.actions) ranges.values.insert(ranges.values.end(), {range.low, range.high});
}

Policy Actor::policy_of(Actor actor) { return Policy(std::make_shared<const Actor>(std::move(actor))); }

std::span<const float> Actor::outputs(Policy& policy, std::span<const float> observation) {
  const Actor& actor = *policy.actor_;
  if (observation.size() != actor.spaces.observations) {
    fail(ErrorCode::invalid_argument, "the policy takes {} observations, not {}", actor.spaces.observations,
         observation.size());
  }

  for (std::size_t i = 0; i < observation.size(); ++i)
    if (!std::isfinite(observation[i]))
      fail(ErrorCode::not_finite, "the policy's observation {} is {}", i, observation[i]);
  if (actor.mean.empty()) return policy.network_(observation);
  for (std::size_t i = 0; i < observation.size(); ++i)
    policy.inputs_[i] = std::clamp((observation[i] - actor.mean[i]) * actor.scale[i], -largest_input, largest_input);
  return policy.network_(policy.inputs_);
}

float Actor::draw(Policy& policy, std::span<const float> observation, Noise& noise, std::span<float> drawn) {
  const Actor& actor = *policy.actor_;
  const std::span<const float> head = outputs(policy, observation);
  if (actor.head == Head::choice) return draw_choice(head, noise, drawn.front());
  float log_chance = 0;
  for (std::size_t i = 0; i < drawn.size(); ++i) {
    const float normal = noise.normal();
    if (actor.head == Head::tanh) {
      drawn[i] = std::tanh(head[i] + std::exp(std::clamp(head[drawn.size() + i], -20.F, 2.F)) * normal);
    } else {
      drawn[i] = head[i] + std::exp(actor.log_deviation[i]) * normal;
      log_chance -= 0.5F * normal * normal + actor.log_deviation[i] + 0.9189385F;
    }
  }
  return log_chance;
}

void Actor::to_action(const Spaces& spaces, std::span<const float> drawn, std::span<float> action) {
  if (spaces.choices != 0) action.front() = drawn.front();
  for (std::size_t i = 0; i < spaces.actions.size(); ++i) {
    const auto [low, high] = spaces.actions[i];
    action[i] = std::clamp(low / 2 + high / 2 + (high / 2 - low / 2) * drawn[i], low, high);
  }
}

Policy::Policy(std::shared_ptr<const Actor> actor)
    : actor_(std::move(actor)),
      network_(actor_->model),
      inputs_(actor_->spaces.observations),
      action_(detail::Columns(actor_->spaces).actions) {}

Policy Policy::from(const ml::TensorFile& file, const Spaces& spaces) {
  return Actor::policy_of(Actor::from(file, spaces));
}

Policy Policy::load(const std::string& path, const Spaces& spaces) {
  return from(ml::TensorReader(path).read_all_but(detail::replay_tensor), spaces);
}

std::string Policy::task_in(const std::string& path) { return task_of(ml::TensorReader(path).header()); }

void Policy::save(const std::string& path) const {
  ml::TensorFile file;
  actor_->add_to(file);
  file.write(path);
}

std::span<const float> Policy::operator()(std::span<const float> observation) {
  const std::span<const float> head = Actor::outputs(*this, observation);
  if (actor_->head == Head::choice) {
    action_.front() = static_cast<float>(std::ranges::max_element(head) - head.begin());
    return action_;
  }
  for (std::size_t i = 0; i < action_.size(); ++i)
    action_[i] = actor_->head == Head::tanh ? std::tanh(head[i]) : head[i];
  Actor::to_action(actor_->spaces, action_, action_);
  return action_;
}

}  // namespace gimbal::rl
