#include "ode_shapes.hpp"

namespace gimbal::link::ode_shapes {
namespace {

using OwnedGeom = std::unique_ptr<dxGeom, decltype(&dGeomDestroy)>;

Geometry mesh_triangles(dGeomID geom) {
  const Pose to_local = inverse(world_pose(geom));
  Geometry geometry;
  for (int i = 0; i < dGeomTriMeshGetTriangleCount(geom); ++i) {
    dVector3 corners[3];
    dGeomTriMeshGetTriangle(geom, i, &corners[0], &corners[1], &corners[2]);
    for (const dReal* corner : corners) geometry.positions.push_back(to_local * vector_at(corner));
  }
  return geometry;
}

struct Face {
  Vec3 normal;
  float offset;
};

/// The faces that rays towards the middle meet, in the geom's space.
std::vector<Face> probe_faces(dGeomID geom, float size) {
  const Pose to_local = inverse(world_pose(geom));
  const Vec3 middle = world_bounds(geom).center();
  std::vector<Face> faces;
  for (const Vec3 outward : spread_directions(2000)) {
    // ODE requires the geom's origin to be inside it, which the middle of its box need not be.
    for (const Vec3 aim : {middle, world_pose(geom).position}) {
      const std::optional<NativeHit> hit = cast_at(geom, {aim + outward * size, -outward}, 2 * size);
      if (!hit) continue;
      const Vec3 normal = to_local.rotation * hit->normal;
      if (std::ranges::none_of(faces, [&](const Face& face) { return dot(face.normal, normal) > 0.99999F; }))
        faces.push_back({normal, dot(normal, to_local * (aim + outward * (size - hit->distance)))});
    }
  }
  return faces;
}

std::vector<Vec3> clipped(const std::vector<Vec3>& polygon, const Face& by) {
  std::vector<Vec3> inside;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const Vec3 next = polygon[(i + 1) % polygon.size()];
    const float here = dot(by.normal, polygon[i]) - by.offset;
    const float there = dot(by.normal, next) - by.offset;
    if (here <= 0) inside.push_back(polygon[i]);
    if ((here <= 0) != (there <= 0)) inside.push_back(mix(polygon[i], next, here / (here - there)));
  }
  return inside;
}

Geometry convex_corners(dGeomID geom) {
  const float size = 2 * length(world_bounds(geom).size());
  const std::vector<Face> faces = probe_faces(geom, size);
  Geometry hull;
  for (const Face& face : faces) {
    const Pose on{face.normal * face.offset, turn_y_to(face.normal)};
    std::vector<Vec3> polygon{on * Vec3{-size, 0, -size}, on * Vec3{-size, 0, size}, on * Vec3{size, 0, size},
                              on * Vec3{size, 0, -size}};
    for (const Face& other : faces)
      if (&other != &face) polygon = clipped(polygon, other);
    for (const Vec3 corner : polygon)
      if (std::ranges::none_of(hull.positions, [&](Vec3 known) { return length(known - corner) < 1e-4F * size; }))
        hull.positions.push_back(corner);
  }
  return hull;
}

Geometry sampled_heights(dGeomID geom) {
  constexpr std::uint32_t cells = 128;
  constexpr float endless = 1000;  // Stands in for the bounds of a field that wraps, or whose heights have none.
  const OwnedGeom upright(dCreateHeightfield(nullptr, dGeomHeightfieldGetHeightfieldData(geom), 1), dGeomDestroy);
  Bounds box = world_bounds(upright.get());
  for (float* side : {&box.lower.x, &box.lower.y, &box.lower.z, &box.upper.x, &box.upper.y, &box.upper.z})
    if (!std::isfinite(*side)) *side = std::copysign(endless, *side);
  Geometry field;
  for (std::uint32_t row = 0; row <= cells; ++row) {
    for (std::uint32_t column = 0; column <= cells; ++column) {
      const Vec3 share{static_cast<float>(column) / cells, 1, static_cast<float>(row) / cells};
      Vec3 point = box.lower + box.size() * share;
      // A ray that runs exactly along an edge slips between the triangles.
      const Vec3 nudge = box.size() * Vec3{column < cells ? 3e-6F : -3e-6F, 0, row < cells ? 7e-6F : -7e-6F};
      const auto hit = cast_at(upright.get(), {point + nudge + Vec3{0, 1, 0}, {0, -1, 0}}, box.size().y + 2);
      point.y = hit ? point.y + 1 - hit->distance : box.lower.y;
      field.positions.push_back(point);
      const std::uint32_t at = row * (cells + 1) + column;
      if (row < cells && column < cells)
        field.indices.insert(field.indices.end(), {at, at + cells + 1, at + 1, at + 1, at + cells + 1, at + cells + 2});
    }
  }
  return field;
}

std::optional<Part> centred_part(dGeomID geom) {
  dVector4 numbers{};
  const auto along_z = [&](PartKind kind) {
    const Vec3 size = vector_at(numbers);
    return Part{kind, {size.x, size.y / 2, size.x}, {{}, turn_y_to({0, 0, 1})}};
  };
  switch (dGeomGetClass(geom)) {
    case dSphereClass:
      return Part{PartKind::sphere, Vec3{1, 1, 1} * static_cast<float>(dGeomSphereGetRadius(geom))};
    case dBoxClass:
      dGeomBoxGetLengths(geom, numbers);
      return Part{PartKind::box, vector_at(numbers) / 2};
    case dCapsuleClass:
      dGeomCapsuleGetParams(geom, &numbers[0], &numbers[1]);
      return along_z(PartKind::capsule);
    case dCylinderClass:
      dGeomCylinderGetParams(geom, &numbers[0], &numbers[1]);
      return along_z(PartKind::cylinder);
    case dPlaneClass:
      dGeomPlaneGetParams(geom, numbers);
      return Part{.kind = PartKind::plane,
                  .pose = {vector_at(numbers) * static_cast<float>(numbers[3]), turn_y_to(vector_at(numbers))}};
    case dConvexClass:
      return Part{PartKind::hull};
    case dTriMeshClass:
      return Part{PartKind::triangles};
    case dHeightfieldClass:
      return Part{PartKind::height_field};
    default:
      return {};
  }
}

}  // namespace

