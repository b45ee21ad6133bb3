#include "bullet_debug.hpp"
#include "bullet_shapes.hpp"

#include <BulletDynamics/Featherstone/btMultiBodyLinkCollider.h>
#include <BulletSoftBody/btSoftBody.h>
#include <btBulletDynamicsCommon.h>
#include <gimbal/support/parallel.hpp>

#include <atomic>

#include "../../src/lanes.hpp"
#include "../../src/link_access.hpp"

namespace gimbal::link {
namespace {

template <class Number> using Four = std::array<Number, 4>;

/// The quaternion of a matrix's rows. Unlike btMatrix3x3::getRotation it never branches, so it also works on lanes.
template <class Number>
inline Four<Number> rotation_of(const Four<Number>& a, const Four<Number>& b, const Four<Number>& c) {
  using std::abs, std::copysign, std::sqrt;
#ifdef GIMBAL_LINK_LANES
  using lanes::abs, lanes::copysign, lanes::sqrt;
#endif
  // The quaternion times one of its own components, which is chosen to be at least a half.
  const Number sign = copysign(Number{} + 1.F, c[2]);
  const Number lean = b[1] + sign * a[0];
  const Number big = 1.F + abs(c[2]) + abs(lean);
  const Number xy = b[0] - sign * a[1];
  const Number xz = a[2] + c[0], yz = b[2] + c[1], xw = c[1] - b[2], yw = a[2] - c[0];
  const auto x_or_y = sign < 0.F;
  const auto y_or_w = lean >= 0.F;
  const Number scale = 0.5F / sqrt(big);
  const auto pick = [&](Number x, Number y, Number z, Number w) {
    const Number first = y_or_w ? y : x, second = y_or_w ? w : z;
    return (x_or_y ? first : second) * scale;
  };
  return {pick(big, xy, xz, xw), pick(xy, big, yz, yw), pick(xz, yz, big, xy), pick(xw, yw, xy, big)};
}

Pose pose_of(const btTransform& transform) {
  const auto row = [&](int r) {
    const Vec3 v = from_bullet(transform.getBasis()[r]);
    return Four<float>{v.x, v.y, v.z};
  };
  const auto [x, y, z, w] = rotation_of(row(0), row(1), row(2));
  return {from_bullet(transform.getOrigin()), {x, y, z, w}};
}

void read_poses(std::span<btCollisionObject* const> objects, Pose* out) {
  std::size_t i = 0;
#if defined(GIMBAL_LINK_LANES) && !defined(BT_USE_DOUBLE_PRECISION)
  for (; i + 4 <= objects.size(); i += 4) {
    const auto at = [&](std::size_t k) -> const btTransform& { return objects[i + k]->getWorldTransform(); };
    const auto row = [&](int r) {
      return lanes::transpose(lanes::load(&at(0).getBasis()[r]), lanes::load(&at(1).getBasis()[r]),
                              lanes::load(&at(2).getBasis()[r]), lanes::load(&at(3).getBasis()[r]));
    };
    const auto [x, y, z, w] = rotation_of(row(0), row(1), row(2));
    const Four<lanes::Floats> rotations = lanes::transpose(x, y, z, w);
    const auto write = [&](std::size_t k) {
      lanes::store(&out[i + k], lanes::load(&at(k).getOrigin()));  // Spills into the rotation, so it comes first.
      lanes::store(&out[i + k].rotation, rotations[k]);
    };
    write(0);
    write(1);
    write(2);
    write(3);
  }
#endif
  for (; i < objects.size(); ++i) out[i] = pose_of(objects[i]->getWorldTransform());
}

/// Asks for the cache lines that a scan reads: the transform, the shape and flags, and the user indices.
GIMBAL_LINK_PREFETCHER void prefetch_scanned(const btCollisionObject* object) {
  prefetch(object, sizeof(void*));
  prefetch(object, 16 * sizeof(btScalar));
  prefetch(object, 50 * sizeof(btScalar));
  prefetch(object, 62 * sizeof(btScalar));
  prefetch(object, 74 * sizeof(btScalar));
}

/// The same for a rigid body's velocities and inertia, which follow what all objects have.
GIMBAL_LINK_PREFETCHER void prefetch_moving(const btCollisionObject* object) {
  prefetch_scanned(object);
  for (const std::size_t line : {0, 1, 2, 3, 4, 5})
    prefetch(object, sizeof(btCollisionObject) + 16 * sizeof(btScalar) * line);
}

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

class BulletLink final : public Link {
public:
  BulletLink(btDynamicsWorld& world, const BulletOptions& options)
      : Link("Bullet", options.up.value_or(axis_of(from_bullet(world.getGravity())))),
        world_(world),
        substeps_(options.substeps) {
    add_layer({"limits", rgb(0x00e0d0), [this](DebugLines& out) { bullet_debug::draw_limits(world_, out); }});
    add_engine_setting(whole_setting("iterations", world.getSolverInfo().m_numIterations, 1, 200));
    add_engine_setting(whole_setting("substeps", substeps_, 1, 32));
  }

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
    // Callers mostly walk through all the bodies.
    const std::uint64_t ahead = (Native(&body).value - Native(bodies().data()).value) / sizeof(Body) + 8;
    if (ahead < bodies().size()) prefetch_moving(&object(bodies()[static_cast<std::size_t>(ahead)]));

