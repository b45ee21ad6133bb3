#include <gimbal/physics_link/link.hpp>

#include <utility>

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

void DebugLines::box(const Bounds& bounds, const Pose& pose) {
  const std::size_t first = lines.size();
  box(bounds);
  for (Line& line : std::span(lines).subspan(first)) line = {pose * line.from, pose * line.to};
}

void DebugLines::arrow(Vec3 from, Vec3 to) {
  const float size = length(to - from);
  if (!(size > 0.01F * scale)) return;
  lines.push_back({from, to});

  const float head = std::min(0.3F * size, 0.15F * scale);
  const Pose tip{to, turn_y_to(to - from)};
  for (const Vec3 barb : {Vec3{0.4F, -1, 0}, Vec3{-0.4F, -1, 0}, Vec3{0, -1, 0.4F}, Vec3{0, -1, -0.4F}})
    lines.push_back({to, tip * (barb * head)});
}

void DebugLines::mark(const Pose& at, float size) {
  for (const Vec3 arm : {Vec3{size, 0, 0}, Vec3{0, size, 0}, Vec3{0, 0, size}}) lines.push_back({at * -arm, at * arm});
}

void DebugLines::contact(Vec3 point, Vec3 normal) {
  lines.push_back({point, point + normal * (0.2F * scale)});
  mark({point, turn_y_to(normal)}, 0.03F * scale);
}

void DebugLines::joint(Vec3 center_a, const Pose& anchor_a, Vec3 center_b, const Pose& anchor_b) {
  lines.push_back({center_a, anchor_a.position});
  lines.push_back({anchor_a.position, anchor_b.position});
  lines.push_back({anchor_b.position, center_b});
  mark(anchor_a, 0.1F * scale);
}

void DebugLines::angle_limit(Vec3 center, Vec3 axis, Vec3 zero, float lower, float upper, float angle) {
  const auto rim = [&](float at, float radius) {
    return center + axis_angle(axis, at) * normalize(zero) * (radius * scale);
  };
  constexpr int segments = 16;
  Vec3 last = center;
  for (int i = 0; i <= segments; ++i) {
    const Vec3 next = rim(std::lerp(lower, upper, static_cast<float>(i) / segments), 0.6F);
    lines.push_back({std::exchange(last, next), next});
  }
  lines.push_back({last, center});
  arrow(center, rim(angle, 0.85F));
}

void DebugLines::slide_limit(Vec3 origin, Vec3 axis, float lower, float upper) {
  lines.push_back({origin + axis * lower, origin + axis * upper});
  for (const float end : {lower, upper}) mark({origin + axis * end, turn_y_to(axis)}, 0.15F * scale);
}

void DebugLines::clear() {
  lines.clear();
  points.clear();
  labels.clear();
  axes.clear();
}

}  // namespace gimbal::link