// dGeomGetPosition aborts on a geom that cannot be placed, and nothing says which those are. These calls take any.
Pose world_pose(dGeomID geom) {
  dVector3 origin;
  dVector3 x;
  dVector3 y;
  dGeomGetRelPointPos(geom, 0, 0, 0, origin);
  dGeomVectorToWorld(geom, 1, 0, 0, x);
  dGeomVectorToWorld(geom, 0, 1, 0, y);
  dMatrix3 basis;
  dQuaternion rotation;
  dRFrom2Axes(basis, x[0], x[1], x[2], y[0], y[1], y[2]);
  dQfromR(rotation, basis);
  return pose_at(origin, rotation);
}

Bounds world_bounds(dGeomID geom) {
  dReal sides[6];
  dGeomGetAABB(geom, sides);
  const Vec3 first = vector_at(sides);
  const Vec3 last = vector_at(sides + 3);
  return {{first.x, first.z, last.y}, {first.y, last.x, last.z}};
}

std::optional<Part> part_of(dGeomID geom) {
  std::optional<Part> part = centred_part(geom);
  if (!part || !dGeomIsOffset(geom)) return part;
  dQuaternion rotation;
  dGeomGetOffsetQuaternion(geom, rotation);
  part->pose = pose_at(dGeomGetOffsetPosition(geom), rotation) * part->pose;
  return part;
}

std::uint64_t geometry_key(dGeomID geom) {
  if (dGeomGetClass(geom) == dTriMeshClass)
    return stamp(Native(dGeomTriMeshGetTriMeshDataID(geom)).value, dGeomTriMeshGetTriangleCount(geom));
  return dGeomGetClass(geom) == dHeightfieldClass ? Native(dGeomHeightfieldGetHeightfieldData(geom)).value : 0;
}

Geometry geometry_of(dGeomID geom) {
  if (dGeomGetClass(geom) == dTriMeshClass) return mesh_triangles(geom);
  return dGeomGetClass(geom) == dConvexClass ? convex_corners(geom) : sampled_heights(geom);
}

std::optional<NativeHit> cast_at(dGeomID geom, const Ray& ray, float reach) {
  const OwnedGeom probe(dCreateRay(nullptr, reach), dGeomDestroy);
  dGeomRaySet(probe.get(), ray.origin.x, ray.origin.y, ray.origin.z, ray.direction.x, ray.direction.y, ray.direction.z);
  dGeomRaySetClosestHit(probe.get(), 1);
  std::array<dContactGeom, 16> contacts;
  const int count =
      dCollide(probe.get(), geom, static_cast<int>(contacts.size()), contacts.data(), sizeof(dContactGeom));
  std::optional<NativeHit> nearest;
  for (const dContactGeom& contact : std::span(contacts).first(count)) {
    const float distance = dot(vector_at(contact.pos) - ray.origin, ray.direction);
    const Vec3 normal = vector_at(contact.normal);
    if (!nearest || distance < nearest->distance)
      nearest = {geom, dot(normal, ray.direction) > 0 ? -normal : normal, distance};
  }
  return nearest;
}

}  // namespace gimbal::link::ode_shapes
