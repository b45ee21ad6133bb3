// Proximal policy optimisation (Schulman and others, 2017).
//
// On the host, a round is collected by the policy of one round earlier. So the clip is about the policy that learning
// starts from, and each step is weighted by how much likelier that policy makes it (Hilton, Cobbe and Schulman, 2021).
#include <gimbal/compute/primitives.hpp>
#include <gimbal/compute/reduce.hpp>
#include <gimbal/ml/detail/batches.hpp>
#include <gimbal/ml/detail/repeated.hpp>
#include <gimbal/ml/optimizer.hpp>
#include <gimbal/support/rounding.hpp>

#include <cmath>

#include "chain.hpp"
#include "checkpoint.hpp"
#include "normalizer.hpp"
#include "ppo.kernel.hpp"
#include "streams.hpp"

namespace gimbal::rl::detail {
namespace {

constexpr std::uint32_t notes_of_a_sample = 4;
/// The columns that `clipped_loss` writes for the log.
enum Measure : std::uint8_t { entropy_column, policy_loss_column, kl_column, clipped_column, measures_of_a_sample };
const std::string log_deviation = "action.log_deviation";

/// Hidden layers keep the variance of their inputs. A small `last_gain` starts every action out equally likely.
ml::Model first_model(const Spaces& spaces, const PpoDesc& desc, std::uint32_t outputs, float last_gain,
                      std::uint64_t seed) {
  ml::Model model = ml::Model::random(ml::mlp(spaces.observations, desc.hidden, outputs, ml::tanh()), seed);
  const std::string last = ml::weight_name(model.architecture.layers.size() - 1);
  for (auto& [name, tensor] : model.tensors) {
    const float gain = tensor.shape.size() == 1 ? 0 : name == last ? last_gain : 1;
    for (float& value : tensor.values) value *= gain * std::sqrt(3.F);
  }
  return model;
}

ppo_kernels::Samples sample_shape(const Spaces& spaces) {
  const Columns columns(spaces);
  const std::uint32_t notes = columns.observations + columns.actions;
  const std::uint32_t outputs = spaces.choices != 0 ? spaces.choices : columns.actions;
  return {.stride = static_cast<std::uint32_t>(round_up(notes + notes_of_a_sample, 4)),
          .action = columns.observations,
          .notes = notes,
          .outputs = outputs,
          .output_stride = static_cast<std::uint32_t>(round_up(outputs, 4)),
          .discrete = spaces.choices != 0 ? 1U : 0U};
}

class Ppo final : public Learner {
public:
  Ppo(const hal::Device& device, const Spaces& spaces, const PpoDesc& desc, std::uint64_t seed)
      : spaces_(spaces),
        columns_(spaces),
        shape_(sample_shape(spaces)),
        desc_(desc),
        normalizer_(device, columns_, desc),
        steps_(device, std::uint64_t{desc.environments} * desc.horizon, columns_.width, "round"),
        samples_(device, steps_.rows(), shape_.stride, "samples"),
        batch_(device, std::min<std::uint64_t>(desc.batch, steps_.rows()), shape_.stride, "batch"),
        actor_(device, first_model(spaces, desc, shape_.outputs, 0.01F, seed_for(seed, Use::actor))),
        critic_(device, first_model(spaces, desc, 1, 1, seed_for(seed, Use::critics))),
        deviations_(device,
                    {{log_deviation, {{columns_.actions}, std::vector(columns_.actions, std::log(desc.deviation))}}}),
        next_inputs_(ml::aligned_matrix(device, steps_.rows(), spaces.observations, "next observations")),
        round_actor_(actor_, inputs_of(samples_), {.training = false, .precision = precision_of(desc)}),
        round_critic_(critic_, inputs_of(samples_), {.training = false, .precision = precision_of(desc)}),
        next_critic_(critic_, next_inputs_, {.training = false, .precision = precision_of(desc)}),
        advantages_(device, steps_.rows(), "advantages"),
        moments_(device, 2, "advantage moments"),
        batch_actor_(actor_, inputs_of(batch_), {.precision = precision_of(desc)}),
        batch_critic_(critic_, inputs_of(batch_), {.precision = precision_of(desc)}),
        deviation_terms_(ml::aligned_matrix(device, batch_.rows(), shape_.outputs, "deviation gradients")),
        measures_(device, batch_.rows(), measures_of_a_sample, "measures"),
        batches_(device, steps_.rows(), batch_.rows(), seed, ml::detail::Batches::Losses::unused),
        optimizers_{{{"optimizer.", ml::Optimizer(actor_.parameters(), optimizer_desc())},
                     {"critic.optimizer.", ml::Optimizer(critic_.parameters(), optimizer_desc())},
                     {"action.optimizer.", ml::Optimizer(deviations_, optimizer_desc())}}},
        prepare_(device.record()),
        update_(device, [this](hal::Commands& commands) { record_update(commands); }) {
    record_preparation(prepare_);
  }

