// Soft actor-critic with a learned temperature (Haarnoja and others, 2018).
#include <gimbal/ml/detail/repeated.hpp>

#include <cmath>

#include "chain.hpp"
#include "checkpoint.hpp"
#include "critics.hpp"
#include "sac.kernel.hpp"
#include "streams.hpp"

namespace gimbal::rl::detail {
namespace {

class Sac final : public Learner {
public:
  Sac(const hal::Device& device, const Spaces& spaces, const SacDesc& desc, std::uint64_t seed)
      : spaces_(spaces),
        columns_(spaces),
        desc_(desc),
        seed_(seed),
        replay_(device, desc.capacity, columns_.width, seed),
        batch_(device, desc.batch, columns_.width, "batch"),
        actor_(device, ml::Model::random(ml::mlp(spaces.observations, desc.hidden, 2 * columns_.actions),
                                         seed_for(seed, Use::actor))),
        now_(actor_, batch_.slice_columns(0, spaces.observations), {.precision = precision_of(desc)}),
        next_(actor_, batch_.slice_columns(columns_.next, spaces.observations),
              {.training = false, .precision = precision_of(desc)}),
        optimizer_(actor_.parameters(), optimizer_of(desc)),
        drawn_(ml::aligned_matrix(device, 2 * desc.batch, spaces.observations + columns_.actions, "drawn actions")),
        critics_({batch_, drawn_.slice_rows(0, desc.batch), drawn_.slice_rows(desc.batch)}, columns_, desc, seed),
        update_(device, [this](hal::Commands& commands) { record_update(commands); }) {}

  void learn(std::span<const float> rows) override {
    replay_.append(rows);
    update_after(rows.size() / columns_.width);
  }

  ml::Floats round() override {
    if (round_.size() == 0)
      round_ = compute::Matrix<float>(batch_.device(), std::uint64_t{desc_.environments} * desc_.horizon,
                                      columns_.width, "round");
    return round_;
  }

  void learn_round() override {
    replay_.append_from_device(round_);
    update_after(round_.rows());
  }

  DeviceActor device_actor() const override { return {Actor::Head::tanh, actor_}; }

  void update(std::uint64_t count) override {
    update_.submit(count);
    updates_ += count;
  }

  Actor actor() const override { return {spaces_, Actor::Head::tanh, actor_.model()}; }

  Progress progress() const override {
    Progress progress = critics_.progress();
    progress.updates = updates_;
    return progress;
  }

  void add_to(ml::TensorFile& file) const override {
    file.metadata[key_prefix + "updates"] = std::to_string(updates_);
    optimizer_.add_to(file);
    critics_.add_to(file);
  }

  void restore(const ml::TensorFile& file) override {
    updates_ = file.integer(key_prefix + "updates");
    replay_.random().reset(seed_, updates_);
    actor_.parameters().write(actor_.parameters().values(), file);
    optimizer_.restore(file);
    critics_.restore(file);
  }

  ReplayBuffer* replay() override { return &replay_; }

private:
  void update_after(std::uint64_t steps) {
    // Also after a checkpoint that held no rows.
    if (replay_.size() < std::min(desc_.warmup, desc_.capacity)) return;
    update(std::max(std::llround(desc_.updates_per_step * static_cast<double>(steps)), 1LL));
  }

  // The critics' step leaves the actor as it is, so the actions for both losses are drawn at the start.
  void record_update(hal::Commands& commands) const {
    const sac_kernels::Sizes sizes{.rows = desc_.batch,
                                   .observations = columns_.observations,
                                   .actions = columns_.actions,
                                   .next = columns_.next,
                                   .batch_stride = columns_.width,
                                   .head_stride = ml::stride_of(now_.outputs()),
                                   .input_stride = ml::stride_of(drawn_)};
    const hal::View<uint4> state = replay_.random().state();
    replay_.sample(commands, batch_, desc_.recency);
    ml::detail::Chain::forward(commands, {&now_.chain(), &next_.chain()});
    commands.dispatch(sac_kernels::draw_actions, drawn_.rows(), drawn_, critics_.log_chances(), now_.outputs(),
                      next_.outputs(), batch_, state, sizes);

    critics_.learn(commands);

    critics_.judge(commands);
    const ml::Floats by_actions = critics_.by_actions();
    commands.dispatch(sac_kernels::actor_gradients, by_actions.size(), now_.output_gradients(), by_actions,
                      now_.outputs(), critics_.temperature(), state, sizes);
    now_.backward(commands);
    optimizer_.step(commands);
  }

  Spaces spaces_;
  Columns columns_;
  SacDesc desc_;
  std::uint64_t seed_;
  ReplayBuffer replay_;
  compute::Matrix<float> round_;  // Only for environments on the device.
  compute::Matrix<float> batch_;
  ml::Network actor_;
  ml::Pass now_;
  ml::Pass next_;
  ml::Optimizer optimizer_;
  ml::Floats drawn_;  // The observations with actions drawn for them, and below them the next observations with theirs.
  Critics critics_;
  ml::detail::Repeated update_;
  std::uint64_t updates_ = 0;
};

}  // namespace

std::unique_ptr<Learner> make_learner(const hal::Device& device, const Spaces& spaces, const SacDesc& desc,
                                      std::uint64_t seed) {
  return std::make_unique<Sac>(device, spaces, desc, seed);
}

}  // namespace gimbal::rl::detail
