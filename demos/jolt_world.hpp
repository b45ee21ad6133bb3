#pragma once

#include <gimbal/physics_link/jolt.hpp>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>

namespace gimbal::demos {

/// Jolt's global set-up, done once however many worlds there are.
struct JoltRuntime {
  JoltRuntime() {
    if (JPH::Factory::sInstance) return;
    JPH::RegisterDefaultAllocator();
    JPH::Factory::sInstance = new JPH::Factory;
    JPH::RegisterTypes();
  }
};

/// A Jolt system with one layer, in which all things collide.
class JoltWorld : JoltRuntime {
  struct OneLayer : JPH::BroadPhaseLayerInterface {
    JPH::uint GetNumBroadPhaseLayers() const override { return 1; }
    JPH::BroadPhaseLayer GetBroadPhaseLayer(JPH::ObjectLayer /*layer*/) const override {
      return JPH::BroadPhaseLayer(0);
    }
#if defined(JPH_EXTERNAL_PROFILE) || defined(JPH_PROFILE_ENABLED)
    const char* GetBroadPhaseLayerName(JPH::BroadPhaseLayer /*layer*/) const override { return "all"; }
#endif
  } layers_;
  JPH::ObjectVsBroadPhaseLayerFilter any_layer_;
  JPH::ObjectLayerPairFilter any_pair_;

public:
  /// -1 threads takes all the cores.
  explicit JoltWorld(JPH::uint bodies, int threads = -1)
      : jobs(JPH::cMaxPhysicsJobs, JPH::cMaxPhysicsBarriers, threads) {
    system.Init(bodies, 0, 32 * bodies, 16 * bodies, layers_, any_layer_, any_pair_);
  }

  /// A mass of 0 makes it fixed.
  JPH::BodyID add(const JPH::Shape* shape, float mass, const Pose& pose) {
    const auto [x, y, z, w] = pose.rotation;
    JPH::BodyCreationSettings body(shape, JPH::RVec3(pose.position.x, pose.position.y, pose.position.z),
                                   JPH::Quat(x, y, z, w),
                                   mass > 0 ? JPH::EMotionType::Dynamic : JPH::EMotionType::Static, 0);
    body.mOverrideMassProperties = JPH::EOverrideMassProperties::CalculateInertia;
    body.mMassPropertiesOverride.mMass = mass;
    body.mFriction = 0.6F;
    body.mLinearDamping = 0;
    body.mAngularDamping = 0;
    return system.GetBodyInterface().CreateAndAddBody(body, JPH::EActivation::Activate);
  }

  JPH::TempAllocatorImplWithMallocFallback memory{16 << 20};
  JPH::JobSystemThreadPool jobs;
  JPH::PhysicsSystem system;
};

}  // namespace gimbal::demos
