#include <gimbal/physics_link/link.hpp>

namespace gimbal::link {

void DebugLines::box(const Bounds& bounds) {
  const auto corner = [&](int bits) {
    return Vec3{bits & 1 ? bounds.upper.x : bounds.lower.x, bits & 2 ? bounds.upper.y : bounds.lower.y,
                bits & 4 ? bounds.upper.z : bounds.lower.z};
  };
  for (int bits = 0; bits < 8; ++bits)
    for (const int axis : {1, 2, 4})
      if (!(bits & axis)) lines.push_back({corner(bits), corner(bits | axis)});
}

void DebugLines::mark(const Pose& at, float size) {
  for (const Vec3 arm : {Vec3{size, 0, 0}, Vec3{0, size, 0}, Vec3{0, 0, size}}) lines.push_back({at * -arm, at * arm});
}

void DebugLines::contact(Vec3 point, Vec3 normal) {
  lines.push_back({point, point + normal * 0.2F});
  mark({point, turn_y_to(normal)}, 0.03F);
}

void DebugLines::joint(Vec3 center_a, const Pose& anchor_a, Vec3 center_b, const Pose& anchor_b) {
  lines.push_back({center_a, anchor_a.position});
  lines.push_back({anchor_a.position, anchor_b.position});
  lines.push_back({anchor_b.position, center_b});
  mark(anchor_a);
}

}  // namespace gimbal::link
