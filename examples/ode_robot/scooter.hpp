#pragma once

#include <ode/ode.h>

#include <array>
#include <cmath>
#include <numbers>
#include <span>

/// A mast on two wheels, which falls over unless it drives. This file knows only ODE, where z is up.
class Scooter {
public:
  static constexpr float seconds = 0.02F;

  explicit Scooter(double lean) {
    // ODE's worlds share one scheduler by default, which two threads must not use at once.
    dWorldSetStepThreadingImplementation(world, dThreadingImplementationGetFunctions(scheduler_), scheduler_);
    dWorldSetGravity(world, 0, 0, -9.81);
    dCreatePlane(space, 0, 0, 1, 0);
    dMass mass;
    dMassSetBoxTotal(&mass, 4, 0.08, 0.3, 0.7);
    mast = add(dCreateBox(space, 0.08, 0.3, 0.7), mass, {0.33 * std::sin(lean), 0, 0.15 + 0.33 * std::cos(lean)},
               {0, 1, 0, lean});
    dMassSetCylinderTotal(&mass, 1, 3, 0.15, 0.05);
    for (int i = 0; i < 2; ++i) {
      const double y = i == 0 ? -0.19 : 0.19;
      axles_[i] = dJointCreateHinge(world, nullptr);
      dJointAttach(axles_[i],
                   add(dCreateCylinder(space, 0.15, 0.05), mass, {0, y, 0.15}, {1, 0, 0, std::numbers::pi / 2}), mast);
      dJointSetHingeAnchor(axles_[i], 0, y, 0.15);
      dJointSetHingeAxis(axles_[i], 0, 1, 0);
    }
  }
  Scooter(const Scooter&) = delete;
  Scooter& operator=(const Scooter&) = delete;
  ~Scooter() {
    dJointGroupDestroy(contacts_);
    dSpaceDestroy(space);
    dWorldDestroy(world);
    dThreadingFreeImplementation(scheduler_);
  }

  /// The sine of its lean forwards, how fast that changes, its speed forwards, and how fast it turns.
  void observe(std::span<float> observation) const {
    const auto along = [&](const dReal* in_world, int axis) {
      dVector3 own;
      dBodyVectorFromWorld(mast, in_world[0], in_world[1], in_world[2], own);
      return static_cast<float>(own[axis]);
    };
    const dVector3 down{0, 0, -1};
    observation[0] = along(down, 0);
    observation[1] = along(dBodyGetAngularVel(mast), 1);
    observation[2] = along(dBodyGetLinearVel(mast), 0);
    observation[3] = along(dBodyGetAngularVel(mast), 2);
  }

  void step(std::span<const float> torques) {
    for (int i = 0; i < 2; ++i) dJointAddHingeTorque(axles_[i], torques[i]);
    dSpaceCollide(space, this, [](void* self, dGeomID a, dGeomID b) { static_cast<Scooter*>(self)->touch(a, b); });
    dWorldStep(world,
               seconds);  // dWorldQuickStep draws from one random sequence for all worlds, so it does not repeat.
    dJointGroupEmpty(contacts_);
  }

  dWorldID world = dWorldCreate();
  dSpaceID space = dSimpleSpaceCreate(nullptr);
  dBodyID mast = nullptr;

private:
  dBodyID add(dGeomID geom, const dMass& mass, std::array<double, 3> at, std::array<double, 4> axis_angle) const {
    dBodyID body = dBodyCreate(world);
    dQuaternion turn;
    dQFromAxisAndAngle(turn, axis_angle[0], axis_angle[1], axis_angle[2], axis_angle[3]);
    dBodySetQuaternion(body, turn);
    dBodySetPosition(body, at[0], at[1], at[2]);
    dBodySetMass(body, &mass);
    dGeomSetBody(geom, body);
    return body;
  }

  void touch(dGeomID a, dGeomID b) const {
    std::array<dContact, 2> found{};
    const int count = dCollide(a, b, found.size(), &found[0].geom, sizeof(dContact));
    for (dContact& contact : std::span(found).first(count)) {
      contact.surface = {.mode = dContactApprox1 | dContactSoftCFM, .mu = 1, .soft_cfm = 1e-4};
      dJointAttach(dJointCreateContact(world, contacts_, &contact), dGeomGetBody(a), dGeomGetBody(b));
    }
  }

  dJointGroupID contacts_ = dJointGroupCreate(0);
  dThreadingImplementationID scheduler_ = dThreadingAllocateSelfThreadedImplementation();
  std::array<dJointID, 2> axles_{};
};
