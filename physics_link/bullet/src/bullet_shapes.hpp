#pragma once

#include <gimbal/physics_link/bullet.hpp>

class btCollisionShape;
class btSoftBody;

namespace gimbal::link::bullet_shapes {

using Share = std::function<std::shared_ptr<const Geometry>(std::uint64_t, const std::function<Geometry()>&)>;

/// Changes with the shape, at a cost that does not grow with its points or triangles.
std::uint64_t stamp_of(const btCollisionShape& shape);
std::uint64_t stamp_of(const btSoftBody& body);

Shape parts_of(const btCollisionShape& shape, const Share& share);
Shape parts_of(const btSoftBody& body);

}  // namespace gimbal::link::bullet_shapes
