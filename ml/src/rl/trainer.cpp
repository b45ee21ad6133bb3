#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <cmath>

#include "checkpoint.hpp"
#include "rounds.hpp"
#include "settings.hpp"

namespace gimbal::rl {
namespace {

using detail::Actor;
using detail::key_prefix;

const TaskDesc& checked_task(const TaskDesc& task, const detail::Method& method) {
  detail::check_task(task);
  detail::check_method(method, task.spaces);
  return task;
}

std::uint64_t warmup_of(const SacDesc& desc) { return desc.warmup; }
std::uint64_t warmup_of(const PpoDesc& /*desc*/) { return 0; }

bool has_finite_weights(const ml::Model& model) {
  return std::ranges::all_of(model.tensors, [](const auto& named) {
    return std::ranges::all_of(named.second.values, [](float value) { return std::isfinite(value); });
  });
}

}  // namespace

Policy detail::sound_policy(const Learner& learner, const TaskDesc& task, std::uint64_t steps) {
  Actor actor = learner.actor();
  if (!has_finite_weights(actor.model)) {
    fail(ErrorCode::not_finite,
         "task '{}': learning diverged by step {}; lower the learning rate, or scale the rewards and observations down",
         task.name, steps);
  }
  actor.task = task.name;
  return Actor::policy_of(std::move(actor));
}

class Trainer::Impl {
public:
  template <class Desc>
  Impl(const hal::Device& device, const TaskDesc& task, const Desc& desc, const TrainerOptions& options)
      : task_(checked_task(task, desc)),
        method_(desc),
        plan_{desc.environments, desc.horizon, warmup_of(desc), options},
        learner_(detail::make_learner(device, task.spaces, desc, options.seed)),
        rounds_((task.make_on_device ? detail::device_rounds : detail::host_rounds)(task_, plan_, *learner_)) {}

  std::vector<float> train(std::uint64_t steps, const std::function<bool()>& go_on) {
    require_sound();
    sound_ = false;
    std::vector<float> returns;
    for (std::uint64_t left = steps / plan_.environments + (steps % plan_.environments != 0 ? 1 : 0); left > 0;) {
      if (go_on && !go_on()) break;
      const auto count = static_cast<std::uint32_t>(std::min(left, plan_.horizon - rounds_->ticks() % plan_.horizon));
      rounds_->collect(count, returns);
      left -= count;
    }

    rounds_->finish(returns);
    sound_ = true;
    return returns;
  }

  std::uint64_t steps() const { return rounds_->ticks() * plan_.environments; }
  const Policy& policy() const { return rounds_->policy(); }

  Progress progress() const {
    const Progress progress = learner_->progress();
    if (progress.updates != restored_updates_) return progress;
    return {progress.updates, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  }

  void save(const std::string& path, bool with_replay) const {
    require_sound();
    ml::TensorFile file;
    for (const auto& [key, text] : detail::settings_of(method_)) file.metadata[key_prefix + key] = text;
    for (const auto& [key, text] : identity()) file.metadata[key_prefix + key] = text;
    if (!task_.model.empty()) file.metadata[key_prefix + "model"] = task_.model;

    Actor::of(policy()).add_to(file);
    learner_->add_to(file);
    rounds_->add_to(file);
    detail::write_checkpoint(file, path, with_replay ? learner_->replay() : nullptr);
  }

  Restored restore(const std::string& path) {
    require_sound();
    if (steps() != 0) fail(ErrorCode::invalid_argument, "only a trainer that has taken no step can restore");
    ml::TensorReader reader(path);
    const ml::TensorFile file = reader.read_all_but(detail::replay_tensor);
    detail::require_checkpoint(file);
    for (const auto& [key, own] : identity()) {
      const std::string& stored = file.text(key_prefix + key);
      if (stored != own)
        fail(ErrorCode::bad_file, "{}: its {} is {:.200}, but this run's is {}", path, key, stored, own);
    }
    Actor::from(file, task_.spaces);  // Refuses other spaces while this trainer is still whole.

    sound_ = false;
    learner_->restore(file);
    restored_updates_ = learner_->progress().updates;

    ReplayBuffer* replay = learner_->replay();
    if (replay != nullptr) detail::read_replay(reader, path, *replay);
    const Restored restored{.episodes_differ = !rounds_->restore(file),
                            .replay_missing = replay != nullptr && reader.shape(detail::replay_tensor) == nullptr};
    sound_ = true;
    return restored;
  }

private:
  /// What a checkpoint must have in common with the run that takes it up, with the broadest first.
  std::vector<std::pair<std::string, std::string>> identity() const {
    std::vector<std::pair<std::string, std::string>> all{
        {"task", task_.name}, {"algo", detail::algorithm_name(method_)}, {"seed", std::to_string(plan_.options.seed)}};
    const auto settings = detail::settings_of(method_);
    for (const char* key : {"environments", "horizon", "hidden"}) all.emplace_back(key, settings.at(key));
    return all;
  }

  void require_sound() const {
    if (!sound_)
      fail(ErrorCode::invalid_argument, "the trainer stopped at an error; restore a checkpoint in a new one");
  }

  TaskDesc task_;
  detail::Method method_;
  detail::Plan plan_;
  std::unique_ptr<detail::Learner> learner_;
  std::unique_ptr<detail::Rounds> rounds_;
  bool sound_ = true;
  std::uint64_t restored_updates_ = 0;
};

Trainer::Trainer(const hal::Device& device, const TaskDesc& task, const SacDesc& desc, const TrainerOptions& options)
    : impl_(std::make_unique<Impl>(device, task, desc, options)) {}
Trainer::Trainer(const hal::Device& device, const TaskDesc& task, const PpoDesc& desc, const TrainerOptions& options)
    : impl_(std::make_unique<Impl>(device, task, desc, options)) {}
Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;
Trainer::~Trainer() = default;

std::vector<float> Trainer::train(std::uint64_t steps, const std::function<bool()>& go_on) {
  return impl_->train(steps, go_on);
}
std::uint64_t Trainer::steps() const { return impl_->steps(); }
Progress Trainer::progress() const { return impl_->progress(); }
Policy Trainer::policy() const { return impl_->policy(); }
void Trainer::save(const std::string& path, bool with_replay) const { impl_->save(path, with_replay); }
Restored Trainer::restore(const std::string& path) { return impl_->restore(path); }

}  // namespace gimbal::rl
