#pragma once

#include <gimbal/hal/vectors.hpp>
#include <gimbal/render/pass.hpp>

namespace gimbal::render {

/// A closed mesh on the renderer's device, such as a `particles::SurfaceMesher` makes.
struct WaterMesh {
  hal::View<float4> positions, normals;
  hal::View<std::uint32_t> indices;
  hal::View<std::uint32_t> counts;  ///< Starts with a hal::IndirectIndexedDraw. Without it, all indices are drawn.
  Bounds bounds;                    ///< That it stays within.
};

/// Particles or a mesh to draw as one body of liquid, straight from buffers on the renderer's device.
struct Water {
  hal::View<float4> positions;   ///< w is ignored. One that is not finite, or is 1e18 or more away, is skipped.
  hal::View<float4> velocities;  ///< If set, moving water ripples and fast water foams.
  std::uint64_t count = hal::rest;
  float spacing = 0.05F;  ///< Between particles at rest: each stands for a cube of this side.

  Color tint{0.13F, 0.54F, 0.66F};  ///< What is left of white light after `tint_distance` of water.
  float tint_distance = 1;
  Color deep_color{0.004F, 0.075F, 0.15F};  ///< Of water too deep to see through, in white light.
  float refractive_index = 1.333F;
  float foam_speed = 6;      ///< At which spray is white.
  float ripple_size = 0.3F;  ///< About the length of the wavelets that are drawn on moving water.

  /// If it has indices, it is drawn in place of the particles, with no foam or ripples. It casts a shadow, and can be
  /// seen from within.
  WaterMesh mesh;
};

/// A pass to add to `Scene::passes`. You keep the buffers alive.
Pass water_pass(const Water& water);

}  // namespace gimbal::render
