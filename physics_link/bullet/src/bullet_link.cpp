#include "bullet_shapes.hpp"

#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>
#include <BulletSoftBody/btSoftBody.h>
#include <btBulletDynamicsCommon.h>

#include <atomic>

namespace gimbal::link {
namespace {

// Unlike btMatrix3x3::getRotation this only selects and never branches, so a loop over it is vectorised.
inline Quat rotation_of(Vec3 a, Vec3 b, Vec3 c) {
  // The quaternion times one of its own components, which is chosen to be at least a half.
  const float sign = std::copysign(1.F, c.z);
  const float lean = b.y + sign * a.x;
  const float big = 1 + std::abs(c.z) + std::abs(lean);
  const float xy = b.x - sign * a.y;
  const float xz = a.z + c.x, yz = b.z + c.y, xw = c.y - b.z, yw = a.z - c.x;
  const bool x_or_y = sign < 0;
  const bool y_or_w = lean >= 0;
  const auto pick = [&](float x, float y, float z, float w) { return x_or_y ? (y_or_w ? y : x) : (y_or_w ? w : z); };
  const float scale = 0.5F / std::sqrt(big);
  return {pick(big, xy, xz, xw) * scale, pick(xy, big, yz, yw) * scale, pick(xz, yz, big, xy) * scale,
          pick(xw, yw, xy, big) * scale};
}

Pose pose_of(const btTransform& transform) {
  const btMatrix3x3& m = transform.getBasis();
  return {from_bullet(transform.getOrigin()), rotation_of(from_bullet(m[0]), from_bullet(m[1]), from_bullet(m[2]))};
}

/// The rotations of a few bodies, with one array for each component.
struct RotationBlock {
  static constexpr int size = 16;

  void set(int i, const btMatrix3x3& m) {
    const auto set_row = [&](int row) {
      const Vec3 v = from_bullet(m[row]);
      basis[3 * row][i] = v.x;
      basis[3 * row + 1][i] = v.y;
      basis[3 * row + 2][i] = v.z;
    };
    set_row(0);
    set_row(1);
    set_row(2);
  }
  void convert() {
    for (int i = 0; i < size; ++i) {
      const auto row = [&](int r) { return Vec3{basis[3 * r][i], basis[3 * r + 1][i], basis[3 * r + 2][i]}; };
      const Quat q = rotation_of(row(0), row(1), row(2));
      x[i] = q.x;
      y[i] = q.y;
      z[i] = q.z;
      w[i] = q.w;
    }
  }
  Quat get(int i) const { return {x[i], y[i], z[i], w[i]}; }