    if (const auto* part = btMultiBodyLinkCollider::upcast(&object(body))) return articulation_.dynamics(*part);
    const btRigidBody* rigid = btRigidBody::upcast(&object(body));
    if (!rigid) return Link::dynamics(body);
    Dynamics result{from_bullet(rigid->getCenterOfMassPosition()), from_bullet(rigid->getLinearVelocity()),
                    from_bullet(rigid->getAngularVelocity())};
    if (rigid->isStaticOrKinematicObject()) return result;

    const Vec3 free = from_bullet(rigid->getAngularFactor());
    const auto [x, y, z] = rows_of(rigid->getInvInertiaTensorWorld());
    result.inverse_mass = static_cast<float>(rigid->getInvMass());
    result.inverse_inertia = {free.x * x * free, free.y * y * free, free.z * z * free};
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

  bool place_body(const Body& body, const Pose& pose) override {
    btRigidBody* rigid = btRigidBody::upcast(&object(body));
    if (!rigid) return false;
    rigid->setCenterOfMassTransform(to_bullet(pose));
    if (btMotionState* state = rigid->getMotionState()) state->setWorldTransform(to_bullet(pose));
    rigid->activate(true);
    world_.updateSingleAabb(rigid);
    return true;
  }

  BodyActivity body_activity(const Body& body) const override {
    const bool moves = body.motion == Motion::dynamic || body.motion == Motion::deforming;
    return {moves && !object(body).isActive(), object(body).getIslandTag()};
  }

  void body_fields(const Body& body, std::vector<BodyField>& out) const override {
    out.push_back({"friction", object(body).getFriction()});
    out.push_back({"restitution", object(body).getRestitution()});
    const btRigidBody* rigid = btRigidBody::upcast(&object(body));
    if (!rigid || body.motion != Motion::dynamic) return;
    out.push_back({"linear damping", rigid->getLinearDamping()});
    out.push_back({"angular damping", rigid->getAngularDamping()});
    out.push_back({"time at rest", rigid->getDeactivationTime()});
  }

  void list_contacts(std::vector<ContactPoint>& out) const override {
    bullet_debug::list_contacts(world_, static_cast<float>(world_.getSolverInfo().m_timeStep), out);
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
    const btCollisionObjectArray& all = world_.getCollisionObjectArray();
    if (all.size() == 0) return;
    const std::span<btCollisionObject* const> objects(&all[0], all.size());
    if (objects.size() == bodies().size() && gimbal::detail::is_shared_loop(objects.size()) &&
        scan_same_bodies(objects))
      return;

    read_objects(objects, 0, objects.size(), [&](std::size_t i, BodyState state, const Pose& pose) {
      state.serial = serial_of(*objects[i]);
      report(state, pose);
    });
  }

  /// On several threads. Returns false if the bodies turn out not to be those of the last scan.
  bool scan_same_bodies(std::span<btCollisionObject* const> objects) {
    const std::span<const Body> known = bodies();
    const std::span<Pose> poses = detail::LinkAccess::poses_to_write(*this);
    std::atomic<bool> changed = false;
    gimbal::detail::for_ranges(objects.size(), [&](std::size_t begin, std::size_t end) {
      read_objects(objects, begin, end, [&](std::size_t i, BodyState state, const Pose& pose) {
        state.serial = static_cast<std::uint32_t>(objects[i]->getUserIndex3());
        if (state != known[i]) changed = true;
        poses[i] = pose;
      });
    });

    if (!changed) detail::LinkAccess::report_same_bodies(*this);
    return !changed;
  }

  /// Calls `visit(index, state, pose)` for a range of objects. The state has no serial number.
  template <class Visit>
  void read_objects(std::span<btCollisionObject* const> objects, std::size_t begin, std::size_t end,
                    const Visit& visit) const {
    // Most bodies share a few shapes, whose stamps are worked out once.
    std::array<std::pair<const btCollisionShape*, std::uint64_t>, 512> recent{};
    std::array<Pose, 8> block;
    for (std::size_t i = begin; i < end; ++i) {
      const std::size_t lane = (i - begin) % block.size();
      if (lane == 0) {
        prefetch(&objects[i], 2048);
        read_poses(objects.subspan(i, std::min(block.size(), end - i)), block.data());
      }
      prefetch_scanned(objects[std::min(i + 20, end - 1)]);
      prefetch(bodies().data(), (i + 64) * sizeof(Body));
      prefetch(poses().data(), (i + 64) * sizeof(Pose));

      const btCollisionObject& body = *objects[i];
      const Motion motion = motion_of(body);
      if (motion == Motion::deforming) {
        visit(i, {&body, bullet_shapes::stamp_of(*btSoftBody::upcast(&body)), 0, motion}, {});
        continue;
      }
      const btCollisionShape* shape = body.getCollisionShape();
      auto& known = recent[stamp(0, Native(shape).value) >> 55];
      if (known.first != shape) known = {shape, bullet_shapes::stamp_of(*shape)};
      visit(i, {&body, known.second, 0, motion}, block[lane]);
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
    if (kind == DebugKind::contacts) Link::draw(kind, out);
    if (kind == DebugKind::joints) bullet_debug::draw_joints(world_, out);
    if (kind != DebugKind::bounds) return;
    for (const Body& body : bodies()) {
      const btCollisionShape& shape = *object(body).getCollisionShape();
      btVector3 lower;
      btVector3 upper;
      shape.getAabb(object(body).getWorldTransform(), lower, upper);
      if (!shape.isInfinite()) out.box({from_bullet(lower), from_bullet(upper)});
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
