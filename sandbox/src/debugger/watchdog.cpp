#include "watchdog.hpp"

#include "link_access.hpp"

#include <fmt/format.h>

namespace gimbal::sandbox::detail {
namespace {

std::string complaint(std::string_view kind, double value) {
  if (kind == "not_finite") return "has a pose or a vertex that is not finite";
  if (kind == "rotation") return fmt::format("has a rotation of length {:.3g}, where it should be 1", value);
  if (kind == "repeated") return "was reported twice by its link";
  if (kind == "speed") return fmt::format("has run away, at a speed of {:.4g}", value);
  return fmt::format("gained most in a jump of the world's kinetic energy to {:.4g}", value);
}

}  // namespace

std::string describe_body(link::BodyId id, std::string_view name) {
  const auto number = static_cast<std::uint64_t>(id);
  return name.empty() ? fmt::format("body {}", number) : fmt::format("body {} ({})", number, name);
}

double kinetic_energy(const link::Dynamics& body) {
  if (!(body.inverse_mass > 0)) return 0;
  const Vec3 momentum = link::detail::solve_symmetric(body.inverse_inertia, body.angular_velocity);
  return (static_cast<double>(dot(body.velocity, body.velocity)) / body.inverse_mass +
          dot(momentum, body.angular_velocity)) /
         2;
}

Watchdog::Finding Watchdog::check_state(const link::Link& link) {
  for (std::size_t i = 0; i < link.bodies().size(); ++i) {
    const link::Body& body = link.bodies()[i];
    const auto& [position, q] = link.poses()[i];
    const float square = q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w;
    if (!is_finite(position) || !std::isfinite(square)) return {"not_finite", &body};
    if (std::abs(square - 1) > 0.2F) return {"rotation", &body, std::sqrt(square)};

    const link::VertexArray points = body.motion == link::Motion::deforming ? link.vertices(body) : link::VertexArray{};
    for (std::size_t k = 0; k < points.count; ++k)
      if (!is_finite(points[k])) return {"not_finite", &body};
  }
  return {"repeated", link.find(link::detail::LinkAccess::repeated_body(link))};
}

Watchdog::Finding Watchdog::check_speed(const link::Link& link, double limit) {
  Finding fastest{"speed", nullptr, limit};
  for (const link::Body& body : link.bodies()) {
    const double speed = body.motion == link::Motion::fixed ? 0 : length(link.dynamics(body).velocity);
    if (speed > fastest.value) fastest = {"speed", &body, speed};
  }
  return fastest;
}

Watchdog::Finding Watchdog::check_energy(const link::Link& link, const Sight& sight, double factor, Energies& past) {
  Finding gainer{"energy"};
  double total = 0, mass = 0, count = 0, largest_gain = 0;
  past.of_bodies.resize(link.bodies().size());
  for (std::size_t i = 0; i < link.bodies().size(); ++i) {
    const link::Dynamics body = link.dynamics(link.bodies()[i]);
    if (!(body.inverse_mass > 0)) continue;
    const double energy = kinetic_energy(body);
    const double gain = energy - std::exchange(past.of_bodies[i], energy);
    if (gain > largest_gain) gainer.body = &link.bodies()[i], largest_gain = gain;
    total += energy;
    mass += 1 / body.inverse_mass;
    ++count;
  }

  // No jump is what all would gain in a few steps of falling, or one body by moving at 2 units a second.
  const double falling_speed = 35 * (sight.time - std::exchange(past.time, sight.time));
  const double usual = std::max(mass * falling_speed * falling_speed / 2, 2 * mass / std::max(count, 1.0));
  const bool jumped = total > factor * std::ranges::max(past.recent_totals) + usual;
  past.recent_totals[sight.step % past.recent_totals.size()] = total;

  // Nor is what a new body brings, or the user's hand.
  const bool follows = std::exchange(past.step, sight.step) + 1 == sight.step;
  const bool same_bodies = std::exchange(past.revision, link.revision()) == link.revision();
  gainer.value = total;
  return jumped && follows && same_bodies && !link.grabbed_point() ? gainer : Finding{};
}

std::optional<Fault> Watchdog::check(const Sight& sight, const ViewState& view) {
  std::optional<Fault> first;
  worlds_.resize(sight.links.size());
  for (std::size_t world = 0; world < sight.links.size(); ++world) {
    const link::Link& link = *sight.links[world];
    Watched& watched = worlds_[world];
    const std::array<Finding, 3> findings{
        check_state(link), view.watch_speed.on ? check_speed(link, view.watch_speed.limit) : Finding{},
        view.watch_energy.on ? check_energy(link, sight, view.watch_energy.limit, watched.energies) : Finding{}};

    for (std::size_t i = 0; i < findings.size(); ++i) {
      const auto& [kind, body, value] = findings[i];
      if (std::exchange(watched.at_fault[i], body != nullptr) || !body || first) continue;
      const std::string name = link.body_name(*body);
      first = {kind,
               sight.step,
               {world, body->id},
               name,
               fmt::format("at step {}, {}'s {} {}", sight.step, link.engine(), describe_body(body->id, name),
                           complaint(kind, value))};
    }
  }
  return first;
}

}  // namespace gimbal::sandbox::detail