  std::array<std::array<float, size>, 9> basis{};
  std::array<float, size> x{}, y{}, z{}, w{};
};

#if defined(__GNUC__)
/// Asks for the cache lines that a scan reads: the transform, the shape and flags, and the user indices. Unless it is
/// inlined, GCC takes it for a function with no effect and drops the call.
[[gnu::always_inline]] inline void prefetch(const btCollisionObject* object) {
  const auto* scalars = reinterpret_cast<const btScalar*>(object);
  __builtin_prefetch(scalars + 4);
  __builtin_prefetch(scalars + 16);
  __builtin_prefetch(scalars + 50);
  __builtin_prefetch(scalars + 62);
  __builtin_prefetch(scalars + 74);
}
#else
void prefetch(const btCollisionObject* /*object*/) {}
#endif

bool is_fixed_base(const btCollisionObject& object) {
  const auto* part = btMultiBodyLinkCollider::upcast(&object);
  return part && part->m_link < 0 && part->m_multiBody->hasFixedBase();
}

inline Motion motion_of(const btCollisionObject& object) {
  if (object.getInternalType() == btCollisionObject::CO_SOFT_BODY) return Motion::deforming;
  if (!object.hasContactResponse()) return Motion::trigger;
  constexpr int steered = btCollisionObject::CF_KINEMATIC_OBJECT | btCollisionObject::CF_CHARACTER_OBJECT;
  if (object.getCollisionFlags() & steered) return Motion::kinematic;
  return object.isStaticObject() || is_fixed_base(object) ? Motion::fixed : Motion::dynamic;
}

std::uint32_t serial_of(btCollisionObject& object) {
  static std::atomic<std::uint32_t> last{0};
  if (object.getUserIndex3() == -1) object.setUserIndex3(static_cast<int>(++last & 0x7fffffffU));
  return static_cast<std::uint32_t>(object.getUserIndex3());
}

std::array<Vec3, 3> rows_of(const btMatrix3x3& m) { return {from_bullet(m[0]), from_bullet(m[1]), from_bullet(m[2])}; }

/// Moves between a multibody's joint velocities and the motion of one of its links.
class Articulation {
public:
  Dynamics dynamics(const btMultiBodyLinkCollider& part) {
    const btMultiBody& tree = *part.m_multiBody;
    const auto speed = [&](Vec3 angular, Vec3 linear) {
      fill_jacobian(part, {linear, angular});
      btScalar sum = 0;
      for (int i = 0; i < jacobian_.size(); ++i) sum += jacobian_[i] * tree.getVelocityVector()[i];
      return static_cast<float>(sum);
    };
    Dynamics result{from_bullet(part.getWorldTransform().getOrigin()),
                    {speed({}, {1, 0, 0}), speed({}, {0, 1, 0}), speed({}, {0, 0, 1})},
                    {speed({1, 0, 0}, {}), speed({0, 1, 0}, {}), speed({0, 0, 1}, {})}};
    if (motion_of(part) != Motion::dynamic) return result;
    const auto invert = [](btScalar value) { return value > 0 ? 1 / value : 0; };
    const btVector3& inertia = part.m_link < 0 ? tree.getBaseInertia() : tree.getLinkInertia(part.m_link);
    const btMatrix3x3& basis = part.getWorldTransform().getBasis();
    result.inverse_mass =
        static_cast<float>(invert(part.m_link < 0 ? tree.getBaseMass() : tree.getLinkMass(part.m_link)));
    result.inverse_inertia =
        rows_of(basis.scaled({invert(inertia.x()), invert(inertia.y()), invert(inertia.z())}) * basis.transpose());
    return result;
  }

  void apply_impulse(btMultiBodyLinkCollider& part, const Impulse& impulse) {
    btMultiBody& tree = *part.m_multiBody;
    // A step of no length brings the tree's articulated inertia up to date.
    tree.computeAccelerationsArticulatedBodyAlgorithmMultiDof(0, scalars_, vectors_, matrices_, false, false, false);
    fill_jacobian(part, impulse);
    change_.resize(jacobian_.size());
    tree.calcAccelerationDeltasMultiDof(&jacobian_[0], &change_[0], scalars_, vectors_);
    tree.applyDeltaVeeMultiDof(&change_[0], 1);
    tree.wakeUp();
  }

private:
  void fill_jacobian(const btMultiBodyLinkCollider& part, const Impulse& along) {
    jacobian_.resize(6 + part.m_multiBody->getNumDofs());
    part.m_multiBody->fillConstraintJacobianMultiDof(part.m_link, part.getWorldTransform().getOrigin(),
                                                     to_bullet(along.angular), to_bullet(along.linear), &jacobian_[0],
                                                     scalars_, vectors_, matrices_);
  }

  btAlignedObjectArray<btScalar> jacobian_, change_, scalars_;
  btAlignedObjectArray<btVector3> vectors_;
  btAlignedObjectArray<btMatrix3x3> matrices_;
};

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

class BulletLink final : public Link {
public:
  BulletLink(btDynamicsWorld& world, const BulletOptions& options)
      : Link("Bullet", options.up.value_or(axis_of(from_bullet(world.getGravity())))),
        world_(world),
        substeps_(options.substeps) {}

  ~BulletLink() override {
    for (const auto& ball : balls_) world_.removeRigidBody(&ball->body);
  }

  Shape shape(const Body& body) override {
    if (const btSoftBody* soft = btSoftBody::upcast(&object(body))) return bullet_shapes::parts_of(*soft);
    return bullet_shapes::parts_of(*object(body).getCollisionShape(),
                                   [this](std::uint64_t key, const auto& make) { return share(key, make); });
  }

  VertexArray vertices(const Body& body) const override {
    const btSoftBody* soft = btSoftBody::upcast(&object(body));
    if (!soft || soft->m_nodes.size() == 0) return {};
    return {&soft->m_nodes[0].m_x, static_cast<std::size_t>(soft->m_nodes.size()), sizeof(btSoftBody::Node),
            std::is_same_v<btScalar, double>};
  }

