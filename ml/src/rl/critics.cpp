#include "critics.hpp"

#include <gimbal/compute/detail/gemm_pair.hpp>
#include <gimbal/support/rounding.hpp>

#include <cmath>

#include "column_sums.hpp"
#include "layers.kernel.hpp"
#include "streams.hpp"

namespace gimbal::rl::detail {
namespace {

using compute::detail::Product;
using ml::Floats;

constexpr std::uint32_t terms_of_a_row = 8;
/// Columns of a row's terms, as critics.kernel writes them.
constexpr std::uint32_t temperature_slope_column = 2, loss_column = 3, log_chance_column = 4, temperature_column = 5;
const std::string log_temperature = "log_temperature";

// A ReLU follows each hidden layer, so the linear ones have even numbers.
std::string weights_of(std::size_t layer) { return ml::weight_name(2 * layer); }
std::string biases_of(std::size_t layer) { return ml::bias_name(2 * layer); }

ml::Tensors first_critics(const Columns& columns, const SacDesc& desc, std::uint64_t seed) {
  const ml::Architecture architecture = ml::mlp(columns.observations + columns.actions, desc.hidden, 1);
  ml::Tensors both = ml::Model::random(architecture, seed_for(seed, Use::critics, 0)).tensors;
  for (const auto& [name, twin] : ml::Model::random(architecture, seed_for(seed, Use::critics, 1)).tensors) {
    both[name].shape.front() *= 2;
    both[name].values.insert(both[name].values.end(), twin.values.begin(), twin.values.end());
  }
  both[log_temperature] = {{1}, {std::log(desc.temperature)}};
  return both;
}

template <class OfTwin> void multiply_both(hal::Commands& commands, const OfTwin& product_of) {
  compute::detail::gemm_pair(commands, product_of(0), product_of(1));
}

}  // namespace

Critics::Critics(const hal::Device& device, const Columns& columns, const SacDesc& desc, std::uint64_t seed)
    : columns_(columns),
      desc_(desc),
      precision_(precision_of(desc)),
      parameters_(device, first_critics(columns, desc, seed)),
      targets_(device, first_critics(columns, desc, seed)),
      optimizer_(parameters_, {.learning_rate = desc.learning_rate}),
      values_(allocate_layers()),
      target_values_(allocate_layers()) {
  allocate_terms();
  const std::size_t last = values_.size() - 1;
  const Floats head = parameters_.values(weights_of(last + 1));
  places_ = {.width = desc.hidden.back(),
             .stride = ml::stride_of(values_.back()),
             .twin = ml::offset_of(side(values_, last, 1)),
             .weights = ml::offset_of(head),
             .weight_stride = ml::stride_of(head),
             .biases = ml::offset_of(parameters_.values(biases_of(last + 1))),
             .log_temperature = ml::offset_of(parameters_.values(log_temperature)),
             .gradients = ml::offset_of(gradients_.back()),
             .weight_terms = ml::offset_of(weight_terms_),
             .row_terms = ml::offset_of(row_terms_)};
}

// The first layers lie side by side. Later ones lie one above the other, so that their products can run at once.
Critics::Layers Critics::allocate_layers() const {
  Layers layers;
  for (const std::uint64_t width : desc_.hidden) {
    const std::uint64_t across = layers.empty() ? 2 : 1;
    layers.push_back(
        ml::aligned_matrix(parameters_.values().device(), desc_.batch * 2 / across, width * across, "critic layer"));
  }
  return layers;
}

Floats Critics::side(const Layers& layers, std::size_t layer, std::uint32_t twin) const {
  const std::uint64_t width = desc_.hidden[layer];
  return layer == 0 ? layers[0].slice_columns(twin * width, width)
                    : layers[layer].slice_rows(std::uint64_t{twin} * desc_.batch, desc_.batch);
}

Floats Critics::weights(const Floats& both, std::uint32_t twin) const {
  return both.slice_rows(twin * both.rows() / 2, both.rows() / 2);
}

void Critics::allocate_terms() {
  const hal::Device& device = parameters_.values().device();
  const auto size_of = [](const Floats& like) { return round_up(like.rows() * like.row_stride(), ml::part_alignment); };
  std::uint64_t size = size_of(values_.back()) + desc_.batch * terms_of_a_row;
  for (const Floats& layer : values_) size += size_of(layer);
  terms_ = compute::Array<float>(device, size, "critic gradients").slice(0);

  std::uint64_t used = 0;
  const auto take = [&](const Floats& like) {
    return terms_.slice(std::exchange(used, used + size_of(like)), like.rows() * like.row_stride())
        .as_matrix(like.rows(), like.row_stride())
        .slice_columns(0, like.columns());
  };
  for (const Floats& layer : values_) gradients_.push_back(take(layer));
  weight_terms_ = take(values_.back());
  row_terms_ = terms_.slice(used).as_matrix(desc_.batch, terms_of_a_row);

  const std::size_t head = values_.size();
  std::vector<uint4> jobs;
  for (std::uint32_t twin = 0; twin < 2; ++twin) {
    for (std::size_t layer = 0; layer < head; ++layer) {
      const Floats biases = parameters_.gradients(biases_of(layer));
      ml::add_column_jobs(jobs, biases.slice_columns(twin * desc_.hidden[layer]), side(gradients_, layer, twin));
    }
    ml::add_column_jobs(jobs, parameters_.gradients(weights_of(head)).row(twin),
                        side(Layers(head, weight_terms_), head - 1, twin));
  }

  ml::add_column_jobs(jobs, parameters_.gradients(biases_of(head)), row_terms_.slice_columns(0, 2));
  ml::add_column_jobs(jobs, parameters_.gradients(log_temperature), row_terms_.column(temperature_slope_column));
  column_sums_ = compute::Array<uint4>(device, jobs, "column sums").slice(0);
}

void Critics::forward(hal::Commands& commands, const ml::Parameters& parameters, const Layers& values,
                      const Floats& inputs, std::size_t layer) const {
  const Floats both = parameters.values(weights_of(layer));
  const compute::ArrayView<float> biases = parameters.values(biases_of(layer)).flat();
  compute::GemmOptions options{
      .bias = biases, .activation = {compute::Activation::Kind::relu}, .precision = precision_};
  if (layer == 0) return compute::gemm(commands, values[0], inputs, both.transposed(), options);
  multiply_both(commands, [&](std::uint32_t twin) {
    options.bias.emplace(biases.slice(twin * desc_.hidden[layer], desc_.hidden[layer]));
    return Product{side(values, layer, twin), side(values, layer - 1, twin), weights(both, twin).transposed(), options};
  });
}

/// From the gradients of a hidden layer to those of the one before.
void Critics::backward(hal::Commands& commands, std::size_t layer) const {
  multiply_both(commands, [&](std::uint32_t twin) {
    return Product{side(gradients_, layer - 1, twin),
                   side(gradients_, layer, twin),
                   weights(parameters_.values(weights_of(layer)), twin),
                   {.activation = {compute::Activation::Kind::relu},
                    .slope_at = side(values_, layer - 1, twin),
                    .precision = precision_}};
  });
}

void Critics::learn(hal::Commands& commands, const Floats& batch, const Floats& next_inputs,
                    const compute::ArrayView<float>& log_chances) const {
  const Floats inputs = batch.slice_columns(0, next_inputs.columns());
  // Products that do not need each other are recorded as neighbours, so that they share a barrier.
  for (std::size_t layer = 0; layer < values_.size(); ++layer) {
    forward(commands, targets_, target_values_, next_inputs, layer);
    forward(commands, parameters_, values_, inputs, layer);
  }

  commands.dispatch(critic_kernels::critic_loss, desc_.batch, terms_, values_.back(), target_values_.back(),
                    parameters_.values(), targets_.values(), batch, log_chances, places_,
                    critic_kernels::Lesson{ml::stride_of(batch), columns_.reward, columns_.terminated, desc_.discount,
                                           desc_.target_entropy * static_cast<float>(columns_.actions)});
  for (std::size_t layer = values_.size() - 1; layer > 0; --layer) {
    multiply_both(commands, [&](std::uint32_t twin) {
      return Product{weights(parameters_.gradients(weights_of(layer)), twin),
                     side(gradients_, layer, twin).transposed(),
                     side(values_, layer - 1, twin),
                     {.precision = precision_}};
    });
    backward(commands, layer);
  }

  compute::gemm(commands, parameters_.gradients(weights_of(0)), gradients_[0].transposed(), inputs,
                {.precision = precision_});
  commands.dispatch(ml::layer_kernels::sum_columns, column_sums_.size(), parameters_.gradients(), terms_, column_sums_,
                    desc_.batch);
  optimizer_.step(commands);
  compute::assign(commands, targets_.values(),
                  targets_.values() + desc_.target_rate * (parameters_.values() - targets_.values()));
}

void Critics::judge(hal::Commands& commands, const Floats& by_actions, const Floats& inputs) const {
  for (std::size_t layer = 0; layer < values_.size(); ++layer) forward(commands, parameters_, values_, inputs, layer);
  commands.dispatch(critic_kernels::lower_value_loss, desc_.batch, terms_, values_.back(), parameters_.values(),
                    places_);
  for (std::size_t layer = values_.size() - 1; layer > 0; --layer) backward(commands, layer);
  compute::gemm(commands, by_actions, gradients_[0],
                parameters_.values(weights_of(0)).slice_columns(columns_.observations), {.precision = precision_});
}

hal::View<float> Critics::temperature() const { return row_terms_.block(0, temperature_column, 1, 1); }

Progress Critics::progress() const {
  const std::vector<float> terms = row_terms_.read();
  Progress progress;
  for (std::size_t row = 0; row < desc_.batch; ++row) {
    progress.critic_loss += double{terms[row * terms_of_a_row + loss_column]} / desc_.batch;
    progress.entropy -= double{terms[row * terms_of_a_row + log_chance_column]} / desc_.batch;
  }
  return progress;
}

void Critics::add_to(ml::TensorFile& file) const {
  for (auto& [name, tensor] : parameters_.read(parameters_.values()))
    file.tensors["critics." + name] = std::move(tensor);
  for (auto& [name, tensor] : targets_.read(targets_.values())) file.tensors["targets." + name] = std::move(tensor);
  optimizer_.add_to(file, "critics.optimizer.");
}

void Critics::restore(const ml::TensorFile& file) {
  parameters_.write(parameters_.values(), file, "critics.");
  targets_.write(targets_.values(), file, "targets.");
  optimizer_.restore(file, "critics.optimizer.");
}

}  // namespace gimbal::rl::detail
