#include "jolt_debug.hpp"

#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/CastResult.h>
#include <Jolt/Physics/Collision/RayCast.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/CompoundShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/CylinderShape.h>
#include <Jolt/Physics/Collision/Shape/PlaneShape.h>
#include <Jolt/Physics/Collision/Shape/RotatedTranslatedShape.h>
#include <Jolt/Physics/Collision/Shape/ScaledShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>

namespace gimbal::link {
namespace {

using JPH::EShapeSubType;

template <class T> const T& as(const JPH::Shape& shape) { return static_cast<const T&>(shape); }

JPH::SoftBodyMotionProperties& soft_of(JPH::Body& body) {
  return *static_cast<JPH::SoftBodyMotionProperties*>(body.GetMotionProperties());
}

Motion motion_of(const JPH::Body& body) {
  if (body.IsSoftBody()) return Motion::deforming;
  if (body.IsSensor()) return Motion::trigger;
  if (body.IsDynamic()) return Motion::dynamic;
  return body.IsKinematic() ? Motion::kinematic : Motion::fixed;
}

/// Jolt's shapes are constant but for a mutable compound, and a height field whose user data says that it changed.
std::uint64_t stamp_of(const JPH::Shape& shape) {
  std::uint64_t sum = stamp(stamp(Native(&shape).value, shape.GetUserData()), static_cast<int>(shape.GetSubType()));
  if (shape.GetSubType() == EShapeSubType::MutableCompound) {
    for (const auto& child : as<JPH::CompoundShape>(shape).GetSubShapes())
      sum = stamp(stamp(sum, {from_jolt(child.GetPositionCOM()), from_jolt(child.GetRotation())}),
                  stamp_of(*child.mShape));
  }

  if (shape.GetType() == JPH::EShapeType::Decorated)
    sum = stamp(sum, stamp_of(*as<JPH::DecoratedShape>(shape).GetInnerShape()));
  const JPH::AABox box = shape.GetLocalBounds();
  return stamp(stamp(sum, from_jolt(box.mMin)), from_jolt(box.mMax));
}

Geometry triangles_of(const JPH::Shape& shape) {
  constexpr int batch = 256;
  JPH::Shape::GetTrianglesContext context;
  shape.GetTrianglesStart(context, JPH::AABox::sBiggest(), JPH::Vec3::sZero(), JPH::Quat::sIdentity(), {1, 1, 1});
  std::array<JPH::Float3, 3 * batch> corners;
  Geometry geometry;
  while (const int count = shape.GetTrianglesNext(context, batch, corners.data()))
    for (const JPH::Float3& p : std::span(corners).first(3 * count)) geometry.positions.push_back({p.x, p.y, p.z});
  return geometry;
}

Geometry corners_of(const JPH::ConvexHullShape& hull) {
  Geometry geometry;
  for (JPH::uint i = 0; i < hull.GetNumPoints(); ++i) geometry.positions.push_back(from_jolt(hull.GetPoint(i)));
  return geometry;
}

Shape cloth_of(JPH::Body& body) {
  Geometry geometry;
  for (const auto& vertex : soft_of(body).GetVertices()) geometry.positions.push_back(from_jolt(vertex.mPosition));
  for (const auto& face : soft_of(body).GetFaces())
    geometry.indices.insert(geometry.indices.end(), std::begin(face.mVertex), std::end(face.mVertex));
  if (geometry.indices.empty()) return {};
  return {{.kind = PartKind::triangles, .geometry = std::make_shared<const Geometry>(std::move(geometry))}};
}

class JoltLink final : public Link {
public:
  JoltLink(JPH::PhysicsSystem& system, JPH::TempAllocator& memory, JPH::JobSystem& jobs, const JoltOptions& options)
      : Link("Jolt", options.up.value_or(axis_of(from_jolt(system.GetGravity())))),
        system_(system),
        memory_(memory),
        jobs_(jobs),
        options_(options) {
    add_layer({"limits", rgb(0x00e0d0), [this](DebugLines& out) { jolt_debug::draw_limits(system_, out); }});
    add_solver_setting("iterations", &JPH::PhysicsSettings::mNumVelocitySteps, 2);
    add_solver_setting("position_iterations", &JPH::PhysicsSettings::mNumPositionSteps, 0);
    add_engine_setting(whole_setting("substeps", options_.substeps, 1, 32));
  }

