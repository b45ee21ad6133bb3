#pragma once

#include <gimbal/hal/math.hpp>

namespace gimbal::render {

/// A perspective view with no far plane.
struct Camera {
  Vec3 position{0, 4, 12};
  Vec3 target{0, 1, 0};  ///< Put it on the subject: its distance also sets how far shadows and haze reach.
  Vec3 up{0, 1, 0};
  float fov_y = 0.7F;
  float near_plane = 0.05F;

  /// From the camera's space, which looks along -z, to the world.
  Pose pose() const;
  /// Depth is reversed: 1 at the near plane and 0 at infinity. `aspect` is width over height.
  Mat4 projection(float aspect) const;
  /// Through a point of the picture, from (0, 0) at the top left to (1, 1). The direction has length 1.
  Ray ray(Vec2 point, float aspect) const;
};

}  // namespace gimbal::render
