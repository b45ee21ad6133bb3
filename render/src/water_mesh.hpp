#pragma once

#include "color.hpp"

#include <gimbal/render/water.hpp>

namespace gimbal::render::detail {

/// The block in water_block.glsl.
struct WaterUniforms {
  Vec3 absorption;
  float spacing = 0;
  Vec3 deep_color;
  float refractive_index = 0;
  Vec2 target_size;
  Vec2 direction;
  float radius = 0;
  float per_foam_speed = 0;
  float ripple_size = 0;
  float from_sun = 0;
  Mat4 sun_view;
  float4 sun_scale{};
};

inline WaterUniforms uniforms_of(const Water& water) {
  const auto absorption = [&](float left) { return -std::log(std::clamp(left, 1e-6F, 1.F)) / water.tint_distance; };
  return {.absorption = {absorption(water.tint.r), absorption(water.tint.g), absorption(water.tint.b)},
          .spacing = water.spacing,
          .deep_color = channels(water.deep_color),
          .refractive_index = water.refractive_index,
          .per_foam_speed = water.velocities.bytes ? 1 / water.foam_speed : 0,
          .ripple_size = water.ripple_size / 2.5F};
}

/// For water that has a mesh.
Pass water_mesh_pass(const Water& water);

}  // namespace gimbal::render::detail
