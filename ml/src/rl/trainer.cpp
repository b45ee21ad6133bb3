// Round n is collected with the policy from round n - 2, while the device learns from round n - 1. That lag is fixed,
// so no result depends on which of the two finishes first.
#include <gimbal/hal/trace.hpp>
#include <gimbal/support/fail.hpp>

#include <algorithm>
#include <cmath>

#include "checkpoint.hpp"
#include "collector.hpp"
#include "settings.hpp"

namespace gimbal::rl {
namespace {

using detail::Actor;
using detail::key_prefix;

const std::string acting_prefix = "acting.";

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

class Trainer::Impl {
public:
  template <class Desc>
  Impl(const hal::Device& device, const TaskDesc& task, const Desc& desc, const TrainerOptions& options)
      : task_(checked_task(task, desc)),
        method_(desc),
        seed_(options.seed),
        environments_(desc.environments),
        learner_(detail::make_learner(device, task.spaces, desc, options.seed)),
        latest_(Actor::policy_of(learner_->actor())),
        collector_(task_, {desc.environments, desc.horizon, warmup_of(desc), options}),
        acting_(latest_) {}

  std::vector<float> train(std::uint64_t steps, const std::function<bool()>& go_on) {
    require_sound();
    sound_ = false;
    std::vector<float> returns;
    for (std::uint64_t left = steps / environments_ + (steps % environments_ != 0 ? 1 : 0); left > 0;) {
      if (go_on && !go_on()) break;
      const std::uint32_t in_round = collector_.steps_left_in_round();
      const auto count = static_cast<std::uint32_t>(std::min<std::uint64_t>(left, in_round));
      collector_.collect(acting_, count, returns, [this] { catch_up(); });
      left -= count;
      if (count < in_round) continue;
      acting_ = latest_;
      collector_.take_round(unlearned_);
      behind_ = true;
    }

    catch_up();
    sound_ = true;
    return returns;
  }

  std::uint64_t steps() const { return collector_.steps(); }
  Progress progress() const {
    const Progress progress = learner_->progress();
    return progress.updates == restored_updates_ ? Progress{progress.updates, NAN, NAN} : progress;
  }
  const Policy& policy() const { return latest_; }

  void save(const std::string& path, bool with_replay) const {
    require_sound();
    ml::TensorFile file;
    for (const auto& [key, text] : detail::settings_of(method_)) file.metadata[key_prefix + key] = text;
    for (const auto& [key, text] : identity()) file.metadata[key_prefix + key] = text;
    Actor::of(latest_).add_to(file);
    Actor::of(acting_).add_to(file, acting_prefix);
    learner_->add_to(file);
    collector_.add_to(file);
    detail::write_checkpoint(file, path, with_replay ? learner_->replay() : nullptr);
  }

  Restored restore(const std::string& path) {
    require_sound();
    if (collector_.steps() != 0) fail(ErrorCode::invalid_argument, "only a trainer that has taken no step can restore");
    ml::TensorReader reader(path);
    const ml::TensorFile file = reader.read_all_but(detail::replay_tensor);
    detail::require_checkpoint(file);
    for (const auto& [key, own] : identity()) {
      const std::string& stored = file.text(key_prefix + key);
      if (stored != own)
        fail(ErrorCode::bad_file, "{}: its {} is {:.200}, but this run's is {}", path, key, stored, own);
    }
    Policy acting = Actor::policy_of(Actor::from(file, task_.spaces, acting_prefix));

    sound_ = false;
    acting_ = std::move(acting);
    learner_->restore(file);
    latest_ = Actor::policy_of(learner_->actor());
    restored_updates_ = learner_->progress().updates;

    ReplayBuffer* replay = learner_->replay();
    if (replay != nullptr) detail::read_replay(reader, path, *replay);
    const Restored restored{.episodes_differ = !collector_.restore(file),
                            .replay_missing = replay != nullptr && reader.shape(detail::replay_tensor) == nullptr};
    sound_ = true;
    return restored;
  }

private:
  /// What a checkpoint must have in common with the run that takes it up, with the broadest first.
  std::vector<std::pair<std::string, std::string>> identity() const {
    std::vector<std::pair<std::string, std::string>> all{
        {"task", task_.name}, {"algo", detail::algorithm_name(method_)}, {"seed", std::to_string(seed_)}};
    const auto settings = detail::settings_of(method_);
    for (const char* key : {"environments", "horizon", "hidden"}) all.emplace_back(key, settings.at(key));
    return all;
  }

  void require_sound() const {
    if (!sound_)
      fail(ErrorCode::invalid_argument, "the trainer stopped at an error; restore a checkpoint in a new one");
  }

  void catch_up() {
    if (!std::exchange(behind_, false)) return;
    const hal::Trace::Span span("learn");
    learner_->learn(unlearned_);
    Actor actor = learner_->actor();
    if (!has_finite_weights(actor.model)) {
      fail(ErrorCode::not_finite,
           "task '{}': learning diverged by step {}; lower the learning rate, or scale the rewards and observations "
           "down",
           task_.name, collector_.steps());
    }
    latest_ = Actor::policy_of(std::move(actor));
  }

  TaskDesc task_;
  detail::Method method_;
  std::uint64_t seed_;
  std::uint32_t environments_;
  std::unique_ptr<detail::Learner> learner_;
  Policy latest_;
  detail::Collector collector_;
  Policy acting_;
  std::vector<float> unlearned_;
  bool behind_ = false;  // Never between calls, so a checkpoint need not hold `unlearned_`.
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
