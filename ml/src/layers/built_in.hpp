#pragma once

#include <gimbal/compute/detail/dense.hpp>
#include <gimbal/ml/module.hpp>
#include <gimbal/support/fail.hpp>

#include <cmath>

#include "shapes.hpp"

// What the built-in layers share.
namespace gimbal::ml {

using Definition = std::shared_ptr<const Module>;

/// Of any layer but a residual block.
Definition definition_of(const Layer& layer);

// The layers that are a case of Layer::Kind.
Definition define_linear(std::uint32_t outputs, std::uint32_t groups = 1);
Definition define_activation(std::string name, compute::Activation activation);
Definition define_custom(const CustomActivation* custom);
Definition define_dropout(float probability);
Definition define_layer_norm(float epsilon);
Definition define_softmax();

/// Whether it is one linear layer, and not twins.
bool is_linear(const Module& definition);
/// What a linear layer does, for kernels that take on more than one layer. Empty for any other.
std::optional<compute::detail::Dense> dense_of(const Module& definition, const LayerViews& views);

/// Each input adds its row of weights to the outputs: that vectorises in a fixed order, and skips what ReLU zeroed.
void add_weighted_rows(std::span<float> outputs, std::span<const float> inputs, const float* weights);

/// For `Module::plan`.
inline void need_flat(const SampleShape& input) {
  if (!input.is_image()) return;
  fail(ErrorCode::invalid_argument,
       "it takes a flat sample, such as {}, but gets an image of {}; put flatten before it", input.size(),
       input.text());
}

inline void need_image(const SampleShape& input) {
  if (input.is_image()) return;
  fail(ErrorCode::invalid_argument, "it takes an image, as CHANNELSxHEIGHTxWIDTH, but gets a flat sample of {}",
       input.text());
}

inline void need_setting(bool holds, std::string_view rule) {
  if (!holds) fail(ErrorCode::invalid_argument, "{}", rule);
}

inline void need_epsilon(float epsilon) {
  need_setting(epsilon > 0 && std::isfinite(epsilon), "its epsilon must be positive");
}

/// What a fused rectifier multiplies negative values by, which is 1 if there is none.
inline float negative_slope(const compute::Activation& rectifier) {
  using Kind = compute::Activation::Kind;
  return rectifier.kind == Kind::none ? 1 : rectifier.kind == Kind::relu ? 0 : rectifier.parameter;
}

/// How many groups keep all of a device busy.
inline std::uint32_t groups_to_fill(const hal::DeviceInfo& info) {
  return 3 * (info.compute_units != 0 ? info.compute_units : info.is_gpu() ? 128 : 2);
}

}  // namespace gimbal::ml