  ~JoltLink() override {
    for (const JPH::BodyID ball : balls_) destroy_ball(ball);
  }

  Shape shape(const Body& body) override {
    if (body.motion == Motion::deforming) return cloth_of(object(body));
    Shape parts;
    const JPH::Shape& shape = *object(body).GetShape();
    add_parts(shape, {from_jolt(shape.GetCenterOfMass())}, {1, 1, 1}, parts);
    return parts;
  }

  VertexArray vertices(const Body& body) const override {
    if (body.motion != Motion::deforming || soft_of(object(body)).GetVertices().empty()) return {};
    const auto& points = soft_of(object(body)).GetVertices();
    return {&points[0].mPosition, points.size(), sizeof points[0]};
  }

  Dynamics dynamics(const Body& body) const override {
    const JPH::Body& rigid = object(body);
    Dynamics result{from_jolt(rigid.GetCenterOfMassPosition()), from_jolt(rigid.GetLinearVelocity()),
                    from_jolt(rigid.GetAngularVelocity())};
    if (!rigid.IsDynamic() || !rigid.IsRigidBody()) return result;
    const JPH::Mat44 inertia = rigid.GetInverseInertia();
    result.inverse_mass = rigid.GetMotionProperties()->GetInverseMass();
    for (JPH::uint i = 0; i < 3; ++i) result.inverse_inertia[i] = from_jolt(inertia.GetColumn3(i));
    return result;
  }

  void apply_impulse(const Body& body, const Impulse& impulse) override {
    if (body.motion == Motion::deforming) return;
    system_.GetBodyInterface().AddImpulse(id_of(body), to_jolt(impulse.linear));
    system_.GetBodyInterface().AddAngularImpulse(id_of(body), to_jolt(impulse.angular));
  }

  bool place_body(const Body& body, const Pose& pose) override {
    if (body.motion == Motion::deforming) return false;
    const JPH::Quat rotation(pose.rotation.x, pose.rotation.y, pose.rotation.z, pose.rotation.w);
    system_.GetBodyInterface().SetPositionAndRotation(id_of(body), JPH::RVec3(to_jolt(pose.position)),
                                                      rotation.Normalized(), JPH::EActivation::Activate);
    return true;
  }

  BodyActivity body_activity(const Body& body) const override {
    const JPH::Body& rigid = object(body);
    return {rigid.IsDynamic() && !rigid.IsActive()};
  }

  void body_fields(const Body& body, std::vector<BodyField>& out) const override {
    const JPH::Body& rigid = object(body);
    out.push_back({"friction", rigid.GetFriction()});
    out.push_back({"restitution", rigid.GetRestitution()});
    out.push_back({"object layer", static_cast<double>(rigid.GetObjectLayer())});
    if (!rigid.IsDynamic()) return;
    out.push_back({"linear damping", rigid.GetMotionProperties()->GetLinearDamping()});
    out.push_back({"angular damping", rigid.GetMotionProperties()->GetAngularDamping()});
  }

  void list_contacts(std::vector<ContactPoint>& out) const override {
    for (const Body& body : bodies())
      if (body.motion == Motion::dynamic) jolt_debug::list_contacts(system_, object(body), out);
  }

private:
  void add_solver_setting(std::string name, JPH::uint JPH::PhysicsSettings::*field, double min) {
    add_engine_setting({std::move(name), min, 200, [this, field] { return system_.GetPhysicsSettings().*field; },
                        [this, field](double count) {
                          JPH::PhysicsSettings settings = system_.GetPhysicsSettings();
                          settings.*field = static_cast<JPH::uint>(count);
                          system_.SetPhysicsSettings(settings);
                        }});
  }

  static JPH::BodyID id_of(const Body& body) { return JPH::BodyID(static_cast<JPH::uint32>(body.native.value)); }
  JPH::Body* find_object(JPH::BodyID id) const { return system_.GetBodyLockInterfaceNoLock().TryGetBody(id); }
  JPH::Body& object(const Body& body) const {
    if (JPH::Body* found = find_object(id_of(body))) return *found;
    throw Error(ErrorCode::invalid_handle, "the body has left the Jolt system: refresh the link after destroying one");
  }

