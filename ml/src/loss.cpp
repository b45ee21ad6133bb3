#include "loss.hpp"

#include <gimbal/compute/reduce.hpp>
#include <gimbal/support/fail.hpp>

#include <cmath>

#include "chain.hpp"
#include "layers/built_in.hpp"
#include "row_layers.kernel.hpp"

namespace gimbal::ml {
namespace {

void check_loss_views(const LossViews& views, std::uint64_t target_columns) {
  const std::uint64_t rows = views.outputs.rows();
  if (views.targets.rows() != rows || views.targets.columns() != target_columns) {
    fail(ErrorCode::invalid_argument, "for {} x {} outputs this loss needs {} x {} targets, not {} x {}", rows,
         views.outputs.columns(), rows, target_columns, views.targets.rows(), views.targets.columns());
  }
  if (views.outputs.size() == 0 || views.losses.size() != rows || views.gradients.rows() != rows ||
      views.gradients.columns() != views.outputs.columns())
    fail(ErrorCode::invalid_argument,
         "a loss needs outputs, one loss for each of their rows, and gradients of their shape");
}

constexpr std::string_view for_real_values = "for real values, choose squared_error() or huber()";

struct CrossEntropy {
  void operator()(hal::Commands& commands, const LossViews& views) const {
    if (views.targets.columns() != 1) {
      fail(ErrorCode::invalid_argument,
           "cross_entropy, the default loss, takes one target, which is a class, and not {}; {}",
           views.targets.columns(), for_real_values);
    }
    check_loss_views(views, 1);
    commands.dispatch(row_kernels::cross_entropy, views.outputs.rows(), views.losses, views.gradients, views.outputs,
                      views.targets,
                      uint4{stride_of(views.gradients), stride_of(views.outputs), stride_of(views.targets), 0},
                      columns_of(views.outputs));
  }
};

bool suits_loss_kernel(const LayerViews& head) {
  using Kind = compute::Activation::Kind;
  const Floats& x = head.inputs;
  const bool whole_vectors = x.columns() % 4 == 0 && x.region().dense() && x.view().bytes.offset % sizeof(float4) == 0;
  const compute::Activation& before = head.activation_before;
  return x.device().info().is_gpu() && whole_vectors && x.columns() <= 4096 && head.outputs.columns() <= 16 &&
         (before.kind == Kind::none || compute::detail::is_rectifier(before));
}

}  // namespace

void record_passes(hal::Commands& commands, const Pass& pass, const Loss& loss, const Floats& targets,
                   const compute::ArrayView<float>& losses, const std::function<void()>& between) {
  const LayerViews* head = pass.chain().head();
  if (!loss.target<CrossEntropy>() || targets.columns() != 1 || !head || !suits_loss_kernel(*head)) {
    pass.forward(commands);
    loss(commands, {pass.outputs(), targets, losses, pass.output_gradients()});
    between();
    return pass.backward(commands);
  }

  const auto quads = [](const Floats& matrix) { return matrix.view().as<float4>(); };
  const row_kernels::Head sizes{columns_of(head->inputs) / 4, columns_of(head->outputs), stride_of(targets),
                                negative_slope(head->activation_before)};
  pass.chain().forward_to_head(commands);
  commands.dispatch(row_kernels::classify_rows, targets.rows(), losses, head->outputs, head->output_gradients,
                    quads(head->input_gradients), quads(head->inputs), quads(head->tensors.at("weight")),
                    head->tensors.at("bias"), targets, sizes);
  between();
  pass.chain().backward_from_head(commands);
}

Loss elementwise_loss(const std::function<Formula(const Formula&, const Formula&)>& value,
                      const std::function<Formula(const Formula&, const Formula&)>& slope) {
  return [value, slope](hal::Commands& commands, const LossViews& views) {
    check_loss_views(views, views.outputs.columns());
    const auto columns = static_cast<float>(views.outputs.columns());
    compute::assign(commands, views.gradients,
                    slope(views.outputs, views.targets) / static_cast<float>(views.outputs.size()));
    compute::sum(commands, views.losses, value(views.outputs, views.targets) / columns, compute::Per::row);
  };
}

Loss squared_error() {
  return elementwise_loss(
      [](const Formula& output, const Formula& target) { return (output - target) * (output - target); },
      [](const Formula& output, const Formula& target) { return 2 * (output - target); });
}

Loss huber(float delta) {
  if (!(delta > 0)) fail(ErrorCode::invalid_argument, "the Huber loss needs a positive delta, not {}", delta);
  return elementwise_loss(
      [delta](const Formula& output, const Formula& target) {
        const Formula size = abs(output - target);
        return where(size < delta, 0.5F * size * size, delta * (size - 0.5F * delta));
      },
      [delta](const Formula& output, const Formula& target) { return clamp(output - target, -delta, delta); });
}

Loss cross_entropy() { return CrossEntropy(); }

void blame_targets(const Loss& loss, const Floats& targets, std::uint64_t classes) {
  if (!loss.target<CrossEntropy>()) return;
  const std::vector<float> values = targets.read();
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values[row] >= 0 && values[row] < static_cast<float>(classes) && values[row] == std::floor(values[row]))
      continue;
    fail(ErrorCode::not_finite,
         "the target in row {} is {}, but cross_entropy, the default loss, needs that each label is a class, from 0 to "
         "{}; {}",
         row, values[row], classes - 1, for_real_values);
  }
}

}  // namespace gimbal::ml
