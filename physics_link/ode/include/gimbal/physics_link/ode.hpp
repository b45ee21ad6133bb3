#pragma once

#include <ode/ode.h>
#include <gimbal/physics_link/link.hpp>

namespace gimbal::link {

/// How an ODE world is stepped and shown.
struct OdeOptions {
  std::optional<Axis> up;  ///< By default, the axis of the world's gravity.
  int substeps = 1;        ///< The engine's steps in each of the link's.
  /// Your own collision and step. By default the link joins all touching bodies with contacts and calls
  /// dWorldQuickStep.
  std::function<void(float seconds)> step;
  float friction = 0.8F;  ///< Of the default step's contacts.
  /// A height field's triangles in its own space, or null to let the link sample it with rays: ODE does not give the
  /// heights back.
  std::function<std::shared_ptr<const Geometry>(dGeomID)> height_field;
};

/// Links the enabled geoms of a space and of the spaces in it. Geoms on one dBodyID are one body, whose native name is
/// that id. A geom with no body is a fixed body, named by its dGeomID. To tell a new object from an old one at the same
/// address, the link keeps a serial number in two settings while they have their defaults, with no effect on the
/// simulation: a body's maximum angular speed, and the upper half of a geom's category bits.
std::unique_ptr<Link> ode(dWorldID world, dSpaceID space, OdeOptions options = {});

}  // namespace gimbal::link
