#include "props.hpp"

#include <gimbal/physics_link/ode.hpp>

namespace gimbal::demos {
namespace {

/// As is usual with ODE, z is up. The mirror stands the world upright.
class OdeWorld {
public:
  OdeWorld() {
    dInitODE2(0);
    dAllocateODEDataForThread(dAllocateMaskAll);
    world = dWorldCreate();
    space = dSweepAndPruneSpaceCreate(nullptr, dSAP_AXES_XZY);
    dWorldSetGravity(world, 0, 0, -9.81);
    dWorldSetContactSurfaceLayer(world, 0.001);
    dWorldSetQuickStepNumIterations(world, 24);
    dCreatePlane(space, 0, 0, 1, 0);
  }
  OdeWorld(const OdeWorld&) = delete;
  OdeWorld& operator=(const OdeWorld&) = delete;
  ~OdeWorld() {
    dSpaceDestroy(space);
    dWorldDestroy(world);
    dCloseODE();
  }

  dGeomID add_beam(Vec3 size, Vec3 at) const {
    dGeomID geom = dCreateBox(space, size.x, size.y, size.z);
    dGeomSetPosition(geom, at.x, at.y, at.z);
    return geom;
  }
  dBodyID set_free(dGeomID geom, const dMass& mass) const {
    dBodyID body = dBodyCreate(world);
    const dReal* at = dGeomGetPosition(geom);
    dBodySetPosition(body, at[0], at[1], at[2]);
    dBodySetMass(body, &mass);
    dGeomSetBody(geom, body);
    return body;
  }

  dWorldID world;
  dSpaceID space;
};

/// A steel ball on a rod, held out level from a gantry.
void add_wrecker(const OdeWorld& ode, link::Mirror& mirror, const link::Look& look, float height) {
  const Vec3 pivot{-2.6F, 0, height};
  const float reach = 0.68F * height;
  mirror.set_look(ode.add_beam({0.4F, 0.4F, height}, {pivot.x, 3, height / 2}), {.color = slate});
  mirror.set_look(ode.add_beam({0.4F, 3.6F, 0.34F}, pivot + Vec3{0, 1.6F, 0.17F}), {.color = slate});

  dMass mass;
  dMassSetSphereTotal(&mass, 160, 0.8);
  dGeomID sphere = dCreateSphere(ode.space, 0.8);
  dGeomSetPosition(sphere, pivot.x - reach, 0.3, pivot.z - 0.1);
  dBodyID ball = ode.set_free(sphere, mass);
  dGeomID rod = ode.add_beam({reach - 0.3F, 0.07F, 0.07F}, {});
  dGeomSetBody(rod, ball);
  dGeomSetOffsetPosition(rod, reach / 2 - 0.1, 0, 0);
  dJointID hinge = dJointCreateHinge(ode.world, nullptr);
  dJointAttach(hinge, ball, nullptr);
  dJointSetHingeAnchor(hinge, pivot.x, 0.3, pivot.z - 0.1);
  dJointSetHingeAxis(hinge, 0, 1, 0);
  mirror.set_look(ball, look);
}

void ode_stack(sandbox::Stage& stage) {
  const int levels = stage.slider("levels", 16, 2, 30);
  auto& ode = stage.keep<OdeWorld>();
  auto& mirror = stage.link(link::ode(ode.world, ode.space, {.substeps = 3, .friction = 0.55F}));

  for (int level = 0; level < levels; ++level)
    for (const float offset : {-0.84F, 0.F, 0.84F}) {
      const Vec3 size = level % 2 ? Vec3{2.48F, 0.8F, 0.5F} : Vec3{0.8F, 2.48F, 0.5F};
      const Vec3 at{level % 2 ? 0 : offset, level % 2 ? offset : 0, 0.25F + 0.5F * level};
      dMass mass;
      dMassSetBoxTotal(&mass, 8, size.x, size.y, size.z);
      mirror.set_look(ode.set_free(ode.add_beam(size, at), mass), {.color = link::gradient(along(level, levels))});
    }

  const float height = std::max(0.5F * levels, 4.F);
  if (stage.toggle("wrecker", true)) add_wrecker(ode, mirror, steel(stage), height);
  report_height(stage, mirror);
  report_lowest(stage, mirror);
  stage.scene().sun.direction = {0.1F, 0.7F, 0.7F};
  stage.camera().look_at(Vec3{-0.75F, 0.7F, 1.75F} * height, {-0.3F, 0.5F * height, 0});
}

const sandbox::Demo ode_stack_entry{"ode-stack", "A wrecking ball meets a tower of blocks, in ODE with z up", ode_stack,
                                    "Other engines"};

}  // namespace
}  // namespace gimbal::demos