  void learn(std::span<const float> rows) override {
    steps_.write(rows);
    learn_round();
  }

  ml::Floats round() override { return steps_; }

  void learn_round() override {
    normalizer_.count_round();
    steps_.device().submit(prepare_);
    update(updates_in_round());
  }

  DeviceActor device_actor() const override {
    if (shape_.discrete != 0) return {Actor::Head::choice, actor_, normalizer_.mean(), normalizer_.scale()};
    return {Actor::Head::clamp, actor_, normalizer_.mean(), normalizer_.scale(), deviations_.values()};
  }

  void update(std::uint64_t count) override {
    update_.submit(count);
    updates_ += count;
  }

  Actor actor() const override {
    Actor actor{spaces_, Actor::Head::choice, actor_.model(), normalizer_.mean().read(), normalizer_.scale().read()};
    if (shape_.discrete != 0) return actor;
    actor.head = Actor::Head::clamp;
    actor.log_deviation = deviations_.values(log_deviation).read();
    return actor;
  }

  Progress progress() const override {
    const auto mean = [&](Measure which) { return mean_of(measures_.column(which).read()); };
    std::vector<float> errors = batch_critic_.outputs().read();
    const std::vector<float> returns = batch_.column(return_column()).read();
    for (std::size_t i = 0; i < errors.size(); ++i) errors[i] = (errors[i] - returns[i]) * (errors[i] - returns[i]);

    // An advantage is just what the critic missed of a return, before it learned from this round.
    return {.updates = updates_,
            .critic_loss = mean_of(errors),
            .entropy = mean(entropy_column),
            .policy_loss = mean(policy_loss_column),
            .kl = mean(kl_column),
            .clipped_share = mean(clipped_column),
            .explained_variance = explained_variance(samples_.column(return_column()).read(), advantages_.read()),
            .temperature = NAN};
  }

  void add_to(ml::TensorFile& file) const override {
    file.metadata[key_prefix + "updates"] = std::to_string(updates_);
    normalizer_.add_to(file);
    critic_.model().add_to(file, "critic.");
    for (const auto& [prefix, optimizer] : optimizers_) optimizer.add_to(file, prefix);
  }

  void restore(const ml::TensorFile& file) override {
    normalizer_.restore(file);
    actor_.parameters().write(actor_.parameters().values(), file);
    critic_.parameters().write(critic_.parameters().values(), file, "critic.");
    if (shape_.discrete == 0) deviations_.write(deviations_.values(), file);
    for (auto& [prefix, optimizer] : optimizers_) optimizer.restore(file, prefix);
    updates_ = file.integer(key_prefix + "updates");
    batches_.seek(updates_);
  }

private:
  ml::Floats inputs_of(const ml::Floats& samples) const { return samples.slice_columns(0, spaces_.observations); }
  std::uint64_t updates_in_round() const { return std::uint64_t{desc_.epochs} * batches_.in_epoch(); }

  std::uint32_t return_column() const { return shape_.notes + notes_of_a_sample - 1; }

