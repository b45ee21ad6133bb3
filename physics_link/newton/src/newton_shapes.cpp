#include "newton_shapes.hpp"

namespace gimbal::link::newton_shapes {
namespace {

bool has_children(const NewtonCollision* collision) {
  const int type = NewtonCollisionGetType(collision);
  return type == SERIALIZE_ID_COMPOUND || type == SERIALIZE_ID_SCENE || type == SERIALIZE_ID_FRACTURED_COMPOUND;
}

/// A scene is a kind of compound, and is walked by the same calls.
template <class Visit> void for_children(NewtonCollision* parent, const Visit& visit) {
  for (void* node = NewtonCompoundCollisionGetFirstNode(parent); node;
       node = NewtonCompoundCollisionGetNextNode(parent, node))
    visit(NewtonCompoundCollisionGetCollisionFromNode(parent, node));
}

Pose offset_of(const NewtonCollision* collision) {
  std::array<dFloat, 16> matrix{};
  NewtonCollisionGetMatrix(collision, matrix.data());
  return pose_from_matrix(matrix.data());
}

Vec3 scale_of(const NewtonCollision* collision) {
  std::array<dFloat, 3> scale{};
  NewtonCollisionGetScale(collision, &scale[0], &scale[1], &scale[2]);
  return vector_at(scale.data());
}

/// With the collision's own offset and scale.
Geometry faces_of(const NewtonCollision* collision) {
  Geometry geometry;
  const auto add_face = [](void* into, int corners, const dFloat* points, int /*face*/) {
    for (std::ptrdiff_t i = 2; i < corners; ++i)
      for (const std::ptrdiff_t corner : {std::ptrdiff_t{0}, i - 1, i})
        static_cast<Geometry*>(into)->positions.push_back(vector_at(points + 3 * corner));
  };
  NewtonCollisionForEachPolygonDo(collision, to_newton({}).data(), add_face, &geometry);
  return geometry;
}

/// Newton's round shapes lie along x. Those that taper, or are scaled unevenly, are not primitives to Gimbal.
std::optional<Part> primitive_of(const NewtonCollision* collision) {
  const Vec3 scale = scale_of(collision);
  if (scale.x != scale.y || scale.x != scale.z) return {};

  NewtonCollisionInfoRecord info{};
  NewtonCollisionGetInfo(collision, &info);
  const Pose offset = offset_of(collision);
  const auto along_x = [&](PartKind kind, dFloat radius, dFloat height) {
    const auto r = static_cast<float>(radius);
    return Part{kind, Vec3{r, static_cast<float>(height) / 2, r} * scale.x, offset * Pose{{}, turn_y_to({1, 0, 0})}};
  };

  const int type = info.m_collisionType;
  if (type == SERIALIZE_ID_BOX)
    return Part{PartKind::box, vector_at(std::array{info.m_box.m_x, info.m_box.m_y, info.m_box.m_z}.data()) * scale / 2,
                offset};
  if (type == SERIALIZE_ID_SPHERE)
    return Part{PartKind::sphere, scale * static_cast<float>(info.m_sphere.m_radio), offset};
  if (type == SERIALIZE_ID_CONE) return along_x(PartKind::cone, info.m_cone.m_radio, info.m_cone.m_height);
  if (type == SERIALIZE_ID_CAPSULE && info.m_capsule.m_radio0 == info.m_capsule.m_radio1)
    return along_x(PartKind::capsule, info.m_capsule.m_radio0, info.m_capsule.m_height);
  if (type == SERIALIZE_ID_CYLINDER && info.m_cylinder.m_radio0 == info.m_cylinder.m_radio1)
    return along_x(PartKind::cylinder, info.m_cylinder.m_radio0, info.m_cylinder.m_height);
  return {};
}

void add_parts(NewtonCollision* collision, const Pose& parent, const Share& share, Shape& parts) {
  if (has_children(collision)) {
    const Pose pose = parent * offset_of(collision);
    return for_children(collision, [&](NewtonCollision* child) { add_parts(child, pose, share, parts); });
  }

  const int type = NewtonCollisionGetType(collision);
  if (type == SERIALIZE_ID_NULL) return;
  std::optional<Part> part = primitive_of(collision);
  if (!part) {
    const PartKind kind = type <= SERIALIZE_ID_CONVEXHULL    ? PartKind::hull
                          : type == SERIALIZE_ID_HEIGHTFIELD ? PartKind::height_field
                                                             : PartKind::triangles;
    part = {.kind = kind, .geometry = share(stamp_of(collision), [=] { return faces_of(collision); })};
  }
  part->pose = parent * part->pose;
  parts.push_back(*std::move(part));
}

}  // namespace

std::uint64_t stamp_of(NewtonCollision* collision) {
  std::uint64_t sum = stamp(Native(NewtonCollisionDataPointer(collision)).value,
                            static_cast<std::uint64_t>(NewtonCollisionGetType(collision)));
  sum = stamp(stamp(sum, offset_of(collision)), scale_of(collision));
  if (has_children(collision))
    for_children(collision, [&](NewtonCollision* child) { sum = stamp(sum, stamp_of(child)); });
  return sum;
}

Shape parts_of(NewtonCollision* collision, const Share& share) {
  Shape parts;
  add_parts(collision, {}, share, parts);
  return parts;
}

}  // namespace gimbal::link::newton_shapes
