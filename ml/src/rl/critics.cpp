#include "critics.hpp"

#include <cmath>

#include "chain.hpp"
#include "critics.kernel.hpp"
#include "layers/built_in.hpp"
#include "streams.hpp"

namespace gimbal::rl::detail {
namespace {

using ml::Floats;

/// The rows of the ledger, as critics.kernel has them. Each has a value for every row of the batch.
enum LedgerRow : std::uint8_t {
  chance_row,
  next_chance_row,
  loss_row,
  temperature_row,
  target_row,
  miss_row,
  value_row,
  ledger_rows
};

/// In a checkpoint, each of these comes before a copy of all the tensors' names.
const std::array<std::string, 4> stored_sets{"critics.", "targets.", "critics.optimizer.first.",
                                             "critics.optimizer.second."};

}  // namespace

ml::OptimizerDesc optimizer_of(const SacDesc& desc) {
  const double updates = std::ceil(static_cast<double>(desc.decay_steps) * desc.updates_per_step);
  return {.learning_rate = desc.learning_rate, .schedule = decay_over(static_cast<std::uint64_t>(updates))};
}

/// The last linear layer of both critics, with the loss on it. It does all its work on the way back: for the critics'
/// own loss if their parameters are wanted, and else for the actor's.
class Critics::Head final : public ml::Module {
public:
  explicit Head(const Critics& critics) : critics_(critics) {}

  std::string text() const override { return "critic_head"; }

  ml::LayerPlan plan(const ml::SampleShape& input) const override {
    constexpr auto from_rows = ml::TensorDesc::Gradient::from_rows;
    return {.output = input,
            .tensors = {{"weight", {input.channels}, 0, 0, from_rows},
                        {"bias", {2}, 0, 0, from_rows},
                        {"log_temperature", {1}, 0, 0, from_rows}},
            .idle_in_prediction = true,
            .fuses_before = ml::LayerPlan::Fuses::rectifiers};
  }

  void forward(hal::Commands& /*commands*/, const ml::LayerViews& /*views*/) const override {}

  void backward(hal::Commands& commands, const ml::LayerViews& views,
                const ml::BackwardOptions& wanted) const override {
    // One view spans the rows' shares, which follow each other in the pass's memory.
    const Floats& weight_terms = views.gradients.at("weight");
    const auto share = [&](const char* name) {
      return ml::offset_of(views.gradients.at(name)) - ml::offset_of(weight_terms);
    };
    hal::View<float> terms = weight_terms;
    terms.bytes.size =
        share("log_temperature") * sizeof(float) + views.gradients.at("log_temperature").view().bytes.size;

    const auto place = [&](const char* name) { return ml::offset_of(views.tensors.at(name)); };
    const critic_kernels::Places places{.width = views.input_shape.channels / 2,
                                        .stride = ml::stride_of(views.inputs),
                                        .weights = place("weight"),
                                        .biases = place("bias"),
                                        .log_temperature = place("log_temperature"),
                                        .bias_terms = share("bias"),
                                        .temperature_terms = share("log_temperature")};
    const compute::ArrayView<float>& parameters = critics_.network_.parameters().values();
    if (!wanted.parameters)
      return commands.dispatch(critic_kernels::lower_value_loss, views.inputs.rows(), views.input_gradients,
                               critics_.ledger_.row(value_row), views.inputs, parameters, places);

    const Inputs& inputs = critics_.inputs_;
    const Columns& columns = critics_.columns_;
    const critic_kernels::Lesson lesson{ml::stride_of(inputs.batch),
                                        columns.reward,
                                        columns.terminated,
                                        critics_.desc_.discount,
                                        critics_.desc_.target_entropy * static_cast<float>(columns.actions),
                                        critics_.desc_.fixed_temperature ? 0.F : 1.F};
    commands.dispatch(critic_kernels::critic_loss, views.inputs.rows(), views.input_gradients, terms, critics_.ledger_,
                      views.inputs, critics_.foreseeing_.outputs(), parameters, critics_.targets_.parameters().values(),
                      inputs.batch, places, lesson);
  }

