#pragma once

#include <Jolt/Jolt.h>

#include <Jolt/Physics/Body/BodyID.h>
#include <Jolt/Physics/Collision/ObjectLayer.h>
#include <gimbal/physics_link/link.hpp>

namespace JPH {
class JobSystem;
class PhysicsSystem;
class TempAllocator;
}  // namespace JPH

namespace gimbal::link {

/// How a Jolt system is stepped and shown.
struct JoltOptions {
  std::optional<Axis> up;  ///< By default, the axis of the system's gravity.
  int substeps = 1;        ///< Jolt's collision steps.
  /// For thrown balls. By default, the layer of the first dynamic body.
  std::optional<JPH::ObjectLayer> ball_layer;
};

/// Links the bodies that are added to a system, which steps with this memory and on these threads.
std::unique_ptr<Link> jolt(JPH::PhysicsSystem& system, JPH::TempAllocator& memory, JPH::JobSystem& jobs,
                           const JoltOptions& options = {});

/// A body's native name.
inline Native native(JPH::BodyID id) { return Native(std::uint64_t{id.GetIndexAndSequenceNumber()}); }

}  // namespace gimbal::link
