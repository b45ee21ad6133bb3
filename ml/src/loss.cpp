#include "loss.hpp"

#include <gimbal/compute/reduce.hpp>
#include <gimbal/support/fail.hpp>

#include <cmath>

#include "row_layers.kernel.hpp"
#include "shapes.hpp"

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

}  // namespace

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
