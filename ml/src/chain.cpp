#include "chain.hpp"

#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

#include "layers/built_in.hpp"
#include "narrow.hpp"
#include "row_layers.kernel.hpp"

namespace gimbal::ml::detail {
namespace {

using Gradient = TensorDesc::Gradient;
using Fused = compute::Activation::Kind;

bool is_activation(const PlannedLayer& layer) { return layer.plan.only_applies.kind != Fused::none; }

/// Whether a layer that `fuses` so takes over its `neighbour`, which may be null.
bool takes_over(LayerPlan::Fuses fuses, const PlannedLayer* neighbour) {
  if (!neighbour || !is_activation(*neighbour) || fuses == LayerPlan::Fuses::none) return false;
  return fuses == LayerPlan::Fuses::all || compute::detail::is_rectifier(neighbour->plan.only_applies);
}

bool has_tensor(const PlannedLayer& layer, Gradient gradient) {
  return std::ranges::count(layer.plan.tensors, gradient, &TensorDesc::gradient) != 0;
}

std::uint64_t terms_size(std::uint64_t rows, std::uint64_t columns) {
  return round_up(rows * round_up(columns, 4), part_alignment);
}

void check_size(const hal::Device& device, std::uint64_t rows, std::uint64_t floats, std::string_view what) {
  const std::uint64_t limit = std::min(device.info().limits.view_bytes, std::uint64_t{1} << 32);
  if (floats * sizeof(float) <= limit) return;
  fail(ErrorCode::limit_exceeded,
       "a batch of {} needs {} bytes of {}, but the limit is {} (limits.view_bytes); use a smaller one", rows,
       floats * sizeof(float), what, limit);
}

}  // namespace

Chain::Chain(const Network& own_network, const Floats& inputs, const PassOptions& own_options)
    : network(own_network), options(own_options), random(network.device(), options.seed), first{inputs, {}} {
  if (inputs.columns() != network.architecture().inputs || inputs.rows() == 0) {
    fail(ErrorCode::invalid_argument, "the network takes rows of {} inputs, but the batch has {} rows of {}",
         network.architecture().inputs, inputs.rows(), inputs.columns());
  }
  if (inputs.device() != network.device())
    fail(ErrorCode::invalid_argument, "the batch and the network are on different devices");

  const PlannedLayers layers = plan_layers(network.architecture());
  if (options.training) allocate_terms(layers);
  first.gradients = new_gradients(inputs.columns());
  last = NarrowPass::suits(network.device().info(), layers, inputs.rows()) ? add_narrow_pass(layers)
                                                                           : add_layers(layers, first);
  if (!column_jobs_.empty())
    column_sums_ = compute::Array<uint4>(network.device(), column_jobs_, "column sums").slice(0);
}

Floats Chain::new_values(std::uint64_t columns) const {
  return aligned_matrix(network.device(), first.values.rows(), columns, "activations");
}

Floats Chain::new_gradients(std::uint64_t columns) const {
  return options.training ? aligned_matrix(network.device(), first.values.rows(), columns, "gradients") : Floats();
}

void Chain::allocate_terms(const PlannedLayers& layers) {
  const std::uint64_t rows = first.values.rows();
  std::uint64_t size = 0;
  for (const PlannedLayer* layer : leaves_of(layers)) {
    if (has_tensor(*layer, Gradient::from_outputs)) size += terms_size(rows, layer->plan.output.size());
    for (const TensorDesc& tensor : layer->plan.tensors)
      if (tensor.gradient == Gradient::from_rows) size += terms_size(rows, tensor.shape.front());
  }

  check_size(network.device(), rows, size, "gradients");
  terms_ = compute::Array<float>(network.device(), size, "gradients").slice(0);
}

Floats Chain::new_terms(std::uint64_t columns) {
  const std::uint64_t rows = first.values.rows();
  const std::uint64_t stride = round_up(columns, 4);
  const std::uint64_t start = std::exchange(terms_used_, terms_used_ + terms_size(rows, columns));
  return terms_.slice(start, rows * stride).as_matrix(rows, stride).slice_columns(0, columns);
}

/// Adds the jobs by which the kernel `sum_columns` makes the one row of `gradient` from all the rows of `terms`.
void Chain::add_column_sums(const Floats& gradient, const Floats& terms) {
  for (std::uint32_t column = 0; column < columns_of(terms); column += 16) {
    column_jobs_.push_back({offset_of(terms) + column, stride_of(terms), offset_of(gradient) + column,
                            std::min(columns_of(terms) - column, 16U)});
  }
}

/// Only the caller's own batch can be laid out otherwise.
Floats Chain::aligned_inputs(const Floats& values) {
  const bool aligned = values.row_stride() == round_up(values.columns(), 4) && values.column_stride() == 1 &&
                       values.region().offset % 4 == 0;
  if (aligned && values.view().bytes.offset % sizeof(float4) == 0) return values;

  const Floats copy = new_values(values.columns());
  steps_.push_back({[=](hal::Commands& commands) { compute::assign(commands, copy, values); }});
  return copy;
}

Chain::Batch Chain::add_narrow_pass(const PlannedLayers& layers) {
  const auto pass = std::make_shared<const NarrowPass>(network, layers, first.values, options.training);
  steps_.push_back({[pass](hal::Commands& commands) { pass->forward(commands); },
                    [pass, gradients = first.gradients](hal::Commands& commands, const BackwardOptions& wanted) {
                      pass->backward(commands, gradients, wanted);
                    },
                    true});
  return {pass->outputs, pass->output_gradients};
}

Chain::Batch Chain::add_layers(const PlannedLayers& layers, Batch batch) {
  std::vector<const PlannedLayer*> busy;
  for (const PlannedLayer& layer : layers)
    if (!(options.training ? layer.plan.idle_in_training : layer.plan.idle_in_prediction)) busy.push_back(&layer);

  for (std::size_t i = 0; i < busy.size(); ++i) {
    const PlannedLayer& layer = *busy[i];
    try {
      if (layer.input.is_image() || layer.plan.output.is_image())
        check_size(network.device(), batch.values.rows(),
                   batch.values.rows() * std::max(layer.input.size(), layer.plan.output.size()), "images");
      batch = layer.definition
                  ? add_layer(layer, batch, i > 0 ? busy[i - 1] : nullptr, i + 1 < busy.size() ? busy[i + 1] : nullptr)
                  : add_block(layer, batch);
    } catch (const Error& error) {
      if (!layer.definition) throw;
      fail(error.code(), "{}: {}", layer.title(), error.what());
    }
  }
  return batch;
}

/// Each branch has gradients of its own, since activations change theirs in place.
Chain::Batch Chain::add_block(const PlannedLayer& block, const Batch& input) {
  const Batch to_body{input.values, new_gradients(block.input.size())};
  const Batch to_shortcut{input.values, new_gradients(block.input.size())};
  steps_.push_back({.backward = [=](hal::Commands& commands, const BackwardOptions&) {
    compute::assign(commands, input.gradients, to_body.gradients + to_shortcut.gradients);
  }});

  const Batch body = add_layers(block.body, to_body);
  const Batch shortcut = add_layers(block.shortcut, to_shortcut);

  Batch output{new_values(block.plan.output.size()), new_gradients(block.plan.output.size())};
  steps_.push_back(
      {[=](hal::Commands& commands) { compute::assign(commands, output.values, body.values + shortcut.values); },
       [=](hal::Commands& commands, const BackwardOptions&) {
         compute::assign(commands, {{body.gradients, output.gradients}, {shortcut.gradients, output.gradients}});
       }});
  return output;
}

void Chain::add_tensors(const PlannedLayer& layer, LayerViews& views) {
  for (const TensorDesc& tensor : layer.plan.tensors) {
    const std::string name = layer.tensor_name(tensor);
    const bool learned = tensor.gradient != Gradient::none;
    views.tensors.emplace(tensor.name, (learned ? network.parameters() : network.statistics()).values(name));
    if (!learned || !options.training) continue;

    const Floats gradient = network.parameters().gradients(name);
    const Floats written = tensor.gradient == Gradient::from_rows ? new_terms(gradient.columns()) : gradient;
    views.gradients.emplace(tensor.name, written);
    if (tensor.gradient == Gradient::from_rows) add_column_sums(gradient, written);
    if (tensor.gradient == Gradient::from_outputs) add_column_sums(gradient, views.output_gradients);
  }
}

Chain::Batch Chain::add_layer(const PlannedLayer& layer, const Batch& input, const PlannedLayer* before,
                              const PlannedLayer* after) {
  const LayerPlan& plan = layer.plan;
  const bool applied_before = before && takes_over(before->plan.fuses_after, &layer);
  const bool undone_after = after && takes_over(after->plan.fuses_before, &layer);
  const bool summed = options.training && has_tensor(layer, Gradient::from_outputs);
  const auto views =
      std::make_shared<LayerViews>(LayerViews{.input_shape = layer.input,
                                              .output_shape = plan.output,
                                              .inputs = plan.any_strides ? input.values : aligned_inputs(input.values),
                                              .outputs = applied_before ? input.values : new_values(plan.output.size()),
                                              .input_gradients = input.gradients,
                                              .output_gradients = is_activation(layer) ? input.gradients
                                                                  : summed             ? new_terms(plan.output.size())
                                                                           : new_gradients(plan.output.size()),
                                              .training = options.training,
                                              .precision = options.precision,
                                              .random = random.state(),
                                              .number = layer.number});
  if (takes_over(plan.fuses_after, after)) views->activation_after = after->plan.only_applies;
  if (takes_over(plan.fuses_before, before)) views->activation_before = before->plan.only_applies;

  add_tensors(layer, *views);
  for (const std::uint64_t size : layer.definition->workspace(*views))
    views->workspace.push_back(compute::Array<float>(network.device(), size, "workspace").slice(0));

  Step step{.learns = !views->gradients.empty(), .dense = dense_of(*layer.definition, *views), .views = views};
  const std::shared_ptr<const Module> definition = layer.definition;
  if (!applied_before) step.forward = [=](hal::Commands& commands) { definition->forward(commands, *views); };
  if (!undone_after)
    step.backward = [=](hal::Commands& commands, const BackwardOptions& wanted) {
      definition->backward(commands, *views, wanted);
    };

  if (plan.draws && !std::exchange(draws_, true))
    steps_.push_back({[this](hal::Commands& commands) { random.advance(commands); }});
  steps_.push_back(std::move(step));
  return {views->outputs, views->output_gradients};
}

void Chain::forward(hal::Commands& commands, std::initializer_list<const Chain*> chains) {
  std::size_t longest = 0;
  for (const Chain* chain : chains) longest = std::max(longest, chain->steps_.size());

  for (std::size_t i = 0; i < longest; ++i) {
    std::vector<compute::detail::Dense> linears;
    for (const Chain* chain : chains) {
      if (i >= chain->steps_.size()) continue;
      if (const Step& step = chain->steps_[i]; step.dense)
        linears.push_back(*step.dense);
      else if (step.forward)
        step.forward(commands);
    }
    compute::detail::dense_forward(commands, linears);
  }
}

const LayerViews* Chain::head() const {
  if (steps_.empty()) return nullptr;
  const Step& step = steps_.back();
  return step.dense && step.dense->twins == 1 ? step.views.get() : nullptr;
}

void Chain::forward_to_head(hal::Commands& commands) const {
  for (const Step& step : std::span(steps_).first(steps_.size() - 1))
    if (step.forward) step.forward(commands);
}

void Chain::backward(hal::Commands& commands, const BackwardOptions& asked) const { go_back(commands, asked, false); }
void Chain::backward_from_head(hal::Commands& commands) const { go_back(commands, {}, true); }

void Chain::go_back(hal::Commands& commands, const BackwardOptions& asked, bool from_head) const {
  // Before the first layer that learns, gradients only serve the caller.
  const auto first_learner = static_cast<std::size_t>(std::ranges::find(steps_, true, &Step::learns) - steps_.begin());
  for (std::size_t i = steps_.size(); i-- > 0;) {
    const bool done_by_loss = from_head && i + 1 == steps_.size();
    const BackwardOptions wanted{.parameters = asked.parameters && steps_[i].learns,
                                 .inputs = !done_by_loss && (asked.inputs || (asked.parameters && i > first_learner))};
    if (steps_[i].backward && (wanted.parameters || wanted.inputs)) steps_[i].backward(commands, wanted);
  }

  if (!asked.parameters || column_jobs_.empty()) return;
  commands.dispatch(row_kernels::sum_columns, column_sums_.size(), network.parameters().gradients(), terms_,
                    column_sums_, rows_of(first.values));
}

}  // namespace gimbal::ml::detail
