#include "bullet_debug.hpp"

#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>
#include <btBulletDynamicsCommon.h>

#include <numbers>

namespace gimbal::link::bullet_debug {
namespace {

constexpr std::array<Vec3, 3> unit_axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

/// A joint's frame on each of its two bodies.
std::pair<btTransform, btTransform> frames_of(const btTypedConstraint& joint) {
  const auto offsets = [](const auto& typed) { return std::pair{typed.getFrameOffsetA(), typed.getFrameOffsetB()}; };
  const auto frames = [](const auto& typed) { return std::pair{typed.getAFrame(), typed.getBFrame()}; };
  const auto at = [](const btVector3& point) { return btTransform(btQuaternion::getIdentity(), point); };
  switch (joint.getConstraintType()) {
    case POINT2POINT_CONSTRAINT_TYPE: {
      const auto& ball = static_cast<const btPoint2PointConstraint&>(joint);
      return {at(ball.getPivotInA()), at(ball.getPivotInB())};
    }
    case HINGE_CONSTRAINT_TYPE:
      return frames(static_cast<const btHingeConstraint&>(joint));
    case CONETWIST_CONSTRAINT_TYPE:
      return frames(static_cast<const btConeTwistConstraint&>(joint));
    case SLIDER_CONSTRAINT_TYPE:
      return offsets(static_cast<const btSliderConstraint&>(joint));
    case D6_CONSTRAINT_TYPE:
    case D6_SPRING_CONSTRAINT_TYPE:
      return offsets(static_cast<const btGeneric6DofConstraint&>(joint));
    case D6_SPRING_2_CONSTRAINT_TYPE:
    case FIXED_CONSTRAINT_TYPE:
      return offsets(static_cast<const btGeneric6DofSpring2Constraint&>(joint));
    default:
      return {btTransform::getIdentity(), btTransform::getIdentity()};
  }
}

/// A joint's two frames, in the world. A range whose lower end is above its upper is free, and one of no width locked.
struct JointEnds {
  /// The second frame may turn about an axis of the first.
  void turn(int axis, btScalar lower, btScalar upper) const {
    if (lower >= upper) return;
    const Vec3 about = first.rotation * unit_axes[axis], zero = first.rotation * unit_axes[(axis + 1) % 3];
    const Vec3 needle = second.rotation * unit_axes[(axis + 1) % 3];
    const float angle = std::atan2(dot(cross(zero, needle), about), dot(zero, needle));
    out.angle_limit(first.position, about, zero, static_cast<float>(lower), static_cast<float>(upper), angle);
  }
  void slide(int axis, btScalar lower, btScalar upper) const {
    if (lower < upper)
      out.slide_limit(first.position, first.rotation * unit_axes[axis], static_cast<float>(lower),
                      static_cast<float>(upper));
  }

  Pose first;
  Pose second;
  DebugLines& out;
};

void draw_swing_cone(const btConeTwistConstraint& joint, const JointEnds& ends) {
  if (std::max(joint.getSwingSpan1(), joint.getSwingSpan2()) > std::numbers::pi) return;
  constexpr int segments = 24;
  const auto rim = [&](int i) {
    return ends.first * from_bullet(joint.GetPointForAngle(2 * SIMD_PI * static_cast<btScalar>(i) / segments,
                                                           0.6F * ends.out.scale));
  };
  for (int i = 0; i < segments; ++i) {
    ends.out.lines.push_back({rim(i), rim(i + 1)});
    if (i % 6 == 0) ends.out.lines.push_back({ends.first.position, rim(i)});
  }
  ends.out.arrow(ends.first.position, ends.first.position + ends.second.rotation * Vec3{0.85F * ends.out.scale, 0, 0});
}

/// Bullet counts these angles from the second frame to the first.
template <class Joint> void draw_six_limits(Joint& joint, const JointEnds& ends) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto& linear = *joint.getTranslationalLimitMotor();
    const auto& angular = *joint.getRotationalLimitMotor(axis);
    ends.slide(axis, linear.m_lowerLimit[axis], linear.m_upperLimit[axis]);
    ends.turn(axis, -angular.m_hiLimit, -angular.m_loLimit);
  }
}

