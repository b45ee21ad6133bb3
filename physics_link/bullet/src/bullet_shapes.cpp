#include "bullet_shapes.hpp"

#include <BulletCollision/CollisionShapes/btHeightfieldTerrainShape.h>
#include <BulletSoftBody/btSoftBody.h>
#include <btBulletCollisionCommon.h>

#include <map>

namespace gimbal::link::bullet_shapes {
namespace {

template <class T> const T& as(const btCollisionShape& shape) { return static_cast<const T&>(shape); }

float narrow(btScalar value) { return static_cast<float>(value); }
Quat turn_y_to_axis(int axis) { return turn_y_to({axis == 0 ? 1.F : 0, axis == 1 ? 1.F : 0, axis == 2 ? 1.F : 0}); }

Part round_part(PartKind kind, btScalar radius, btScalar half_height, int axis) {
  return {kind, {narrow(radius), narrow(half_height), narrow(radius)}, {{}, turn_y_to_axis(axis)}};
}

/// Bullet wraps a hull in its margin. Stretching it as much lets it rest on what it rests on.
Part hull_part(std::vector<Vec3> points, Vec3 scale, float margin, const Share& share) {
  std::uint64_t key = points.size();
  Bounds bounds;
  for (const Vec3 point : points) {
    key = stamp(key, point);
    bounds.add(point * scale);
  }

  const auto grown = [&](float side) { return side > 0 ? 1 + 2 * margin / side : 1; };
  const Vec3 growth{grown(bounds.size().x), grown(bounds.size().y), grown(bounds.size().z)};
  return {PartKind::hull, scale * growth, {bounds.center() - bounds.center() * growth}, share(key, [&] {
            return Geometry{std::move(points)};
          })};
}

Part other_convex_part(const btConvexShape& shape, const Share& share) {
  std::vector<Vec3> points;
  // One that lists no vertices is sampled like a smooth one.
  if (shape.isPolyhedral() && as<btPolyhedralConvexShape>(shape).getNumVertices() > 0) {
    const auto& polyhedron = as<btPolyhedralConvexShape>(shape);
    for (int i = 0; i < polyhedron.getNumVertices(); ++i) {
      btVector3 vertex;
      polyhedron.getVertex(i, vertex);
      points.push_back(from_bullet(vertex));
    }
    return hull_part(std::move(points), {1, 1, 1}, narrow(shape.getMargin()), share);
  }

  for (const Vec3 direction : spread_directions(600))
    points.push_back(from_bullet(shape.localGetSupportingVertex(to_bullet(direction))));
  return hull_part(std::move(points), {1, 1, 1}, 0, share);
}

Geometry triangles_of(const btConcaveShape& shape) {
  struct Collector : btTriangleCallback {
    void processTriangle(btVector3* corners, int /*part*/, int /*index*/) override {
      for (int i = 0; i < 3; ++i) geometry.positions.push_back(from_bullet(corners[i]));
    }
    Geometry geometry;
  } collector;
  btVector3 lower;
  btVector3 upper;
  shape.getAabb(btTransform::getIdentity(), lower, upper);

  const btVector3 slack = (upper - lower) * btScalar(0.01) + btVector3(1, 1, 1);
  shape.processAllTriangles(&collector, lower - slack, upper + slack);
  return std::move(collector.geometry);
}

/// As scaled, and each once.
std::vector<Vec3> corners_of(const btStridingMeshInterface& mesh) {
  struct Collector : btInternalTriangleIndexCallback {
    void internalProcessTriangleIndex(btVector3* corners, int /*part*/, int /*index*/) override {
      for (int i = 0; i < 3; ++i) points.push_back(from_bullet(corners[i]));
    }
    std::vector<Vec3> points;
  } collector;
  const btVector3 everywhere(BT_LARGE_FLOAT, BT_LARGE_FLOAT, BT_LARGE_FLOAT);
  mesh.InternalProcessAllTriangles(&collector, -everywhere, everywhere);

  std::vector<Vec3>& points = collector.points;
  std::ranges::sort(points, {}, [](Vec3 p) { return std::tuple(p.x, p.y, p.z); });
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return std::move(points);
}

Part height_field_part(const btHeightfieldTerrainShape& shape, const Share& share) {
  const Quat turn = turn_y_to_axis(shape.getUpAxis());
  const auto make = [&] {
    Geometry field = triangles_of(shape);
    std::vector<Vec3>& p = field.positions;
    for (Vec3& point : p) point = inverse(turn) * point;
    for (std::size_t i = 0; i < p.size(); i += 3)
      if (cross(p[i + 1] - p[i], p[i + 2] - p[i]).y < 0) std::swap(p[i + 1], p[i + 2]);
    return field;
  };
  return {.kind = PartKind::height_field, .pose = {{}, turn}, .geometry = share(stamp_of(shape), make)};
}

std::optional<Part> leaf_part(const btCollisionShape& shape, const Share& share) {
  switch (shape.getShapeType()) {
    case BOX_SHAPE_PROXYTYPE:
      return Part{PartKind::box, from_bullet(as<btBoxShape>(shape).getHalfExtentsWithMargin())};
    case SPHERE_SHAPE_PROXYTYPE:
      return round_part(PartKind::sphere, as<btSphereShape>(shape).getRadius(), as<btSphereShape>(shape).getRadius(),
                        1);
    case CAPSULE_SHAPE_PROXYTYPE: {
      const auto& capsule = as<btCapsuleShape>(shape);
      return round_part(PartKind::capsule, capsule.getRadius(), capsule.getHalfHeight(), capsule.getUpAxis());
    }
    case CYLINDER_SHAPE_PROXYTYPE: {
      const auto& cylinder = as<btCylinderShape>(shape);
      const int axis = cylinder.getUpAxis();
      return round_part(PartKind::cylinder, cylinder.getRadius(), cylinder.getHalfExtentsWithMargin()[axis], axis);
    }
    case CONE_SHAPE_PROXYTYPE: {
      const auto& cone = as<btConeShape>(shape);
      const btScalar margin = cone.getMargin();
      return round_part(PartKind::cone, cone.getRadius() + margin, cone.getHeight() / 2 + margin,
                        cone.getConeUpIndex());
    }
    case STATIC_PLANE_PROXYTYPE: {
      const auto& plane = as<btStaticPlaneShape>(shape);
      const Vec3 normal = from_bullet(plane.getPlaneNormal());
      return Part{.kind = PartKind::plane, .pose = {normal * narrow(plane.getPlaneConstant()), turn_y_to(normal)}};
    }
    case CONVEX_HULL_SHAPE_PROXYTYPE: {
      const auto& hull = as<btConvexHullShape>(shape);
      std::vector<Vec3> points(hull.getNumPoints());
      for (std::size_t i = 0; i < points.size(); ++i) points[i] = from_bullet(hull.getUnscaledPoints()[i]);
      return hull_part(std::move(points), from_bullet(hull.getLocalScaling()), narrow(hull.getMargin()), share);
    }
    case CONVEX_TRIANGLEMESH_SHAPE_PROXYTYPE:
      return hull_part(corners_of(*as<btConvexTriangleMeshShape>(shape).getMeshInterface()), {1, 1, 1},
                       narrow(shape.getMargin()), share);
    case UNIFORM_SCALING_SHAPE_PROXYTYPE: {
      const auto& scaled = as<btUniformScalingShape>(shape);
      std::optional<Part> part = leaf_part(*scaled.getChildShape(), share);
      part->size = part->size * narrow(scaled.getUniformScalingFactor());
      part->pose.position = part->pose.position * narrow(scaled.getUniformScalingFactor());
      return part;
    }
    case SCALED_TRIANGLE_MESH_SHAPE_PROXYTYPE: {
      std::optional<Part> part = leaf_part(*as<btScaledBvhTriangleMeshShape>(shape).getChildShape(), share);
      part->size = from_bullet(shape.getLocalScaling());
      return part;
    }
    case TERRAIN_SHAPE_PROXYTYPE:
      return height_field_part(as<btHeightfieldTerrainShape>(shape), share);
    case EMPTY_SHAPE_PROXYTYPE:
      return {};
    default:
      if (shape.isConvex()) return other_convex_part(as<btConvexShape>(shape), share);
      if (!shape.isConcave()) return {};
      return Part{.kind = PartKind::triangles,
                  .geometry = share(stamp_of(shape), [&] { return triangles_of(as<btConcaveShape>(shape)); })};
  }
}

void add_parts(const btCollisionShape& shape, const Pose& pose, const Share& share, Shape& parts) {
  if (shape.isCompound()) {
    const auto& compound = as<btCompoundShape>(shape);
    for (int i = 0; i < compound.getNumChildShapes(); ++i)
      add_parts(*compound.getChildShape(i), pose * from_bullet(compound.getChildTransform(i)), share, parts);
  } else if (std::optional<Part> part = leaf_part(shape, share)) {
    part->pose = pose * part->pose;
    part->material = static_cast<std::uint32_t>(std::max(shape.getUserIndex(), 0));
    parts.push_back(std::move(*part));
  }
}

/// The faces that belong to one tetrahedron only, facing away from it.
void add_skin(const btSoftBody& body, Geometry& geometry) {
  using Face = std::array<std::uint32_t, 3>;
  std::map<Face, Face> outer;
  for (int t = 0; t < body.m_tetras.size(); ++t) {
    const auto node = [&](int i) { return static_cast<std::uint32_t>(body.m_tetras[t].m_n[i % 4] - &body.m_nodes[0]); };
    const auto at = [&](int i) { return geometry.positions[node(i)]; };
    for (int i = 0; i < 4; ++i) {
      Face face{node(i), node(i + 1), node(i + 2)};
      if (dot(cross(at(i + 1) - at(i), at(i + 2) - at(i)), at(i + 3) - at(i)) > 0) std::swap(face[1], face[2]);
      Face key = face;
      std::ranges::sort(key);
      if (!outer.erase(key)) outer[key] = face;
    }
  }
  for (const auto& [key, face] : outer) geometry.indices.insert(geometry.indices.end(), face.begin(), face.end());
}

}  // namespace

std::uint64_t stamp_of(const btCollisionShape& shape) {
  std::uint64_t sum = stamp(Native(&shape).value, shape.getShapeType());
  sum = stamp(sum, std::uint64_t(shape.getUserIndex()) << 32 ^ std::uint32_t(shape.getUserIndex2()));
  switch (shape.getShapeType()) {
    case BOX_SHAPE_PROXYTYPE:
    case CAPSULE_SHAPE_PROXYTYPE:
    case CYLINDER_SHAPE_PROXYTYPE:
      return stamp(sum, from_bullet(as<btConvexInternalShape>(shape).getImplicitShapeDimensions()));
    case SPHERE_SHAPE_PROXYTYPE:
      return stamp(sum, Vec3{narrow(as<btSphereShape>(shape).getRadius())});
    case CONVEX_HULL_SHAPE_PROXYTYPE: {
      const auto& hull = as<btConvexHullShape>(shape);
      sum = stamp(sum, hull.getNumPoints());
      if (hull.getNumPoints() > 0) sum = stamp(sum, from_bullet(hull.getScaledPoint(hull.getNumPoints() - 1)));
      break;
    }
    case STATIC_PLANE_PROXYTYPE: {
      const auto& plane = as<btStaticPlaneShape>(shape);
      return stamp(stamp(sum, from_bullet(plane.getPlaneNormal())), Vec3{narrow(plane.getPlaneConstant())});
    }
    case COMPOUND_SHAPE_PROXYTYPE: {
      const auto& compound = as<btCompoundShape>(shape);
      for (int i = 0; i < compound.getNumChildShapes(); ++i)
        sum = stamp(stamp(sum, from_bullet(compound.getChildTransform(i))), stamp_of(*compound.getChildShape(i)));
      return sum;
    }
    default:
      break;
  }

  btVector3 lower;
  btVector3 upper;
  shape.getAabb(btTransform::getIdentity(), lower, upper);
  return stamp(stamp(sum, from_bullet(lower)), from_bullet(upper));
}

std::uint64_t stamp_of(const btSoftBody& body) {
  return stamp(stamp(stamp(body.m_nodes.size(), body.m_links.size()), body.m_faces.size()), body.m_tetras.size());
}

Shape parts_of(const btCollisionShape& shape, const Share& share) {
  Shape parts;
  add_parts(shape, {}, share, parts);
  return parts;
}

Shape parts_of(const btSoftBody& body) {
  Geometry geometry;
  const auto add_corners = [&](const auto& elements) {
    for (int i = 0; i < elements.size(); ++i)
      for (const btSoftBody::Node* node : elements[i].m_n)
        geometry.indices.push_back(static_cast<std::uint32_t>(node - &body.m_nodes[0]));
  };
  for (int i = 0; i < body.m_nodes.size(); ++i) geometry.positions.push_back(from_bullet(body.m_nodes[i].m_x));
  add_corners(body.m_faces);
  if (geometry.indices.empty()) add_skin(body, geometry);

  const bool rope = geometry.indices.empty();
  if (rope) add_corners(body.m_links);
  if (geometry.indices.empty()) return {};
  return {{.kind = rope ? PartKind::lines : PartKind::triangles,
           .geometry = std::make_shared<const Geometry>(std::move(geometry))}};
}

}  // namespace gimbal::link::bullet_shapes
