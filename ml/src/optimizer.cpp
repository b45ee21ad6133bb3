#include <gimbal/ml/optimizer.hpp>
#include <gimbal/support/fail.hpp>

#include <cmath>
#include <limits>

#include "optimizer.kernel.hpp"
#include "shapes.hpp"

namespace gimbal::ml {
namespace {

using Method = OptimizerDesc::Method;

void check_setting(std::string_view name, float value, float below = INFINITY) {
  if (!(value >= 0 && value < below))
    fail(ErrorCode::invalid_argument, "the optimiser's {} must be from 0 to below {}, not {}", name, below, value);
}

const OptimizerDesc& checked_optimizer(const OptimizerDesc& desc) {
  check_setting("learning rate", desc.learning_rate);
  check_setting("momentum", desc.momentum, 1);
  check_setting("beta2", desc.beta2, 1);
  check_setting("epsilon", desc.epsilon);
  check_setting("weight decay", desc.weight_decay);
  check_setting("clip norm", desc.clip_norm);
  check_setting("final factor", desc.schedule.final_factor);
  if (desc.epsilon == 0) fail(ErrorCode::invalid_argument, "the optimiser's epsilon must be positive");
  if (desc.schedule.shape != Schedule::Shape::constant && desc.schedule.steps == 0)
    fail(ErrorCode::invalid_argument, "a schedule that falls needs its number of steps");
  if (desc.schedule.shape == Schedule::Shape::exponential && desc.schedule.final_factor == 0)
    fail(ErrorCode::invalid_argument, "an exponential schedule never reaches 0; give it a positive final factor");
  return desc;
}

float log_of_beta(float beta) { return static_cast<float>(std::log(std::max(double{beta}, 1e-30))); }

}  // namespace

Optimizer::Optimizer(const Parameters& parameters, const OptimizerDesc& desc)
    : parameters_(parameters),
      desc_(checked_optimizer(desc)),
      learning_rate_(desc.learning_rate),
      first_moments_(parameters.values().device(), parameters.values().size(), "first moments"),
      second_moments_(parameters.values().device(), desc.method == Method::sgd ? 0 : parameters.values().size(),
                      "second moments"),
      steps_(parameters.values().device(), std::max<std::uint64_t>(parameters.values().size() / parameter_block, 1),
             "optimiser steps") {}

void Optimizer::set_learning_rate(float rate) {
  check_setting("learning rate", rate);
  learning_rate_.set(rate);
}

void Optimizer::step(hal::Commands& commands) const { step(commands, {parameters_.values().slice(0, 0), 0}); }

void Optimizer::step(hal::Commands& commands, const detail::Followers& followers) const {
  const std::uint64_t groups = parameters_.values().size() / parameter_block;
  const auto quads = static_cast<std::uint32_t>(parameters_.values().size() / 4);
  const std::uint32_t square_count = desc_.clip_norm != 0 ? std::min(quads / 1024 + 1, 256U) : 0;
  const auto squares = commands.scratch<float>(square_count, "squared gradients");
  if (square_count != 0)
    commands.dispatch(optimizer_kernels::sum_squares, square_count, squares,
                      parameters_.gradients().view().as<float4>(), quads);

  const Schedule& schedule = desc_.schedule;
  const optimizer_kernels::Plan plan{static_cast<std::uint32_t>(schedule.shape),
                                     schedule.steps,
                                     schedule.warmup_steps,
                                     schedule.final_factor,
                                     log_of_beta(desc_.momentum),
                                     log_of_beta(desc_.beta2),
                                     desc_.clip_norm,
                                     square_count,
                                     followers.rate};
  if (desc_.method == Method::sgd) {
    return commands.dispatch(optimizer_kernels::sgd, groups, parameters_.values(), first_moments_, steps_,
                             followers.values, parameters_.gradients(), squares, plan, learning_rate_, desc_.momentum,
                             desc_.weight_decay);
  }

  const float2 decay = desc_.method == Method::adam ? float2{desc_.weight_decay, 0} : float2{0, desc_.weight_decay};
  commands.dispatch(optimizer_kernels::adam, groups, parameters_.values(), first_moments_, second_moments_, steps_,
                    followers.values, parameters_.gradients(), squares, plan, learning_rate_,
                    float2{1 - desc_.momentum, 1 - desc_.beta2}, decay, desc_.epsilon);
}

void Optimizer::add_to(TensorFile& file, const std::string& prefix) const {
  file.metadata["gimbal." + prefix + "steps"] = std::to_string(steps_.read().front());
  for (auto& [name, tensor] : parameters_.read(first_moments_))
    file.tensors[fmt::format("{}first.{}", prefix, name)] = std::move(tensor);
  if (desc_.method == Method::sgd) return;
  for (auto& [name, tensor] : parameters_.read(second_moments_))
    file.tensors[fmt::format("{}second.{}", prefix, name)] = std::move(tensor);
}

void Optimizer::restore(const TensorFile& file, const std::string& prefix) {
  const std::uint64_t steps = file.integer("gimbal." + prefix + "steps");
  parameters_.write(first_moments_, file, prefix + "first.");
  if (desc_.method != Method::sgd) parameters_.write(second_moments_, file, prefix + "second.");
  // The count stops at its largest value, long after it has ceased to matter.
  const auto count =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(steps, std::numeric_limits<std::uint32_t>::max()));
  steps_.write(std::vector(steps_.size(), count));
}

}  // namespace gimbal::ml
