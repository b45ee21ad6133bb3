#include "narrow.hpp"

#include <gimbal/support/rounding.hpp>

#include "layers/built_in.hpp"
#include "row_layers.kernel.hpp"

namespace gimbal::ml::detail {
namespace {

hal::View<float4> whole_vectors(const Floats& matrix) { return compute::detail::vectors_of(matrix.view()); }

// These three are as in narrow.kernel.
constexpr std::uint32_t widest_narrow_layer = 64;
constexpr std::uint64_t forward_rows = 32;
constexpr std::uint64_t backward_rows = 64;

constexpr std::uint64_t fewest_narrow_rows = 1024;  // Fewer would leave most of a GPU idle.
constexpr std::size_t most_narrow_layers = 15;      // With their activations.

bool is_plain_linear(const PlannedLayer& layer) { return layer.definition && is_linear(*layer.definition); }

std::vector<narrow_kernels::Layer> table_of(const Network& network, const PlannedLayers& layers) {
  std::vector<narrow_kernels::Layer> table;
  for (const PlannedLayer& layer : layers) {
    if (!is_plain_linear(layer)) {
      table.back().kind = static_cast<std::uint32_t>(layer.plan.only_applies.kind);
      table.back().parameter = layer.plan.only_applies.parameter;
      continue;
    }

    const auto place = [&](std::size_t tensor) {
      return offset_of(network.parameters().values(layer.tensor_name(layer.plan.tensors[tensor]))) / 4;
    };
    table.push_back({layer.input.channels, layer.plan.output.channels, place(0), place(1), 0, 0});
  }
  return table;
}

}  // namespace

bool NarrowPass::suits(const hal::DeviceInfo& device, const PlannedLayers& layers, std::uint64_t rows) {
  if (!device.is_gpu() || rows < fewest_narrow_rows || layers.size() < 2 || layers.size() > most_narrow_layers)
    return false;

  // The shares are the largest array: at worst a full layer and its biases, for each group and layer.
  const std::uint64_t floats = divide_up(rows, backward_rows) * layers.size() * (4096 + parameter_block);
  if (floats * sizeof(float) > std::min<std::uint64_t>(device.limits.view_bytes, 1U << 30)) return false;

  bool after_linear = false;
  for (const PlannedLayer& layer : layers) {
    const bool activation = layer.plan.only_applies.kind != compute::Activation::Kind::none;
    if (std::max(layer.input.size(), layer.plan.output.size()) > widest_narrow_layer) return false;
    if (!is_plain_linear(layer) && !(activation && after_linear)) return false;
    after_linear = !activation;
  }
  return after_linear;
}

NarrowPass::NarrowPass(const Network& network, const PlannedLayers& layers, const Floats& inputs, bool training)
    : outputs(aligned_matrix(network.device(), inputs.rows(), network.architecture().outputs(), "activations")),
      parameters_(network.parameters()),
      inputs_(inputs),
      layers_(network.device(), table_of(network, layers), "narrow layers"),
      batch_{rows_of(inputs), static_cast<std::uint32_t>(layers_.size()),
             static_cast<std::uint32_t>(inputs.row_stride()), static_cast<std::uint32_t>(inputs.column_stride()),
             stride_of(outputs) / 4},
      hidden_(network.device(), training ? (layers_.size() - 1) * inputs.rows() * widest_narrow_layer : 0,
              "activations") {
  if (!training) return;
  const hal::Device& device = network.device();
  const auto size = static_cast<std::uint32_t>(parameters_.values().size());
  output_gradients = aligned_matrix(device, outputs.rows(), outputs.columns(), "gradients");
  shares_ = compute::Matrix<float>(device, divide_up(inputs.rows(), backward_rows), size, "gradients");

  std::vector<uint4> jobs;
  for (std::uint32_t column = 0; column < size; column += 16) jobs.push_back({column, size, column, 16});
  share_sums_ = compute::Array<uint4>(device, jobs, "column sums");
}

void NarrowPass::forward(hal::Commands& commands) const {
  commands.dispatch(narrow_kernels::narrow_forward, divide_up(inputs_.rows(), forward_rows), whole_vectors(outputs),
                    hidden_.view().as<float4>(), inputs_, parameters_.values().view().as<float4>(), layers_, batch_,
                    hidden_.size() != 0 ? 1U : 0U);
}

void NarrowPass::backward(hal::Commands& commands, const Floats& input_gradients, const BackwardOptions& wanted) const {
  commands.dispatch(narrow_kernels::narrow_backward, shares_.rows(), whole_vectors(shares_),
                    whole_vectors(input_gradients), whole_vectors(output_gradients), inputs_,
                    hidden_.view().as<float4>(), parameters_.values().view().as<float4>(), layers_, batch_,
                    stride_of(shares_) / 4, wanted.inputs ? stride_of(input_gradients) / 4 : 0);
  if (!wanted.parameters) return;
  commands.dispatch(row_kernels::sum_columns, share_sums_.size(), parameters_.gradients(), shares_, share_sums_,
                    rows_of(shares_));
}

}  // namespace gimbal::ml::detail
