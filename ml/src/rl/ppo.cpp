// Proximal policy optimisation (Schulman and others, 2017).
//
// A round was collected by the policy of one round earlier. So the clip is about the policy that learning starts from,
// and each step is weighted by how much likelier that policy makes it (Hilton, Cobbe and Schulman, 2021).
#include <gimbal/compute/primitives.hpp>
#include <gimbal/compute/reduce.hpp>
#include <gimbal/ml/detail/batches.hpp>
#include <gimbal/ml/detail/repeated.hpp>
#include <gimbal/ml/loss.hpp>
#include <gimbal/ml/optimizer.hpp>
#include <gimbal/support/rounding.hpp>

#include <cmath>
#include <numeric>

#include "checkpoint.hpp"
#include "normalizer.hpp"
#include "ppo.kernel.hpp"
#include "streams.hpp"

namespace gimbal::rl::detail {
namespace {

constexpr std::uint32_t notes_of_a_sample = 4;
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

double mean_of(const compute::ArrayView<float>& array) {
  const std::vector<float> values = array.read();
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

class Ppo final : public Learner {
public:
  Ppo(const hal::Device& device, const Spaces& spaces, const PpoDesc& desc, std::uint64_t seed)
      : spaces_(spaces),
        columns_(spaces),
        shape_(sample_shape(spaces)),
        desc_(desc),
        normalizer_(columns_, desc),
        mean_(device, spaces.observations, "observation means"),
        scale_(device, spaces.observations, "observation scales"),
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
        entropies_(device, batch_.rows(), "entropies"),
        batches_(device, steps_.rows(), batch_.rows(), seed),
        optimizers_{{{"optimizer.", ml::Optimizer(actor_.parameters(), optimizer_desc())},
                     {"critic.optimizer.", ml::Optimizer(critic_.parameters(), optimizer_desc())},
                     {"action.optimizer.", ml::Optimizer(deviations_, optimizer_desc())}}},
        prepare_(device.record()),
        update_(device, [this](hal::Commands& commands) { record_update(commands); }) {
    record_preparation(prepare_);
  }

  void learn(std::span<const float> rows) override {
    normalizer_.add(rows);
    mean_.write(normalizer_.mean());
    scale_.write(normalizer_.scale());
    reward_scale_.set(normalizer_.reward_scale());
    steps_.write(rows);
    steps_.device().submit(prepare_);
    update(updates_in_round());
  }

  void update(std::uint64_t count) override {
    update_.submit(count);
    updates_ += count;
  }

  Actor actor() const override {
    Actor actor{spaces_, Actor::Head::choice, actor_.model(), normalizer_.mean(), normalizer_.scale()};
    if (shape_.discrete != 0) return actor;
    actor.head = Actor::Head::clamp;
    actor.log_deviation = deviations_.values(log_deviation).read();
    return actor;
  }

  Progress progress() const override { return {updates_, mean_of(batches_.row_losses), mean_of(entropies_)}; }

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

  ml::OptimizerDesc optimizer_desc() const {
    ml::OptimizerDesc desc{.learning_rate = desc_.learning_rate, .epsilon = 1e-5F, .clip_norm = desc_.clip_norm};
    const std::uint64_t updates = divide_up(desc_.decay_steps, steps_.rows()) * updates_in_round();
    if (updates != 0)
      desc.schedule = {ml::Schedule::Shape::linear, static_cast<std::uint32_t>(std::min<std::uint64_t>(updates, ~0U)),
                       0.1F};
    return desc;
  }

  /// Turns a round's steps into samples.
  void record_preparation(hal::Commands& commands) const {
    const auto normalized = [&](std::uint32_t first) {
      return clamp((steps_.slice_columns(first, spaces_.observations) - mean_) * scale_, -Actor::largest_input,
                   Actor::largest_input);
    };
    compute::assign(commands, inputs_of(samples_), normalized(0));
    compute::assign(commands, next_inputs_, normalized(columns_.next));
    compute::assign(commands, samples_.slice_columns(shape_.action, columns_.actions),
                    steps_.slice_columns(columns_.observations, columns_.actions));
    for (const ml::Pass* pass : {&round_actor_, &round_critic_, &next_critic_}) pass->forward(commands);

    const ppo_kernels::Steps columns{columns_.width, columns_.reward, columns_.terminated, columns_.ended,
                                     columns_.log_chance};
    commands.dispatch(ppo_kernels::estimate_advantages, desc_.environments, advantages_, steps_,
                      round_critic_.outputs(), next_critic_.outputs(), columns, desc_.horizon,
                      float2{desc_.discount, desc_.lambda}, reward_scale_);
    compute::sum(commands, moments_.slice(0, 1), advantages_);

    const auto centered = advantages_.as_column() - moments_.slice(0, 1) / static_cast<float>(steps_.rows());
    compute::sum(commands, moments_.slice(1, 1), centered * centered);
    commands.dispatch(ppo_kernels::write_notes, steps_.rows(), samples_, round_actor_.outputs(), deviations_.values(),
                      steps_, round_critic_.outputs(), advantages_, moments_, shape_, columns);
  }

  void record_update(hal::Commands& commands) const {
    compute::gather(commands, batch_, samples_, batches_.indices);
    batch_actor_.forward(commands);
    batch_critic_.forward(commands);
    commands.dispatch(ppo_kernels::clipped_loss, batch_.rows(), batch_actor_.output_gradients(), deviation_terms_,
                      entropies_, batch_, batch_actor_.outputs(), deviations_.values(), shape_,
                      float2{desc_.clip_range, desc_.entropy_weight});
    ml::squared_error()(commands, {batch_critic_.outputs(), batch_.column(shape_.notes + notes_of_a_sample - 1),
                                   batches_.row_losses, batch_critic_.output_gradients()});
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
  compute::Array<float> mean_;
  compute::Array<float> scale_;
  hal::Value<float> reward_scale_;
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
  compute::Array<float> entropies_;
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