  /// `pose` is that of the shape's centre of mass, which is the origin of all of Jolt's shapes.
  void add_parts(const JPH::Shape& shape, const Pose& pose, Vec3 scale, Shape& parts) {
    if (shape.GetType() == JPH::EShapeType::Compound) {
      for (const auto& child : as<JPH::CompoundShape>(shape).GetSubShapes())
        add_parts(*child.mShape, pose * Pose{from_jolt(child.GetPositionCOM()) * scale, from_jolt(child.GetRotation())},
                  from_jolt(child.TransformScale(to_jolt(scale))), parts);
    } else if (shape.GetSubType() == EShapeSubType::RotatedTranslated) {
      const auto& turned = as<JPH::RotatedTranslatedShape>(shape);
      add_parts(*turned.GetInnerShape(), pose * Pose{{}, from_jolt(turned.GetRotation())},
                from_jolt(turned.TransformScale(to_jolt(scale))), parts);
    } else if (shape.GetSubType() == EShapeSubType::Scaled) {
      const auto& scaled = as<JPH::ScaledShape>(shape);
      add_parts(*scaled.GetInnerShape(), pose, scale * from_jolt(scaled.GetScale()), parts);
    } else if (shape.GetType() == JPH::EShapeType::Decorated) {
      const JPH::Shape& inner = *as<JPH::DecoratedShape>(shape).GetInnerShape();
      add_parts(inner, pose * Pose{from_jolt(inner.GetCenterOfMass() - shape.GetCenterOfMass()) * scale}, scale, parts);
    } else if (shape.GetSubType() != EShapeSubType::Empty) {
      Part part = leaf_part(shape);
      const Vec3 unsigned_scale{std::abs(scale.x), std::abs(scale.y), std::abs(scale.z)};
      part.size = part.size * (part.geometry ? scale : unsigned_scale);
      part.pose = pose * Pose{part.pose.position * scale, part.pose.rotation};
      parts.push_back(std::move(part));
    }
  }

  Part leaf_part(const JPH::Shape& shape) {
    const Vec3 half = from_jolt(shape.GetLocalBounds().GetExtent());
    const auto with_geometry = [&](PartKind kind, const std::function<Geometry()>& make) {
      return Part{.kind = kind, .geometry = share(stamp_of(shape), make)};
    };
    const auto triangles = [&] { return triangles_of(shape); };
    switch (shape.GetSubType()) {
      case EShapeSubType::Sphere:
        return {PartKind::sphere, half};
      case EShapeSubType::Box:
        return {PartKind::box, half};
      case EShapeSubType::Cylinder:
        return {PartKind::cylinder, half};
      case EShapeSubType::Capsule:
        return {PartKind::capsule, {half.x, as<JPH::CapsuleShape>(shape).GetHalfHeightOfCylinder(), half.z}};
      case EShapeSubType::Plane: {
        const JPH::Plane& plane = as<JPH::PlaneShape>(shape).GetPlane();
        const Vec3 normal = from_jolt(plane.GetNormal());
        return {.kind = PartKind::plane, .pose = {normal * -plane.GetConstant(), turn_y_to(normal)}};
      }
      case EShapeSubType::ConvexHull:
        return with_geometry(PartKind::hull, [&] { return corners_of(as<JPH::ConvexHullShape>(shape)); });
      case EShapeSubType::HeightField:
        return with_geometry(PartKind::height_field, triangles);
      default:
        return with_geometry(shape.GetType() == JPH::EShapeType::Convex ? PartKind::hull : PartKind::triangles,
                             triangles);
    }
  }

  void advance(float seconds) override {
    if (system_.Update(seconds, options_.substeps, &memory_, &jobs_) == JPH::EPhysicsUpdateError::None) return;
    throw Error(
        ErrorCode::limit_exceeded,
        "Jolt dropped contacts: raise the numbers of body pairs and contact constraints in PhysicsSystem::Init");
  }

  void scan() override {
    system_.GetBodies(ids_);
    const JPH::Shape* last_shape = nullptr;
    std::uint64_t last_stamp = 0;
    for (const JPH::BodyID id : ids_) {
      JPH::Body& body = *find_object(id);
      if (!body.IsInBroadPhase()) continue;
      if (body.GetShape() != last_shape) {
        last_shape = body.GetShape();
        last_stamp = body.IsSoftBody() ? Native(soft_of(body).GetSettings()).value : stamp_of(*last_shape);
      }
      report({native(id), last_stamp, 0, motion_of(body)},
             {from_jolt(body.GetPosition()), from_jolt(body.GetRotation())});
    }
  }