  ml::OptimizerDesc optimizer_desc() const {
    return {.learning_rate = desc_.learning_rate,
            .epsilon = 1e-5F,
            .clip_norm = desc_.clip_norm,
            .schedule = decay_over(divide_up(desc_.decay_steps, steps_.rows()) * updates_in_round())};
  }

  /// Turns a round's steps into samples.
  void record_preparation(hal::Commands& commands) const {
    normalizer_.record(commands, steps_);
    normalizer_.apply(commands, inputs_of(samples_), inputs_of(steps_));
    normalizer_.apply(commands, next_inputs_, steps_.slice_columns(columns_.next, spaces_.observations));
    compute::assign(commands, samples_.slice_columns(shape_.action, columns_.actions),
                    steps_.slice_columns(columns_.observations, columns_.actions));
    for (const ml::Pass* pass : {&round_actor_, &round_critic_, &next_critic_}) pass->forward(commands);

    const ppo_kernels::Steps columns{columns_.width, columns_.reward, columns_.terminated, columns_.ended,
                                     columns_.log_chance};
    commands.dispatch(ppo_kernels::estimate_advantages, desc_.environments, advantages_, steps_,
                      round_critic_.outputs(), next_critic_.outputs(), normalizer_.return_size(), columns,
                      desc_.horizon, float2{desc_.discount, desc_.lambda});
    compute::sum(commands, moments_.slice(0, 1), advantages_);

    const auto centered = advantages_.as_column() - moments_.slice(0, 1) / static_cast<float>(steps_.rows());
    compute::sum(commands, moments_.slice(1, 1), centered * centered);
    commands.dispatch(ppo_kernels::write_notes, steps_.rows(), samples_, round_actor_.outputs(), deviations_.values(),
                      steps_, round_critic_.outputs(), advantages_, moments_, shape_, columns);
  }

  void record_update(hal::Commands& commands) const {
    compute::gather(commands, batch_, samples_, batches_.indices);
    ml::detail::Chain::forward(commands, {&batch_actor_.chain(), &batch_critic_.chain()});
    commands.dispatch(ppo_kernels::clipped_loss, batch_.rows(), batch_actor_.output_gradients(),
                      batch_critic_.output_gradients(), deviation_terms_, measures_.view().as<float4>(), batch_,
                      batch_actor_.outputs(), batch_critic_.outputs(), deviations_.values(), shape_,
                      float2{desc_.clip_range, desc_.entropy_weight});
    batches_.advance(commands);
    if (shape_.discrete == 0)
      compute::sum(commands, deviations_.gradients(log_deviation).flat(), deviation_terms_, compute::Per::column);
    batch_actor_.backward(commands);
    batch_critic_.backward(commands);
    for (const auto& [prefix, optimizer] : optimizers_) optimizer.step(commands);
  }

  Spaces spaces_;
  Columns columns_;
  ppo_kernels::Samples shape_;
  PpoDesc desc_;
  Normalizer normalizer_;
  compute::Matrix<float> steps_;
  compute::Matrix<float> samples_;
  compute::Matrix<float> batch_;
  ml::Network actor_;
  ml::Network critic_;
  ml::Parameters deviations_;

  ml::Floats next_inputs_;
  ml::Pass round_actor_;
  ml::Pass round_critic_;
  ml::Pass next_critic_;
  compute::Array<float> advantages_;
  compute::Array<float> moments_;

  ml::Pass batch_actor_;
  ml::Pass batch_critic_;
  ml::Floats deviation_terms_;
  compute::Matrix<float> measures_;
  ml::detail::Batches batches_;
  std::array<std::pair<std::string, ml::Optimizer>, 3> optimizers_;  // Each with its prefix in a checkpoint.

  hal::Commands prepare_;
  ml::detail::Repeated update_;
  std::uint64_t updates_ = 0;
};

}  // namespace

std::unique_ptr<Learner> make_learner(const hal::Device& device, const Spaces& spaces, const PpoDesc& desc,
                                      std::uint64_t seed) {
  return std::make_unique<Ppo>(device, spaces, desc, seed);
}

}  // namespace gimbal::rl::detail