  ml::HostFunction on_host(const ml::SampleShape& /*input*/, const ml::Tensors& /*tensors*/) const override {
    throw Error(ErrorCode::unsupported, "a critic runs only on a device");
  }

private:
  const Critics& critics_;
};

Critics::Critics(const Inputs& inputs, const Columns& columns, const SacDesc& desc, std::uint64_t seed)
    : inputs_(inputs),
      columns_(columns),
      desc_(desc),
      network_(inputs.batch.device(), first_model(seed)),
      targets_(inputs.batch.device(), first_model(seed)),
      optimizer_(network_.parameters(), optimizer_of(desc)),
      learning_(network_, inputs.batch.slice_columns(0, inputs.drawn.columns()), {.precision = precision_of(desc)}),
      judging_(network_, inputs.drawn, {.precision = precision_of(desc)}),
      foreseeing_(targets_, inputs.drawn_next, {.training = false, .precision = precision_of(desc)}),
      ledger_(inputs.batch.device(), ledger_rows, desc.batch, "critic ledger") {}

/// Each tensor holds the first critic's and then the second's.
ml::Model Critics::first_model(std::uint64_t seed) const {
  const ml::Architecture single = ml::mlp(columns_.observations + columns_.actions, desc_.hidden, 1);
  ml::Model both{{single.inputs, {}}, ml::Model::random(single, seed_for(seed, Use::critics, 0)).tensors};
  for (const auto& [name, twin] : ml::Model::random(single, seed_for(seed, Use::critics, 1)).tensors) {
    ml::Tensor& tensor = both.tensors.at(name);
    tensor.shape.front() *= 2;
    tensor.values.insert(tensor.values.end(), twin.values.begin(), twin.values.end());
  }
  both.tensors.at(head() + "weight").shape = {std::uint64_t{2} * desc_.hidden.back()};
  both.tensors[head() + "log_temperature"] = {{1}, {std::log(desc_.temperature)}};

  std::vector<ml::Layer>& layers = both.architecture.layers;
  for (const std::uint32_t width : desc_.hidden) {
    layers.push_back(
        {.kind = ml::Layer::Kind::defined, .definition = ml::define_linear(2 * width, layers.empty() ? 1 : 2)});
    layers.push_back(ml::relu());
  }
  layers.push_back(ml::layer_of<Head>(*this));
  return both;
}

void Critics::learn(hal::Commands& commands) const {
  ml::detail::Chain::forward(commands, {&foreseeing_.chain(), &learning_.chain()});
  learning_.backward(commands);
  optimizer_.step(commands, {targets_.parameters().values(), desc_.target_rate});
}

void Critics::judge(hal::Commands& commands) const {
  judging_.forward(commands);
  judging_.backward(commands, {.parameters = false, .inputs = true});
}

hal::View<float> Critics::log_chances() const { return ledger_.slice_rows(chance_row, 2); }
hal::View<float> Critics::temperature() const { return ledger_.block(temperature_row, 0, 1, 1); }

Progress Critics::progress() const {
  const std::vector<float> ledger = ledger_.read();
  const auto row = [&](LedgerRow which) {
    return std::span(ledger).subspan(which * std::size_t{desc_.batch}, desc_.batch);
  };
  const double entropy = -mean_of(row(chance_row));
  const double weight = row(temperature_row).front();
  return {.critic_loss = mean_of(row(loss_row)),
          .entropy = entropy,
          .policy_loss = -weight * entropy - mean_of(row(value_row)),
          .kl = NAN,
          .clipped_share = NAN,
          .explained_variance = explained_variance(row(target_row), row(miss_row)),
          .temperature = weight};
}

// A checkpoint has the last weights as two rows, and the temperature outside any layer.
void Critics::add_to(ml::TensorFile& file) const {
  for (auto& [name, tensor] : network_.model().tensors) file.tensors["critics." + name] = std::move(tensor);
  for (auto& [name, tensor] : targets_.model().tensors) file.tensors["targets." + name] = std::move(tensor);
  optimizer_.add_to(file, "critics.optimizer.");

  for (const std::string& set : stored_sets) {
    file.tensors.at(set + head() + "weight").shape = {2, desc_.hidden.back()};
    file.tensors[set + "log_temperature"] = file.tensors.extract(set + head() + "log_temperature").mapped();
  }
}

void Critics::restore(const ml::TensorFile& file) {
  ml::TensorFile own{.metadata = file.metadata, .path = file.path};
  for (const auto& each : file.tensors)
    if (each.first.starts_with("critics.") || each.first.starts_with("targets.")) own.tensors.insert(each);
  for (const std::string& set : stored_sets) {
    const ml::Tensor& weights = file.tensor(set + head() + "weight", {2, desc_.hidden.back()});
    own.tensors[set + head() + "weight"].shape = {weights.values.size()};
    own.tensors[set + head() + "log_temperature"] = file.tensor(set + "log_temperature", {1});
  }

  network_.parameters().write(network_.parameters().values(), own, "critics.");
  targets_.parameters().write(targets_.parameters().values(), own, "targets.");
  optimizer_.restore(own, "critics.optimizer.");
}

}  // namespace gimbal::rl::detail