  Dynamics dynamics(const Body& body) const override {
    if (const auto* part = btMultiBodyLinkCollider::upcast(&object(body))) return articulation_.dynamics(*part);
    const btRigidBody* rigid = btRigidBody::upcast(&object(body));
    if (!rigid) return Link::dynamics(body);
    Dynamics result{from_bullet(rigid->getCenterOfMassPosition()), from_bullet(rigid->getLinearVelocity()),
                    from_bullet(rigid->getAngularVelocity())};
    if (rigid->isStaticOrKinematicObject()) return result;
    const btMatrix3x3 free_axes = btMatrix3x3::getIdentity().scaled(rigid->getAngularFactor());
    result.inverse_mass = static_cast<float>(rigid->getInvMass());
    result.inverse_inertia = rows_of(free_axes * rigid->getInvInertiaTensorWorld() * free_axes);
    return result;
  }

  void apply_impulse(const Body& body, const Impulse& impulse) override {
    btCollisionObject& target = object(body);
    if (target.isStaticOrKinematicObject()) return;
    target.activate();
    if (auto* part = btMultiBodyLinkCollider::upcast(&target)) articulation_.apply_impulse(*part, impulse);
    if (btRigidBody* rigid = btRigidBody::upcast(&target)) {
      rigid->applyCentralImpulse(to_bullet(impulse.linear));
      rigid->applyTorqueImpulse(to_bullet(impulse.angular));
    }
  }

private:
  struct ThrownBall {
    explicit ThrownBall(const Ball& ball)
        : shape(ball.radius),
          body(ball.mass, nullptr, &shape, btVector3(1, 1, 1) * (0.4F * ball.mass * ball.radius * ball.radius)) {}
    btSphereShape shape;
    btRigidBody body;
  };

  static btCollisionObject& object(const Body& body) { return *body.native.as<btCollisionObject>(); }

  void advance(float seconds) override {
    for (int i = 0; i < substeps_; ++i) world_.stepSimulation(seconds / static_cast<btScalar>(substeps_), 0);
  }

  void scan() override {
    // Most bodies share a few shapes, whose stamps are worked out once a scan.
    std::array<std::pair<const btCollisionShape*, std::uint64_t>, 512> recent{};
    const btCollisionObjectArray& objects = world_.getCollisionObjectArray();
    const int count = objects.size();
    RotationBlock rotations;
    for (int i = 0; i < count; ++i) {
      const int lane = i % RotationBlock::size;
      if (lane == 0) {
        for (int k = 0; k < std::min(RotationBlock::size, count - i); ++k)
          rotations.set(k, objects[i + k]->getWorldTransform().getBasis());
        rotations.convert();
      }
      prefetch(objects[std::min(i + 2 * RotationBlock::size, count - 1)]);
      btCollisionObject& body = *objects[i];
      const Motion motion = motion_of(body);
      if (motion == Motion::deforming) {
        report({&body, bullet_shapes::stamp_of(*btSoftBody::upcast(&body)), serial_of(body), motion}, {});
        continue;
      }
      const btCollisionShape* shape = body.getCollisionShape();
      auto& known = recent[stamp(0, Native(shape).value) >> 55];
      if (known.first != shape) known = {shape, bullet_shapes::stamp_of(*shape)};
      report({&body, known.second, serial_of(body), motion},
             {from_bullet(body.getWorldTransform().getOrigin()), rotations.get(lane)});
    }
  }

  std::optional<NativeHit> cast(const Ray& ray, float reach) override {
    struct Solid : btCollisionWorld::ClosestRayResultCallback {
      using ClosestRayResultCallback::ClosestRayResultCallback;
      bool needsCollision(btBroadphaseProxy* proxy) const override {
        return static_cast<const btCollisionObject*>(proxy->m_clientObject)->hasContactResponse();
      }
    };
    const btVector3 from = to_bullet(ray.origin);
    const btVector3 to = to_bullet(ray.origin + ray.direction * reach);
    Solid nearest(from, to);
    world_.rayTest(from, to, nearest);
    if (!nearest.hasHit()) return {};
    return NativeHit{nearest.m_collisionObject, from_bullet(nearest.m_hitNormalWorld),
                     static_cast<float>(nearest.m_closestHitFraction) * reach};
  }

