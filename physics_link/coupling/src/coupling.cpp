#include <gimbal/physics_link/coupling.hpp>
#include <gimbal/support/fail.hpp>

#include <map>
#include <numbers>
#include <unordered_map>

namespace gimbal::link {
namespace {

using particles::ColliderBody;
using particles::ColliderKind;
using particles::ColliderMesh;
using particles::ColliderShape;
using MeshPointer = std::shared_ptr<const ColliderMesh>;

/// About twice gravity, in metres a second squared.
constexpr float steady_acceleration = 20;
constexpr std::size_t frictions_a_step = 64;

Vec3 times(const std::array<Vec3, 3>& rows, Vec3 v) { return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)}; }
Vec3 at_most(Vec3 v, float size) { return length(v) > size ? normalize(v) * size : v; }

MeshPointer unit_cone() {
  constexpr int sides = 24;
  ColliderMesh cone{.positions = {{0, 1, 0}}};
  for (int i = 0; i < sides; ++i) {
    const float angle = 2 * std::numbers::pi_v<float> * static_cast<float>(i) / sides;
    cone.positions.push_back({std::cos(angle), -1, std::sin(angle)});
  }
  return std::make_shared<const ColliderMesh>(std::move(cone));
}

/// A coupled body, and what the last step did to it.
struct Tracked {
  BodyId id{};
  std::size_t index = 0;  ///< In the link's list.
  float friction = 0;
  float last_seconds = 0;
  Vec3 last_velocity, last_spin;
  Vec3 pushed_velocity, pushed_spin;  ///< The changes that the particles made.

  /// Whatever else changed the velocity in the last step is taken to go on: gravity, a floor, a joint, a motor. The
  /// bound keeps a collision, which does not go on, from being repeated.
  void predict(ColliderBody& body) const {
    if (last_seconds == 0 || body.inverse_mass == 0) return;
    const float bound = length(pushed_velocity) + steady_acceleration * last_seconds;
    body.acceleration = at_most(body.velocity - last_velocity - pushed_velocity, bound) / last_seconds;
    body.angular_acceleration =
        at_most(body.angular_velocity - last_spin - pushed_spin, length(pushed_spin)) / last_seconds;
  }
};

}  // namespace

struct Coupling::Impl {
  using Meshes = std::map<std::shared_ptr<const Geometry>, MeshPointer>;

  gimbal::detail::Tether<Link> link;
  gimbal::detail::Tether<particles::Colliders> colliders;
  std::function<bool(const Body&)> couples;
  MeshPointer cone = unit_cone();
  MeshPointer ellipsoid = std::make_shared<const ColliderMesh>(ColliderMesh{.positions = spread_directions(256)});
  Meshes meshes;
  std::uint64_t revision = 0;
  std::size_t frictions_asked = 0;
  std::vector<Tracked> tracked;
  std::vector<ColliderBody> bodies;
  std::vector<BodyField> fields;

  /// An endless one holds on any slope, as a large one does.
  float friction_of(const Body& body) {
    fields.clear();
    link->body_fields(body, fields);
    const auto found = std::ranges::find(fields, "friction", &BodyField::name);
    return found != fields.end() && found->value >= 0 ? static_cast<float>(std::min(found->value, 1e4))
                                                      : ColliderShape{}.friction;
  }

  /// Asking every body in every step would cost more than the rest of the coupling, so a large world is asked in turns.
  bool friction_changed() {
    for (std::size_t i = 0; i < std::min(tracked.size(), frictions_a_step); ++i) {
      const Tracked& body = tracked[frictions_asked++ % tracked.size()];
      if (friction_of(link->bodies()[body.index]) != body.friction) return true;
    }
    return false;
  }

  /// The same geometry keeps its pointer from one revision to the next, so the colliders prepare it once.
  MeshPointer mesh_of(const Part& part, Meshes& kept) {
    if (!part.geometry) return nullptr;
    MeshPointer& mesh = meshes[part.geometry];
    if (!mesh)
      mesh = std::make_shared<const ColliderMesh>(ColliderMesh{part.geometry->positions, part.geometry->indices});
    return kept[part.geometry] = mesh;
  }

