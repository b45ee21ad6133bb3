#include "worlds.hpp"

#include <gimbal/physics_link/ode.hpp>

#include <deque>

namespace gimbal::link::fixtures {
namespace {

class InOde final : public World {
public:
  explicit InOde(Vec3 gravity) {
    dInitODE2(0);
    dAllocateODEDataForThread(dAllocateMaskAll);
    world = dWorldCreate();
    space = dSimpleSpaceCreate(nullptr);  // A hash space allocates in every step.
    dWorldSetGravity(world, gravity.x, gravity.y, gravity.z);
    dWorldSetAutoDisableFlag(world, 1);
  }
  ~InOde() override {
    dSpaceDestroy(space);
    dWorldDestroy(world);
    for (dTriMeshDataID data : meshes_) dGeomTriMeshDataDestroy(data);
    for (dHeightfieldDataID data : fields_) dGeomHeightfieldDataDestroy(data);
    dCloseODE();
  }

  Native add(const Shape& shape, float mass, const Pose& pose) override {
    if (mass == 0) {
      dGeomID geom = geom_for(shape[0]);
      if (shape[0].kind == PartKind::plane || shape[0].kind == PartKind::height_field) return geom;
      if (shape[0].kind != PartKind::capsule && shape[0].kind != PartKind::cylinder) {
        dGeomSetPosition(geom, pose.position.x, pose.position.y, pose.position.z);
        dGeomSetQuaternion(geom, wxyz(pose.rotation).data());
        return geom;
      }
      dGeomDestroy(geom);  // These lie along z, so they need a body to be turned on.
    }
    dBodyID body = dBodyCreate(world);
    const Vec3 size = shape[0].size;
    dMass spread;
    if (shape[0].kind == PartKind::sphere)
      dMassSetSphereTotal(&spread, mass, size.x);
    else
      dMassSetBoxTotal(&spread, mass > 0 ? mass : 1, 2 * size.x, 2 * size.y, 2 * size.z);
    dBodySetMass(body, &spread);
    dBodySetPosition(body, pose.position.x, pose.position.y, pose.position.z);
    dBodySetQuaternion(body, wxyz(pose.rotation).data());
    set_shape(body, shape);
    bodies_.push_back(body);
    return body;
  }
  void remove(Native body) override {
    if (std::erase(bodies_, body.as<dxBody>()) == 0) return dGeomDestroy(body.as<dxGeom>());
    set_shape(body, {});
    dBodyDestroy(body.as<dxBody>());
  }
  void set_shape(Native body, const Shape& shape) override {
    while (dGeomID geom = dBodyGetFirstGeom(body.as<dxBody>())) dGeomDestroy(geom);
    for (const Part& part : shape) {
      dGeomID geom = geom_for(part);
      const bool along_z = part.kind == PartKind::capsule || part.kind == PartKind::cylinder;
      dGeomSetBody(geom, body.as<dxBody>());
      dGeomSetOffsetPosition(geom, part.pose.position.x, part.pose.position.y, part.pose.position.z);
      dGeomSetOffsetQuaternion(geom, wxyz(part.pose.rotation * axis_angle({1, 0, 0}, along_z ? 1.5707963F : 0)).data());
    }
  }
  bool hinge(Native body, int kind) override {
    dJointID joint = dJointCreateHinge(world, nullptr);
    dJointAttach(joint, kind == 0 ? body.as<dxBody>() : nullptr, kind == 0 ? nullptr : body.as<dxBody>());
    dJointSetHingeAnchor(joint, 0, 0, 0);
    dJointSetHingeAxis(joint, 0, 0, 1);
    dJointSetHingeParam(joint, dParamLoStop, dReal(-0.3));
    dJointSetHingeParam(joint, dParamHiStop, dReal(0.9));
    return kind < 2;
  }
  void pin(Native body, Vec3 point) override {
    dJointID joint = dJointCreateBall(world, nullptr);
    dJointAttach(joint, body.as<dxBody>(), nullptr);
    dJointSetBallAnchor(joint, point.x, point.y, point.z);
  }
  std::unique_ptr<Link> make_link() override { return ode(world, space); }

  dWorldID world;
  dSpaceID space;

private:
  static std::array<dReal, 4> wxyz(Quat q) { return {q.w, q.x, q.y, q.z}; }

