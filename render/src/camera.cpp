#include <gimbal/render/camera.hpp>

#include "geometry.hpp"

namespace gimbal::render {

Quat detail::rotation_to(Vec3 x, Vec3 y, Vec3 z) {
  // Each candidate is the quaternion times one of its components. The largest loses the least precision.
  const std::array<Quat, 4> candidates{{{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
                                        {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                                        {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                                        {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}}};
  const std::array<float, 4> sizes{candidates[0].x, candidates[1].y, candidates[2].z, candidates[3].w};
  const Quat best = candidates[std::max_element(sizes.begin(), sizes.end()) - sizes.begin()];
  return mix(best, best, 0);
}

Pose Camera::pose() const {
  const Vec3 back = position == target ? Vec3{0, 0, 1} : normalize(position - target);
  const Vec3 right = detail::sideways(up, back);
  return {position, detail::rotation_to(right, cross(back, right), back)};
}

Mat4 Camera::projection(float aspect) const {
  const float zoom = 1 / std::tan(fov_y / 2);
  return {{zoom / aspect, 0, 0, 0, 0, zoom, 0, 0, 0, 0, 0, -1, 0, 0, near_plane, 0}};
}

Ray Camera::ray(Vec2 point, float aspect) const {
  const float spread = std::tan(fov_y / 2);
  return {position, pose().rotation * normalize({(2 * point.x - 1) * spread * aspect, (1 - 2 * point.y) * spread, -1})};
}

}  // namespace gimbal::render
