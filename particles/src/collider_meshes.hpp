#pragma once

#include <gimbal/particles/colliders.hpp>

namespace gimbal::particles::detail {

/// A mesh as <gimbal/particles/colliders.kernel> reads it.
struct PackedMesh {
  std::vector<float4> data;  ///< Empty if there is nothing to touch.
  Bounds bounds;
};

/// Planes that enclose the points: their hull, or for more than 64 points a slightly larger shape.
PackedMesh pack_hull(const ColliderMesh& mesh, Vec3 scale);
/// A tree of boxes over the triangles.
PackedMesh pack_triangles(const ColliderMesh& mesh, Vec3 scale);

}  // namespace gimbal::particles::detail
