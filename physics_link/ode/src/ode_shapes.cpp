#include "ode_shapes.hpp"

namespace gimbal::link::ode_shapes {
namespace {

using OwnedGeom = std::unique_ptr<dxGeom, decltype(&dGeomDestroy)>;

std::optional<NativeHit> collide_ray(dGeomID geom, const Ray& ray, float reach) {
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

/// In the world. The contacts with a plane through a convex geom are its corners below that plane.
std::vector<Vec3> convex_corners(dGeomID geom) {
  constexpr int most_on_a_side = 4096;
  const Vec3 middle = world_bounds(geom).center();
  std::vector<dContactGeom> contacts(most_on_a_side);
  std::vector<Vec3> corners;
  for (const float side : {1.F, -1.F}) {
    const OwnedGeom plane(dCreatePlane(nullptr, 0, side, 0, side * middle.y), dGeomDestroy);
    const int count = dCollide(geom, plane.get(), most_on_a_side, contacts.data(), sizeof(dContactGeom));
    for (const dContactGeom& contact : std::span(contacts).first(count))
      if (side > 0 || contact.depth > 0) corners.push_back(vector_at(contact.pos));
  }
  return corners;
}

bool passes_near(const Ray& ray, const Bounds& box) {
  return length(cross(box.center() - ray.origin, ray.direction)) <= length(box.size()) / 2;
}

// ODE 0.16 misplaces a ray's hit on a convex geom. The ray enters at the nearest of all triangles of its corners.
std::optional<NativeHit> cast_at_convex(dGeomID geom, const Ray& ray, float reach) {
  if (!passes_near(ray, world_bounds(geom))) return {};
  std::vector<Vec3> p = convex_corners(geom);
  for (Vec3& corner : p) corner -= ray.origin;
  const auto left_of = [&](std::size_t a, std::size_t b) { return dot(cross(p[a], p[b] - p[a]), ray.direction) > 0; };
  std::optional<NativeHit> nearest;
  for (std::size_t a = 0; a < p.size(); ++a)
    for (std::size_t b = 0; b < a; ++b) {
      const bool left = left_of(a, b);
      for (std::size_t c = 0; c < b; ++c) {
        if (left != left_of(b, c) || left == left_of(a, c)) continue;
        const Vec3 normal = cross(p[b] - p[a], p[c] - p[a]) * (left ? -1.F : 1.F);
        const float distance = dot(normal, p[a]) / dot(normal, ray.direction);
        if (distance >= 0 && distance < (nearest ? nearest->distance : reach)) nearest = {geom, normal, distance};
      }
    }
  return nearest;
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
  if (dGeomGetClass(geom) == dHeightfieldClass) return sampled_heights(geom);
  Geometry hull{convex_corners(geom)};
  const Pose to_local = inverse(world_pose(geom));
  for (Vec3& corner : hull.positions) corner = to_local * corner;
  return hull;
}

std::optional<NativeHit> cast_at(dGeomID geom, const Ray& ray, float reach) {
  return dGeomGetClass(geom) == dConvexClass ? cast_at_convex(geom, ray, reach) : collide_ray(geom, ray, reach);
}

}  // namespace gimbal::link::ode_shapes