  std::optional<ColliderShape> shape_of(const Part& part, float friction, Meshes& kept) {
    const auto as = [&](ColliderKind kind, MeshPointer mesh = nullptr) {
      return ColliderShape{.kind = kind,
                           .size = part.size,
                           .pose = part.pose,
                           .body = static_cast<std::uint32_t>(tracked.size()),
                           .friction = friction,
                           .mesh = std::move(mesh)};
    };
    const bool round = part.size.x == part.size.y && part.size.x == part.size.z;
    switch (part.kind) {
      case PartKind::sphere:
        return round ? as(ColliderKind::sphere) : as(ColliderKind::hull, ellipsoid);
      case PartKind::box:
        return as(ColliderKind::box);
      case PartKind::capsule:
        return as(ColliderKind::capsule);
      case PartKind::cylinder:
        return as(ColliderKind::cylinder);
      case PartKind::cone:
        return as(ColliderKind::hull, cone);
      case PartKind::plane:
        return as(ColliderKind::plane);
      case PartKind::hull:
        return as(ColliderKind::hull, mesh_of(part, kept));
      case PartKind::triangles:
        return as(ColliderKind::triangles, mesh_of(part, kept));
      case PartKind::height_field:
        return as(ColliderKind::height_field, mesh_of(part, kept));
      case PartKind::lines:
        break;
    }
    return std::nullopt;
  }

  void send_shapes() {
    std::unordered_map<BodyId, Tracked> before;
    for (const Tracked& body : tracked) before[body.id] = body;
    tracked.clear();
    Meshes kept;
    std::vector<ColliderShape> shapes;
    for (std::size_t index = 0; const Body& body : link->bodies()) {
      ++index;
      if (body.motion == Motion::deforming || body.motion == Motion::trigger || (couples && !couples(body))) continue;
      const float friction = friction_of(body);
      for (const Part& part : link->shape(body))
        if (auto shape = shape_of(part, friction, kept)) shapes.push_back(std::move(*shape));
      tracked.push_back(before[body.id]);
      tracked.back().id = body.id;
      tracked.back().friction = friction;
      tracked.back().index = index - 1;
    }

    meshes = std::move(kept);
    colliders->set_shapes(shapes);
    revision = link->revision();
  }

  void send_bodies() {
    bodies.clear();
    for (const Tracked& body : tracked) {
      const Pose& pose = link->poses()[body.index];
      const Body& linked = link->bodies()[body.index];
      const Dynamics dynamics = link->dynamics(linked);
      const bool dynamic = linked.motion == Motion::dynamic && dynamics.inverse_mass > 0;
      bodies.push_back({.pose = pose,
                        .center_of_mass = dynamics.center_of_mass - pose.position,
                        .velocity = dynamics.velocity,
                        .angular_velocity = dynamics.angular_velocity,
                        .inverse_mass = dynamic ? dynamics.inverse_mass : 0,
                        .inverse_inertia = dynamics.inverse_inertia});
      body.predict(bodies.back());
    }
    colliders->set_bodies(bodies);
  }

  void apply_impulses(float seconds) {
    if (std::ranges::none_of(bodies, [](const ColliderBody& body) { return body.inverse_mass > 0; })) return;
    const std::span<const particles::BodyImpulse> impulses = colliders->read_impulses();
    for (std::size_t i = 0; i < tracked.size(); ++i) {
      const auto& [linear, angular] = impulses[i];
      Tracked& body = tracked[i];
      body.last_seconds = seconds;
      body.last_velocity = bodies[i].velocity;
      body.last_spin = bodies[i].angular_velocity;
      body.pushed_velocity = linear * bodies[i].inverse_mass;
      body.pushed_spin = times(bodies[i].inverse_inertia, angular);
      if (bodies[i].inverse_mass > 0 && (linear != Vec3{} || angular != Vec3{}))
        link->apply_impulse(link->bodies()[body.index], {linear, angular});
    }
  }
};

Coupling::Coupling(Link& link, particles::Colliders& colliders, CouplingOptions options)
    : impl_(std::make_unique<Impl>(Impl{{link, "the coupling's link has been destroyed"},
                                        {colliders, "the coupling's colliders have been destroyed or replaced"},
                                        std::move(options.couples)})) {
  link.refresh();
  impl_->send_shapes();
  impl_->send_bodies();
}

Coupling::Coupling(Coupling&&) noexcept = default;
Coupling& Coupling::operator=(Coupling&&) noexcept = default;
Coupling::~Coupling() = default;

void Coupling::step(float seconds, const std::function<void()>& solve) {
  if (!(seconds > 0) || !std::isfinite(seconds))
    fail(ErrorCode::invalid_argument, "coupling: the time step must be positive and finite, not {}", seconds);
  // The caller may have moved, added or removed bodies since the link's last step.
  impl_->link->refresh();
  if (impl_->link->revision() != impl_->revision || impl_->friction_changed()) impl_->send_shapes();
  impl_->send_bodies();
  solve();
  impl_->apply_impulses(seconds);
}

Impulse Coupling::impulse_on(BodyId body) const {
  const auto found = std::ranges::find(impl_->tracked, body, &Tracked::id);
  if (found == impl_->tracked.end()) return {};
  const particles::BodyImpulse sum = impl_->colliders->read_impulses()[found - impl_->tracked.begin()];
  return {sum.linear, sum.angular};
}

}  // namespace gimbal::link
