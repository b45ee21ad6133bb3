// Parameters, networks and passes on a device.
#include <gimbal/support/fail.hpp>
#include <gimbal/support/rounding.hpp>

#include <algorithm>

#include "chain.hpp"

namespace gimbal::ml {
namespace {

/// Those that an optimiser changes, or all the others.
Tensors tensors_of(const Model& model, bool learned) {
  const PlannedLayers layers = plan_model(model);
  Tensors chosen;
  for (const PlannedLayer* layer : leaves_of(layers))
    for (const TensorDesc& tensor : layer->plan.tensors)
      if ((tensor.gradient != TensorDesc::Gradient::none) == learned)
        chosen.insert(*model.tensors.find(layer->tensor_name(tensor)));
  return chosen;
}

}  // namespace

std::uint32_t stride_of(const Floats& matrix) {
  if (matrix.column_stride() != 1 && matrix.columns() > 1)
    fail(ErrorCode::invalid_argument, "a batch cannot be a transposed matrix; copy it to one of its own first");
  return static_cast<std::uint32_t>(matrix.row_stride());
}

Floats aligned_matrix(const hal::Device& device, std::uint64_t rows, std::uint64_t columns, std::string_view label) {
  return compute::Matrix<float>(device, rows, round_up(columns, 4), label).slice_columns(0, columns);
}

Parameters::Parameters(const hal::Device& device, const Tensors& initial, bool by_first_index) {
  std::uint64_t size = 0;
  for (const auto& [name, tensor] : initial) {
    std::uint64_t columns = tensor.shape.empty() ? 1 : tensor.shape.back();
    if (by_first_index && tensor.shape.size() > 2) columns = tensor.values.size() / tensor.shape.front();
    if (columns == 0 || tensor.values.empty()) fail(ErrorCode::invalid_argument, "parameter '{}' is empty", name);
    const Place& place =
        places_[name] = {tensor.shape, size, tensor.values.size() / columns, columns, round_up(columns, 4)};
    size += round_up(place.rows * place.stride, part_alignment);
  }

  size = round_up(size, parameter_block);
  if (size * sizeof(float) > device.info().limits.view_bytes) {
    fail(ErrorCode::limit_exceeded, "the parameters take {} bytes, but the limit on {} is {} (limits.view_bytes)",
         size * sizeof(float), device.info().backend, device.info().limits.view_bytes);
  }

  values_ = compute::Array<float>(device, size, "parameters").slice(0);
  gradients_ = compute::Array<float>(device, size, "parameter gradients").slice(0);
  write(values_, {.tensors = initial, .path = "the initial parameters"});
}

Floats Parameters::part(const compute::ArrayView<float>& whole, const std::string& name) const {
  const auto found = places_.find(name);
  if (found == places_.end()) fail(ErrorCode::invalid_argument, "there is no parameter '{}'", name);
  const Place& place = found->second;
  return whole.slice(place.offset, place.rows * place.stride)
      .as_matrix(place.rows, place.stride)
      .slice_columns(0, place.columns);
}

Tensors Parameters::read(const compute::ArrayView<float>& from) const {
  const std::vector<float> flat = from.slice(0, values_.size()).read();
  Tensors tensors;
  for (const auto& [name, place] : places_) {
    Tensor& tensor = tensors[name] = {place.shape, std::vector<float>(place.rows * place.columns)};
    for (std::uint64_t row = 0; row < place.rows; ++row)
      std::copy_n(&flat[place.offset + row * place.stride], place.columns, &tensor.values[row * place.columns]);
  }
  return tensors;
}

void Parameters::write(const compute::ArrayView<float>& to, const TensorFile& file, const std::string& prefix) const {
  std::vector<float> flat(values_.size());
  for (const auto& [name, place] : places_) {
    const Tensor& tensor = file.tensor(prefix + name, place.shape);
    for (std::uint64_t row = 0; row < place.rows; ++row)
      std::copy_n(&tensor.values[row * place.columns], place.columns, &flat[place.offset + row * place.stride]);
  }
  to.write(flat);
}

Network::Network(const hal::Device& device, const Model& model)
    : architecture_(model.architecture),
      parameters_(device, tensors_of(model, true), true),
      statistics_(device, tensors_of(model, false), true) {}

Model Network::model() const {
  Model model{architecture_, parameters_.read(parameters_.values())};
  model.tensors.merge(statistics_.read(statistics_.values()));
  return model;
}

std::vector<float> Network::predict(const Floats& inputs) const {
  // Batches of a few million values keep the memory small whatever the data's size.
  std::uint64_t widest = architecture_.inputs;
  const PlannedLayers layers = plan_layers(architecture_);
  for (const PlannedLayer* layer : leaves_of(layers)) widest = std::max(widest, layer->plan.output.size());
  const std::uint64_t most_rows =
      std::max<std::uint64_t>((architecture_.height != 0 ? 1U << 22 : 1U << 20) / widest, 1);
  const std::uint64_t batches = std::max<std::uint64_t>(divide_up(inputs.rows(), most_rows), 1);
  const Floats batch = aligned_matrix(device(), std::max<std::uint64_t>(divide_up(inputs.rows(), batches), 1),
                                      inputs.columns(), "batch");
  const Pass pass(*this, batch, {.training = false});

  std::vector<float> outputs;
  outputs.reserve(inputs.rows() * architecture_.outputs());
  hal::Commands commands = device().record();
  for (std::uint64_t first = 0; first < inputs.rows(); first += batch.rows()) {
    const std::uint64_t rows = std::min(batch.rows(), inputs.rows() - first);
    commands.clear();
    compute::assign(commands, batch.slice_rows(0, rows), inputs.slice_rows(first, rows));
    pass.forward(commands);
    device().submit(commands);
    const std::vector<float> part = pass.outputs().slice_rows(0, rows).read();
    outputs.insert(outputs.end(), part.begin(), part.end());
  }
  return outputs;
}

Pass::Pass(const Network& network, const Floats& inputs, const PassOptions& options)
    : chain_(std::make_shared<const detail::Chain>(network, inputs, options)) {}

void Pass::forward(hal::Commands& commands) const { detail::Chain::forward(commands, {chain_.get()}); }
const Floats& Pass::outputs() const { return chain_->last.values; }
const compute::Random& Pass::random() const { return chain_->random; }

const Floats& Pass::output_gradients() const {
  if (!chain_->options.training)
    fail(ErrorCode::invalid_argument, "this pass has no gradients; make it with PassOptions::training");
  return chain_->last.gradients;
}

const Floats& Pass::input_gradients() const {
  output_gradients();
  return chain_->first.gradients;
}

void Pass::backward(hal::Commands& commands, const BackwardOptions& options) const {
  output_gradients();
  chain_->backward(commands, options);
}

}  // namespace gimbal::ml