void draw_limits_of(btTypedConstraint& joint, const JointEnds& ends) {
  switch (joint.getConstraintType()) {
    case HINGE_CONSTRAINT_TYPE: {
      const auto& hinge = static_cast<btHingeConstraint&>(joint);
      if (!hinge.hasLimit()) return;
      if (hinge.getUseReferenceFrameA()) return ends.turn(2, hinge.getLowerLimit(), hinge.getUpperLimit());
      return ends.turn(2, -hinge.getUpperLimit(), -hinge.getLowerLimit());
    }
    case CONETWIST_CONSTRAINT_TYPE:
      return draw_swing_cone(static_cast<btConeTwistConstraint&>(joint), ends);
    case SLIDER_CONSTRAINT_TYPE: {
      auto& slider = static_cast<btSliderConstraint&>(joint);
      ends.slide(0, slider.getLowerLinLimit(), slider.getUpperLinLimit());
      return ends.turn(0, slider.getLowerAngLimit(), slider.getUpperAngLimit());
    }
    case D6_CONSTRAINT_TYPE:
    case D6_SPRING_CONSTRAINT_TYPE:
      return draw_six_limits(static_cast<btGeneric6DofConstraint&>(joint), ends);
    case D6_SPRING_2_CONSTRAINT_TYPE:
      return draw_six_limits(static_cast<btGeneric6DofSpring2Constraint&>(joint), ends);
    default:
      return;
  }
}

}  // namespace

void list_contacts(const btDynamicsWorld& world, float step_seconds, std::vector<ContactPoint>& out) {
  auto& dispatcher = const_cast<btDispatcher&>(*world.getDispatcher());  // It has no constant way to list them.
  for (int i = 0; i < dispatcher.getNumManifolds(); ++i) {
    const btPersistentManifold& pair = *dispatcher.getManifoldByIndexInternal(i);
    if (!pair.getBody0()->hasContactResponse() || !pair.getBody1()->hasContactResponse()) continue;
    for (int k = 0; k < pair.getNumContacts(); ++k) {
      const btManifoldPoint& at = pair.getContactPoint(k);
      const btVector3 impulse = at.m_normalWorldOnB * at.m_appliedImpulse +
                                at.m_lateralFrictionDir1 * at.m_appliedImpulseLateral1 +
                                at.m_lateralFrictionDir2 * at.m_appliedImpulseLateral2;
      const Vec3 force = from_bullet(impulse) / step_seconds;
      out.push_back({pair.getBody0(), pair.getBody1(), from_bullet(at.m_positionWorldOnB),
                     from_bullet(at.m_normalWorldOnB), static_cast<float>(-at.getDistance()),
                     is_finite(force) ? force : Vec3{}});
    }
  }
}

void draw_joints(const btDynamicsWorld& world, DebugLines& out) {
  for (int i = 0; i < world.getNumConstraints(); ++i) {
    const btTypedConstraint& joint = *world.getConstraint(i);
    if (!joint.isEnabled()) continue;
    const auto [frame_a, frame_b] = frames_of(joint);
    const auto end = [](const btRigidBody& body, const btTransform& frame) {
      const Pose anchor = from_bullet(body.getWorldTransform() * frame);
      return std::pair{body.isStaticObject() ? anchor.position : from_bullet(body.getCenterOfMassPosition()), anchor};
    };
    const auto a = end(joint.getRigidBodyA(), frame_a);
    const auto b = end(joint.getRigidBodyB(), frame_b);
    out.joint(a.first, a.second, b.first, b.second);
  }

  for (int i = 0; i < world.getNumCollisionObjects(); ++i) {
    const auto* part = btMultiBodyLinkCollider::upcast(world.getCollisionObjectArray()[i]);
    if (!part || part->m_link < 0) continue;
    const btMultiBody& tree = *part->m_multiBody;
    const Pose child = from_bullet(part->getWorldTransform());
    const Pose pivot = child * Pose{-from_bullet(tree.getLink(part->m_link).m_dVector)};
    out.joint(child.position, pivot, from_bullet(tree.localPosToWorld(tree.getParent(part->m_link), {0, 0, 0})), pivot);
  }
}

void draw_limits(const btDynamicsWorld& world, DebugLines& out) {
  for (int i = 0; i < world.getNumConstraints(); ++i) {
    auto& joint = const_cast<btTypedConstraint&>(*world.getConstraint(i));  // Not all of its getters are constant.
    if (!joint.isEnabled()) continue;
    const auto [frame_a, frame_b] = frames_of(joint);
    draw_limits_of(joint, {from_bullet(joint.getRigidBodyA().getWorldTransform() * frame_a),
                           from_bullet(joint.getRigidBodyB().getWorldTransform() * frame_b), out});
  }
}

}  // namespace gimbal::link::bullet_debug
