#pragma once

#include <Newton.h>
#include <gimbal/physics_link/link.hpp>

namespace gimbal::link {

/// How a Newton world is shown.
struct NewtonOptions {
  /// Newton has no gravity of its own: each body's callback applies it. This gives the up axis, and pulls thrown balls.
  Vec3 gravity{0, -9.81F, 0};
  /// For a world in double precision: a point near the bodies, which positions are counted from.
  std::array<double, 3> origin{};
};

/// Links a world of Newton Dynamics 3.14. A body's native name is the address of its NewtonBody.
std::unique_ptr<Link> newton(NewtonWorld* world, const NewtonOptions& options = {});

/// A pose as the matrix that Newton takes.
inline std::array<dFloat, 16> to_newton(const Pose& pose) {
  std::array<dFloat, 16> matrix{};
  std::ranges::copy(to_matrix(pose).m, matrix.begin());
  return matrix;
}

}  // namespace gimbal::link