  void move_vertex(const Body& body, std::size_t vertex, Vec3 velocity) override {
    btSoftBody& soft = *btSoftBody::upcast(&object(body));
    btSoftBody::Node& node = soft.m_nodes[static_cast<int>(vertex)];
    if (node.m_im > 0) node.m_v = to_bullet(velocity);
    soft.activate();
  }

  std::optional<Native> add_ball(const Ball& ball, std::size_t slot) override {
    auto thrown = std::make_unique<ThrownBall>(ball);
    btRigidBody& body = thrown->body;
    body.setCenterOfMassTransform(to_bullet(Pose{ball.position}));
    body.setLinearVelocity(to_bullet(ball.velocity));
    body.setDamping(0, btScalar(0.3));
    body.setCcdMotionThreshold(ball.radius);
    body.setCcdSweptSphereRadius(ball.radius * 0.8F);
    if (slot < balls_.size()) world_.removeRigidBody(&balls_[slot]->body);
    (slot < balls_.size() ? balls_[slot] : balls_.emplace_back()) = std::move(thrown);
    world_.addRigidBody(&body);
    return Native(&body);
  }

  void draw(DebugKind kind, DebugLines& out) override {
    if (kind == DebugKind::contacts) draw_contacts(out);
    if (kind == DebugKind::joints) draw_joints(out);
    if (kind != DebugKind::bounds) return;
    for (const Body& body : bodies()) {
      const btCollisionShape& shape = *object(body).getCollisionShape();
      btVector3 lower;
      btVector3 upper;
      shape.getAabb(object(body).getWorldTransform(), lower, upper);
      if (!shape.isInfinite()) out.box({from_bullet(lower), from_bullet(upper)});
    }
  }

  void draw_contacts(DebugLines& out) const {
    btDispatcher& dispatcher = *world_.getDispatcher();
    for (int i = 0; i < dispatcher.getNumManifolds(); ++i) {
      const btPersistentManifold& pair = *dispatcher.getManifoldByIndexInternal(i);
      if (!pair.getBody0()->hasContactResponse() || !pair.getBody1()->hasContactResponse()) continue;
      for (int k = 0; k < pair.getNumContacts(); ++k) {
        const btManifoldPoint& contact = pair.getContactPoint(k);
        out.contact(from_bullet(contact.m_positionWorldOnB), from_bullet(contact.m_normalWorldOnB));
      }
    }
  }

  void draw_joints(DebugLines& out) const {
    for (int i = 0; i < world_.getNumConstraints(); ++i) {
      const btTypedConstraint& joint = *world_.getConstraint(i);
      if (!joint.isEnabled()) continue;
      const auto [frame_a, frame_b] = frames_of(joint);
      const auto end = [](const btRigidBody& body, const btTransform& frame) {
        const Pose anchor = pose_of(body.getWorldTransform() * frame);
        return std::pair{body.isStaticObject() ? anchor.position : from_bullet(body.getCenterOfMassPosition()), anchor};
      };
      const auto a = end(joint.getRigidBodyA(), frame_a);
      const auto b = end(joint.getRigidBodyB(), frame_b);
      out.joint(a.first, a.second, b.first, b.second);
    }
    for (const Body& body : bodies()) {
      const auto* part = btMultiBodyLinkCollider::upcast(&object(body));
      if (!part || part->m_link < 0) continue;
      const btMultiBody& tree = *part->m_multiBody;
      const Pose child = pose_of(part->getWorldTransform());
      const Pose pivot = child * Pose{-from_bullet(tree.getLink(part->m_link).m_dVector)};
      out.joint(child.position, pivot, from_bullet(tree.localPosToWorld(tree.getParent(part->m_link), {0, 0, 0})),
                pivot);
    }
  }

  btDynamicsWorld& world_;
  int substeps_;
  std::vector<std::unique_ptr<ThrownBall>> balls_;
  mutable Articulation articulation_;  // Holds only scratch memory.
};

}  // namespace

Pose from_bullet(const btTransform& transform) { return pose_of(transform); }

std::unique_ptr<Link> bullet(btDynamicsWorld& world, const BulletOptions& options) {
  if (options.substeps < 1)
    throw Error(ErrorCode::invalid_argument,
                "a Bullet link needs 1 substep or more, not " + std::to_string(options.substeps));
  auto link = std::make_unique<BulletLink>(world, options);
  link->refresh();
  return link;
}

}  // namespace gimbal::link
