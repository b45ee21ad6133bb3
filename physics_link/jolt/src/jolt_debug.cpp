#include "jolt_debug.hpp"

#include <Jolt/Physics/Collision/CollideShape.h>
#include <Jolt/Physics/Constraints/HingeConstraint.h>
#include <Jolt/Physics/Constraints/SliderConstraint.h>
#include <Jolt/Physics/PhysicsSystem.h>

namespace gimbal::link::jolt_debug {

// A system has one contact listener, which is the program's, so the contacts are found again with a query.
void list_contacts(const JPH::PhysicsSystem& system, const JPH::Body& body, std::vector<ContactPoint>& out) {
  struct Others : JPH::BodyFilter {
    explicit Others(const JPH::Body& of) : body(of) {}
    bool ShouldCollideLocked(const JPH::Body& other) const override {
      return !other.IsSensor() && (!other.IsDynamic() || other.GetID() < body.GetID()) &&
             body.GetCollisionGroup().CanCollide(other.GetCollisionGroup());
    }
    const JPH::Body& body;
  };
  struct Contacts : JPH::CollideShapeCollector {
    Contacts(Native of, std::vector<ContactPoint>& into) : first(of), out(into) {}
    void AddHit(const JPH::CollideShapeResult& hit) override {
      out.push_back({first, native(hit.mBodyID2), from_jolt(hit.mContactPointOn2),
                     -normalize(from_jolt(hit.mPenetrationAxis)), hit.mPenetrationDepth});
    }
    Native first;
    std::vector<ContactPoint>& out;
  } contacts(native(body.GetID()), out);

  JPH::CollideShapeSettings settings;
  settings.mMaxSeparationDistance = system.GetPhysicsSettings().mSpeculativeContactDistance;
  system.GetNarrowPhaseQuery().CollideShape(body.GetShape(), {1, 1, 1}, body.GetCenterOfMassTransform(), settings,
                                            JPH::RVec3::sZero(), contacts,
                                            system.GetDefaultBroadPhaseLayerFilter(body.GetObjectLayer()),
                                            system.GetDefaultLayerFilter(body.GetObjectLayer()), Others(body));
}

void draw_joints(const JPH::PhysicsSystem& system, DebugLines& out) {
  const auto end = [](const JPH::Body& body, JPH::Mat44Arg frame) {
    const Pose anchor{from_jolt(body.GetCenterOfMassTransform() * frame.GetTranslation()),
                      from_jolt(body.GetRotation())};
    return std::pair{body.IsStatic() ? anchor.position : from_jolt(body.GetCenterOfMassPosition()), anchor};
  };
  for (const JPH::Ref<JPH::Constraint>& constraint : system.GetConstraints()) {
    if (constraint->GetType() != JPH::EConstraintType::TwoBodyConstraint || !constraint->GetEnabled()) continue;
    const auto& joint = static_cast<const JPH::TwoBodyConstraint&>(*constraint);
    const auto a = end(*joint.GetBody1(), joint.GetConstraintToBody1Matrix());
    const auto b = end(*joint.GetBody2(), joint.GetConstraintToBody2Matrix());
    out.joint(a.first, a.second, b.first, b.second);
  }
}

void draw_limits(const JPH::PhysicsSystem& system, DebugLines& out) {
  for (const JPH::Ref<JPH::Constraint>& constraint : system.GetConstraints()) {
    if (constraint->GetType() != JPH::EConstraintType::TwoBodyConstraint || !constraint->GetEnabled()) continue;
    const auto& joint = static_cast<const JPH::TwoBodyConstraint&>(*constraint);
    const JPH::RMat44 frame = joint.GetBody1()->GetCenterOfMassTransform() * joint.GetConstraintToBody1Matrix();
    const Vec3 origin = from_jolt(frame.GetTranslation()), axis = from_jolt(frame.GetAxisX());

    if (joint.GetSubType() == JPH::EConstraintSubType::Hinge) {
      const auto& hinge = static_cast<const JPH::HingeConstraint&>(joint);
      if (hinge.HasLimits())
        out.angle_limit(origin, axis, from_jolt(frame.GetAxisY()), hinge.GetLimitsMin(), hinge.GetLimitsMax(),
                        hinge.GetCurrentAngle());
    } else if (joint.GetSubType() == JPH::EConstraintSubType::Slider) {
      const auto& slider = static_cast<const JPH::SliderConstraint&>(joint);
      if (slider.HasLimits()) out.slide_limit(origin, axis, slider.GetLimitsMin(), slider.GetLimitsMax());
    }
  }
}

}  // namespace gimbal::link::jolt_debug
