#include "newton_shapes.hpp"

namespace gimbal::link {
namespace {

using newton_shapes::vector_at;
using Numbers = std::array<dFloat, 4>;
using Matrix = std::array<dFloat, 16>;

Numbers numbers_of(Vec3 v) { return {v.x, v.y, v.z, 0}; }

template <class Getter> Numbers numbers_from(Getter getter, const NewtonBody* body) {
  Numbers numbers{};
  getter(body, numbers.data());
  return numbers;
}

float inverse_mass_of(const NewtonBody* body) {
  Numbers inverses{};
  NewtonBodyGetInvMass(body, &inverses[0], &inverses[1], &inverses[2], &inverses[3]);
  return static_cast<float>(inverses[0]);
}

Motion motion_of(const NewtonBody* body) {
  if (NewtonBodyGetType(body) == NEWTON_KINEMATIC_BODY)
    return NewtonBodyGetCollidable(body) ? Motion::kinematic : Motion::trigger;
  return inverse_mass_of(body) > 0 ? Motion::dynamic : Motion::fixed;
}

class NewtonLink final : public Link {
public:
  NewtonLink(NewtonWorld* world, const NewtonOptions& options)
      : Link("Newton", axis_of(options.gravity)), world_(world), gravity_(options.gravity) {
    set_world_origin(options.origin);
    add_count("iterations", 200, NewtonGetSolverIterations, NewtonSetSolverIterations);
    add_count("substeps", 8, NewtonGetNumberOfSubsteps, NewtonSetNumberOfSubsteps);
    add_count("threads", NewtonGetMaxThreadsCount(world), NewtonGetThreadsCount, NewtonSetThreadsCount);
  }

  ~NewtonLink() override {
    for (const NewtonBody* ball : balls_) {
      NewtonBodySetForceAndTorqueCallback(ball, nullptr);  // Newton keeps a destroyed body for one more update.
      NewtonDestroyBody(ball);
    }
  }

  Shape shape(const Body& body) override {
    return newton_shapes::parts_of(NewtonBodyGetCollision(object(body)),
                                   [this](std::uint64_t key, const auto& make) { return share(key, make); });
  }

  Dynamics dynamics(const Body& body) const override {
    const NewtonBody* rigid = object(body);
    Dynamics result{pose_of(rigid) * vector_at(numbers_from(NewtonBodyGetCentreOfMass, rigid).data()),
                    vector_at(numbers_from(NewtonBodyGetVelocity, rigid).data()),
                    vector_at(numbers_from(NewtonBodyGetOmega, rigid).data())};
    if (body.motion != Motion::dynamic) return result;

    Matrix inertia{};
    NewtonBodyGetInvInertiaMatrix(rigid, inertia.data());
    result.inverse_mass = inverse_mass_of(rigid);
    result.inverse_inertia = {vector_at(&inertia[0]), vector_at(&inertia[4]), vector_at(&inertia[8])};
    return result;
  }

  // Newton's own impulses wait for the next step, so this sets the velocities.
  void apply_impulse(const Body& body, const Impulse& impulse) override {
    if (body.motion != Motion::dynamic) return;
    const Dynamics now = dynamics(body);
    Numbers velocity = numbers_from(NewtonBodyGetVelocity, object(body));
    Numbers spin = numbers_from(NewtonBodyGetOmega, object(body));
    for (std::size_t i = 0; i < 3; ++i) {
      velocity[i] += numbers_of(impulse.linear)[i] * now.inverse_mass;
      spin[i] += dot(now.inverse_inertia[i], impulse.angular);
    }

    NewtonBodySetVelocity(object(body), velocity.data());
    NewtonBodySetOmega(object(body), spin.data());
    NewtonBodySetSleepState(object(body), 0);
  }

  bool place_body(const Body& body, const Pose& pose) override {
    NewtonBodySetMatrix(object(body), matrix_of(pose).data());
    NewtonBodySetSleepState(object(body), 0);
    return true;
  }