  dGeomID geom_for(const Part& part) {
    const Vec3 size = part.size;
    if (part.kind == PartKind::box) return dCreateBox(space, 2 * size.x, 2 * size.y, 2 * size.z);
    if (part.kind == PartKind::sphere) return dCreateSphere(space, size.x);
    if (part.kind == PartKind::capsule) return dCreateCapsule(space, size.x, 2 * size.y);
    if (part.kind == PartKind::cylinder) return dCreateCylinder(space, size.x, 2 * size.y);
    if (part.kind == PartKind::plane) return dCreatePlane(space, 0, 1, 0, 0);
    const Geometry& geometry = *geometries_.emplace_back(part.geometry);
    if (part.kind == PartKind::hull) return convex_for(geometry);
    if (part.kind == PartKind::triangles) {
      dGeomTriMeshDataBuildSingle(meshes_.emplace_back(dGeomTriMeshDataCreate()), geometry.positions.data(),
                                  sizeof(Vec3), static_cast<int>(geometry.positions.size()), geometry.indices.data(),
                                  static_cast<int>(geometry.indices.size()), 3 * sizeof(std::uint32_t));
      return dCreateTriMesh(space, meshes_.back(), nullptr, nullptr, nullptr);
    }
    std::vector<float> heights;
    heights.reserve(geometry.positions.size());
    for (const Vec3 point : geometry.positions) heights.push_back(point.y);
    dGeomHeightfieldDataBuildSingle(fields_.emplace_back(dGeomHeightfieldDataCreate()), heights.data(), 1, 3, 3, 4, 4,
                                    1, 0, 1, 0);
    return dCreateHeightfield(space, fields_.back(), 0);
  }

  dGeomID convex_for(const Geometry& geometry) {
    auto& points = numbers_.emplace_back();
    auto& planes = numbers_.emplace_back();
    auto& polygons = polygons_.emplace_back();
    for (const Vec3 p : geometry.positions) points.insert(points.end(), {p.x, p.y, p.z});
    for (std::size_t i = 0; i < geometry.indices.size(); i += 3) {
      const auto at = [&](std::size_t k) { return geometry.positions[geometry.indices[i + k]]; };
      const Vec3 n = normalize(cross(at(1) - at(0), at(2) - at(0)));
      planes.insert(planes.end(), {n.x, n.y, n.z, dot(n, at(0))});
      polygons.insert(polygons.end(), {3, geometry.indices[i], geometry.indices[i + 1], geometry.indices[i + 2]});
    }
    return dCreateConvex(space, planes.data(), planes.size() / 4, points.data(), points.size() / 3, polygons.data());
  }

  std::vector<dBodyID> bodies_;
  std::vector<std::shared_ptr<const Geometry>> geometries_;
  std::vector<dTriMeshDataID> meshes_;
  std::vector<dHeightfieldDataID> fields_;
  std::deque<std::vector<dReal>> numbers_;
  std::deque<std::vector<unsigned>> polygons_;
};

[[maybe_unused]] const auto ode_entry =
    engines()["ode"] = [](Vec3 gravity) -> std::unique_ptr<World> { return std::make_unique<InOde>(gravity); };

TEST(Ode, FindsAndCollidesGeomsInNestedSpacesOfEveryKind) {
  InOde engine({0, -10, 0});
  engine.add(plane(), 0, {});
  const dVector3 center{};
  const dVector3 extents{20, 20, 20};
  float x = 0;
  for (dSpaceID inner : {dHashSpaceCreate(engine.space), dQuadTreeSpaceCreate(engine.space, center, extents, 3),
                         dSweepAndPruneSpaceCreate(engine.space, dSAP_AXES_XZY)}) {
    x += 3;
    for (const float y : {0.5F, 1.5F}) {
      dGeomID geom = dBodyGetFirstGeom(engine.add(box(), 1, {{x, y, 0}}).as<dxBody>());
      dSpaceRemove(engine.space, geom);
      dSpaceAdd(inner, geom);
    }
  }
  const auto link = engine.make_link();
  for (int i = 0; i < 60; ++i) link->step(1.F / 60);
  ASSERT_EQ(link->bodies().size(), 7U);
  float heights = 0;
  for (const Pose& pose : link->poses()) heights += pose.position.y;
  EXPECT_NEAR(heights, 6, 0.1);
}

TEST(Ode, UsesTheProgramsStepAndKeepsItsSettings) {
  InOde engine({});
  auto* body = engine.add(box(), 1, {}).as<dxBody>();
  dBodySetMaxAngularSpeed(body, 7);
  dGeomSetCategoryBits(dBodyGetFirstGeom(body), 4);
  std::vector<float> steps;
  const auto link =
      ode(engine.world, engine.space, {.substeps = 2, .step = [&](float seconds) { steps.push_back(seconds); }});
  link->step(1);
  EXPECT_EQ(steps, (std::vector{0.5F, 0.5F}));
  EXPECT_EQ(dBodyGetMaxAngularSpeed(body), 7);
  EXPECT_EQ(dGeomGetCategoryBits(dBodyGetFirstGeom(body)), 4U);
  dGeomDisable(dBodyGetFirstGeom(body));
  link->refresh();
  EXPECT_TRUE(link->bodies().empty());
}

}  // namespace
}  // namespace gimbal::link::fixtures
