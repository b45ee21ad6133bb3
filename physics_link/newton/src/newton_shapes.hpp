#pragma once

#include <gimbal/physics_link/newton.hpp>

namespace gimbal::link::newton_shapes {

using Share = std::function<std::shared_ptr<const Geometry>(std::uint64_t, const std::function<Geometry()>&)>;

inline Vec3 vector_at(const dFloat* at) {
  return {static_cast<float>(at[0]), static_cast<float>(at[1]), static_cast<float>(at[2])};
}

/// Changes with the shape, at a cost that does not grow with its points or triangles.
std::uint64_t stamp_of(NewtonCollision* collision);
Shape parts_of(NewtonCollision* collision, const Share& share);

}  // namespace gimbal::link::newton_shapes