  BodyActivity body_activity(const Body& body) const override {
    return {body.motion == Motion::dynamic && NewtonBodyGetSleepState(object(body)) != 0};
  }

  void body_fields(const Body& body, std::vector<BodyField>& out) const override {
    out.push_back({"material group", static_cast<double>(NewtonBodyGetMaterialGroupID(object(body)))});
    out.push_back({"continuous", static_cast<double>(NewtonBodyGetContinuousCollisionMode(object(body)))});
    if (body.motion == Motion::dynamic) out.push_back({"linear damping", NewtonBodyGetLinearDamping(object(body))});
  }

  void list_contacts(std::vector<ContactPoint>& out) const override {
    for (const Body& body : bodies()) {
      const NewtonBody* first = object(body);
      for (NewtonJoint* pair = NewtonBodyGetFirstContactJoint(first); pair;
           pair = NewtonBodyGetNextContactJoint(first, pair))
        if (NewtonJointGetBody0(pair) == first && NewtonJointIsActive(pair)) list_contacts_of(pair, out);
    }
  }

private:
  static NewtonBody* object(const Body& body) { return body.native.as<NewtonBody>(); }

  void add_count(std::string name, int most, int (*get)(const NewtonWorld*), void (*set)(const NewtonWorld*, int)) {
    add_engine_setting({std::move(name), 1, static_cast<double>(most), [this, get] { return get(world_); },
                        [this, set](double count) { set(world_, static_cast<int>(count)); }});
  }

  Vec3 point_at(const dFloat* at) const { return from_world(at[0], at[1], at[2]); }

  Pose pose_of(const NewtonBody* body) const {
    Matrix matrix{};
    NewtonBodyGetMatrix(body, matrix.data());
    return {point_at(&matrix[12]), pose_from_matrix(matrix.data()).rotation};
  }

  Matrix matrix_of(const Pose& pose) const {
    Matrix matrix = to_newton(pose);
    std::ranges::transform(to_world(pose.position), &matrix[12],
                           [](double value) { return static_cast<dFloat>(value); });
    return matrix;
  }

  void list_contacts_of(const NewtonJoint* pair, std::vector<ContactPoint>& out) const {
    const NewtonBody* first = NewtonJointGetBody0(pair);
    const NewtonBody* second = NewtonJointGetBody1(pair);
    if (motion_of(first) == Motion::trigger || motion_of(second) == Motion::trigger) return;

    for (void* contact = NewtonContactJointGetFirstContact(pair); contact;
         contact = NewtonContactJointGetNextContact(pair, contact)) {
      const NewtonMaterial* material = NewtonContactGetMaterial(contact);
      Numbers point{}, normal{}, force{};
      NewtonMaterialGetContactPositionAndNormal(material, first, point.data(), normal.data());
      NewtonMaterialGetContactForce(material, first, force.data());
      out.push_back({first, second, point_at(point.data()), vector_at(normal.data()),
                     static_cast<float>(NewtonMaterialGetContactPenetration(material)), vector_at(force.data())});
    }
  }

  void advance(float seconds) override { NewtonUpdate(world_, seconds); }

  // Newton moves bodies about in its own list, so they are reported in the order of their ids.
  void scan() override {
    listed_.clear();
    for (NewtonBody* body = NewtonWorldGetFirstBody(world_); body; body = NewtonWorldGetNextBody(world_, body))
      listed_.emplace_back(static_cast<std::uint32_t>(NewtonBodyGetID(body)), body);
    std::ranges::sort(listed_);

    for (const auto& [id, body] : listed_)
      report({body, newton_shapes::stamp_of(NewtonBodyGetCollision(body)), id, motion_of(body)}, pose_of(body));
  }

