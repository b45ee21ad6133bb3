// Picking, grabbing and throwing. A grab is an impulse before each step and not a joint in the engine, so it works
// alike on every engine, and nothing dangles when the program deletes the body in hand.
#include "link_state.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::link {
namespace {

using Symmetric = std::array<Vec3, 3>;

constexpr float closed_each_step = 0.25F;  // Of the gap between the grabbed point and its target.
constexpr float spin_lost_each_step = 0.2F;
constexpr std::size_t balls_kept = 64;

Vec3 times(const Symmetric& m, Vec3 v) { return {dot(m[0], v), dot(m[1], v), dot(m[2], v)}; }

/// What gives a point of the body this velocity, and calms its spin.
Impulse impulse_for(const Dynamics& body, Vec3 point, Vec3 velocity) {
  const Vec3 arm = point - body.center_of_mass;
  const auto response = [&](Vec3 push) {
    return push * body.inverse_mass + cross(times(body.inverse_inertia, cross(arm, push)), arm);
  };
  const Vec3 brake = detail::solve_symmetric(body.inverse_inertia, body.angular_velocity * -spin_lost_each_step);
  const Vec3 spin = body.angular_velocity + times(body.inverse_inertia, brake);
  const Vec3 push = detail::solve_symmetric({response({1, 0, 0}), response({0, 1, 0}), response({0, 0, 1})},
                                            velocity - body.velocity - cross(spin, arm));
  return {push, brake + cross(arm, push)};
}

std::size_t nearest_vertex(const VertexArray& points, Vec3 to) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < points.count; ++i)
    if (length(points[i] - to) < length(points[best] - to)) best = i;
  return best;
}

}  // namespace

Vec3 detail::solve_symmetric(Symmetric m, Vec3 v) {
  const float trace = m[0].x + m[1].y + m[2].z;
  if (!(trace > 0)) return {};
  constexpr float damping = 1e-4F;
  m = {m[0] / trace + Vec3{damping, 0, 0}, m[1] / trace + Vec3{0, damping, 0}, m[2] / trace + Vec3{0, 0, damping}};
  const Symmetric adjugate{cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])};
  return times(adjugate, v) / (dot(m[0], adjugate[0]) * trace);
}

std::optional<Hit> Link::ray_cast(const Ray& ray, float reach) {
  const Ray unit{ray.origin, normalize(ray.direction)};
  if (!is_finite(unit.origin) || !is_finite(unit.direction) || unit.direction == Vec3{})
    throw Error(ErrorCode::invalid_argument, "a ray needs a finite origin and a finite direction that is not zero");
  if (!(reach > 0) || !std::isfinite(reach))
    fail(ErrorCode::invalid_argument, "a ray's reach must be positive and finite, not {}", reach);
  refresh();

  const std::optional<NativeHit> hit = cast(unit, reach);
  const Body* body = hit ? find(hit->native) : nullptr;
  if (!body) return {};
  return Hit{body->id, unit.origin + unit.direction * hit->distance, normalize(hit->normal), hit->distance};
}

bool Link::grab(BodyId body, Vec3 point) {
  if (!is_finite(point)) throw Error(ErrorCode::not_finite, "the point to grab is not finite");
  release();
  refresh();
  const Body* held = find(body);
  if (!held) return false;

  Impl::Grab grab{.body = body, .local_point = inverse(pose(held->id)) * point, .target = point};
  if (held->motion == Motion::deforming)
    grab.vertex = nearest_vertex(vertices(*held), grab.local_point);
  else if (!(dynamics(*held).inverse_mass > 0))
    return false;
  impl_->grab = grab;
  return true;
}

void Link::drag(Vec3 target) {
  if (!is_finite(target)) throw Error(ErrorCode::not_finite, "the point to drag to is not finite");
  if (impl_->grab) impl_->grab->target = target;
}

void Link::release() { impl_->grab.reset(); }

std::optional<Vec3> Link::grabbed_point() const {
  const Body* held = impl_->grab ? find(impl_->grab->body) : nullptr;
  if (!held) return {};
  if (held->motion != Motion::deforming) return pose(held->id) * impl_->grab->local_point;
  const VertexArray points = vertices(*held);
  if (impl_->grab->vertex >= points.count) return {};
  return pose(held->id) * points[impl_->grab->vertex];
}

void Link::pull(float seconds) {
  refresh();
  const std::optional<Vec3> point = grabbed_point();
  if (!point) return release();
  const Body& held = *find(impl_->grab->body);
  const Vec3 gap_a_step = (impl_->grab->target - *point) / seconds;
  if (held.motion == Motion::deforming) return move_vertex(held, impl_->grab->vertex, gap_a_step);
  const Impulse impulse = impulse_for(dynamics(held), *point, gap_a_step * closed_each_step);
  if (is_finite(impulse.linear) && is_finite(impulse.angular)) apply_impulse(held, impulse);
}

BodyId Link::throw_ball(const Ball& ball) {
  if (!is_finite(ball.position) || !is_finite(ball.velocity) || !std::isfinite(ball.radius + ball.mass))
    throw Error(ErrorCode::not_finite, "a ball's position, velocity, radius and mass must be finite");
  if (ball.radius <= 0 || ball.mass <= 0)
    fail(ErrorCode::invalid_argument, "a ball needs a positive radius and mass, not {} and {}", ball.radius, ball.mass);
  const std::optional<Native> added = add_ball(ball, impl_->balls_thrown++ % balls_kept);
  refresh();
  const Body* body = added ? find(*added) : nullptr;
  return body ? body->id : BodyId::none;
}

}  // namespace gimbal::link