  struct Solid : JPH::BodyFilter {
    bool ShouldCollideLocked(const JPH::Body& body) const override { return !body.IsSensor(); }
  };

  std::optional<NativeHit> cast(const Ray& ray, float reach) override {
    const JPH::RRayCast line(JPH::RVec3(to_jolt(ray.origin)), to_jolt(ray.direction * reach));
    JPH::RayCastResult hit;
    if (!system_.GetNarrowPhaseQuery().CastRay(line, hit, {}, {}, Solid())) return {};
    const JPH::Vec3 normal =
        find_object(hit.mBodyID)->GetWorldSpaceSurfaceNormal(hit.mSubShapeID2, line.GetPointOnRay(hit.mFraction));
    return NativeHit{native(hit.mBodyID), from_jolt(normal), hit.mFraction * reach};
  }

  void move_vertex(const Body& body, std::size_t vertex, Vec3 velocity) override {
    auto& point = soft_of(object(body)).GetVertices()[vertex];
    if (point.mInvMass > 0) point.mVelocity = object(body).GetRotation().Conjugated() * to_jolt(velocity);
    system_.GetBodyInterface().ActivateBody(id_of(body));
  }

  void destroy_ball(JPH::BodyID ball) {
    if (ball.IsInvalid()) return;
    system_.GetBodyInterface().RemoveBody(ball);
    system_.GetBodyInterface().DestroyBody(ball);
  }

  std::optional<Native> add_ball(const Ball& ball, std::size_t slot) override {
    refresh();
    const auto model = std::ranges::find(bodies(), Motion::dynamic, &Body::motion);
    if (!options_.ball_layer && model == bodies().end()) return {};
    JPH::BodyCreationSettings settings(new JPH::SphereShape(ball.radius), JPH::RVec3(to_jolt(ball.position)),
                                       JPH::Quat::sIdentity(), JPH::EMotionType::Dynamic,
                                       options_.ball_layer ? *options_.ball_layer : object(*model).GetObjectLayer());
    settings.mLinearVelocity = to_jolt(ball.velocity);
    settings.mLinearDamping = 0;
    settings.mMotionQuality = JPH::EMotionQuality::LinearCast;
    settings.mOverrideMassProperties = JPH::EOverrideMassProperties::CalculateInertia;
    settings.mMassPropertiesOverride.mMass = ball.mass;
    balls_.resize(std::max(balls_.size(), slot + 1));
    destroy_ball(balls_[slot]);
    balls_[slot] = system_.GetBodyInterface().CreateAndAddBody(settings, JPH::EActivation::Activate);
    return native(balls_[slot]);
  }

  void draw(DebugKind kind, DebugLines& out) override {
    if (kind == DebugKind::joints) return jolt_debug::draw_joints(system_, out);
    if (kind == DebugKind::contacts) return Link::draw(kind, out);
    for (const Body& body : bodies()) {
      const JPH::Body& rigid = object(body);
      if (kind == DebugKind::bounds && rigid.GetShape()->GetSubType() != EShapeSubType::Plane)
        out.box({from_jolt(rigid.GetWorldSpaceBounds().mMin), from_jolt(rigid.GetWorldSpaceBounds().mMax)});
    }
  }

  JPH::PhysicsSystem& system_;
  JPH::TempAllocator& memory_;
  JPH::JobSystem& jobs_;
  JoltOptions options_;
  JPH::BodyIDVector ids_;
  std::vector<JPH::BodyID> balls_;
};

}  // namespace

std::unique_ptr<Link> jolt(JPH::PhysicsSystem& system, JPH::TempAllocator& memory, JPH::JobSystem& jobs,
                           const JoltOptions& options) {
  if (options.substeps < 1)
    throw Error(ErrorCode::invalid_argument,
                "a Jolt link needs 1 substep or more, not " + std::to_string(options.substeps));
  auto link = std::make_unique<JoltLink>(system, memory, jobs, options);
  link->refresh();
  return link;
}

}  // namespace gimbal::link