  std::optional<NativeHit> cast(const Ray& ray, float reach) override {
    std::optional<NativeHit> nearest;
    const auto keep = [](const NewtonBody* body, const NewtonCollision*, const dFloat*, const dFloat* normal, dLong,
                         void* into, dFloat share) {
      auto& hit = *static_cast<std::optional<NativeHit>*>(into);
      if (!hit || share < hit->distance) hit = {body, vector_at(normal), static_cast<float>(share)};
      return share;
    };
    const auto solid = [](const NewtonBody* body, const NewtonCollision*, void*) {
      return motion_of(body) != Motion::trigger ? 1U : 0U;
    };

    NewtonWorldRayCast(world_, &matrix_of({ray.origin})[12], &matrix_of({ray.origin + ray.direction * reach})[12], keep,
                       &nearest, solid, 0);
    if (nearest) nearest->distance *= reach;
    return nearest;
  }

  std::optional<Native> add_ball(const Ball& ball, std::size_t slot) override {
    if (slot < balls_.size()) NewtonDestroyBody(balls_[slot]);
    NewtonCollision* sphere = NewtonCreateSphere(world_, ball.radius, 0, nullptr);
    NewtonBody* body = NewtonCreateDynamicBody(world_, sphere, matrix_of({ball.position}).data());
    (slot < balls_.size() ? balls_[slot] : balls_.emplace_back()) = body;
    NewtonBodySetMassProperties(body, ball.mass, sphere);
    NewtonDestroyCollision(sphere);

    NewtonBodySetVelocity(body, numbers_of(ball.velocity).data());
    NewtonBodySetLinearDamping(body, 0);
    NewtonBodySetUserData(body, &gravity_);
    NewtonBodySetForceAndTorqueCallback(body, [](const NewtonBody* pulled, dFloat /*seconds*/, int /*thread*/) {
      const Vec3 gravity = *static_cast<const Vec3*>(NewtonBodyGetUserData(pulled));
      NewtonBodySetForce(pulled, numbers_of(gravity / inverse_mass_of(pulled)).data());
    });
    return Native(body);
  }

  void draw(DebugKind kind, DebugLines& out) override {
    if (kind == DebugKind::contacts) return Link::draw(kind, out);
    for (const Body& body : bodies()) {
      if (kind == DebugKind::joints) draw_joints_of(body, out);
      if (kind != DebugKind::bounds) continue;
      Numbers lower{}, upper{};
      NewtonBodyGetAABB(object(body), lower.data(), upper.data());
      out.box({point_at(lower.data()), point_at(upper.data())});
    }
  }

  /// The C interface says which bodies a joint holds, but not where.
  void draw_joints_of(const Body& body, DebugLines& out) const {
    for (NewtonJoint* joint = NewtonBodyGetFirstJoint(object(body)); joint;
         joint = NewtonBodyGetNextJoint(object(body), joint)) {
      if (NewtonJointGetBody0(joint) != object(body)) continue;
      const Body* other = find(Native(NewtonJointGetBody1(joint)));
      const Vec3 here = dynamics(body).center_of_mass;
      const Vec3 there = other && other->motion != Motion::fixed ? dynamics(*other).center_of_mass : here;
      out.joint(here, {mix(here, there, 0.5F)}, there, {mix(here, there, 0.5F)});
    }
  }

  NewtonWorld* world_;
  Vec3 gravity_;
  std::vector<std::pair<std::uint32_t, NewtonBody*>> listed_;
  std::vector<NewtonBody*> balls_;
};

}  // namespace

std::unique_ptr<Link> newton(NewtonWorld* world, const NewtonOptions& options) {
  if (!world) throw Error(ErrorCode::invalid_argument, "a Newton link needs a world, but it is null");
  if (NewtonWorldFloatSize() != sizeof(dFloat))
    throw Error(ErrorCode::unsupported,
                "Newton was built in the other precision: set GIMBAL_NEWTON_DOUBLE to match it");
  auto link = std::make_unique<NewtonLink>(world, options);
  link->refresh();
  return link;
}

}  // namespace gimbal::link
