#include "difference.hpp"

#include "world_replay.hpp"

#include <bit>

namespace gimbal::link::recording {
namespace {

using Cause = Difference::Cause;

template <class T> bool same_bits(const T& a, const T& b) {
  using Words = std::array<std::uint32_t, sizeof(T) / 4>;
  return std::bit_cast<Words>(a) == std::bit_cast<Words>(b);
}

/// A position that is not a number is as far away as can be.
float gap_between(Vec3 a, Vec3 b) { return is_finite(a - b) ? length(a - b) : std::numeric_limits<float>::infinity(); }

std::optional<Difference> compare_body(const ReplayLink& first, const Body& body, const ReplayLink& second) {
  const auto place = static_cast<std::size_t>(&body - first.bodies().data());
  const bool same_place = place < second.bodies().size() && second.bodies()[place].id == body.id;
  const Body* twin = same_place ? &second.bodies()[place] : second.find(body.id);
  if (!twin) return Difference{Cause::presence};

  const auto twin_place = static_cast<std::size_t>(twin - second.bodies().data());
  const Pose &pose = first.poses()[place], &twin_pose = second.poses()[twin_place];
  const std::span<const std::uint16_t> pushes = first.pushes(), twin_pushes = second.pushes();
  if (!pushes.empty() && !twin_pushes.empty() && pushes[place] != twin_pushes[twin_place])
    return Difference{.cause = Cause::motion, .distance = gap_between(pose.position, twin_pose.position)};
  if (!same_bits(pose, twin_pose))
    return Difference{.cause = Cause::pose, .distance = gap_between(pose.position, twin_pose.position)};
  if (body.motion != Motion::deforming) return {};

  const std::span<const Vec3> points = first.points(body.id), twin_points = second.points(body.id);
  if (points.size() != twin_points.size()) return Difference{Cause::vertices};
  float farthest = -1;
  for (std::size_t i = 0; i < points.size(); ++i)
    if (!same_bits(points[i], twin_points[i])) farthest = std::max(farthest, gap_between(points[i], twin_points[i]));
  if (farthest < 0) return {};
  return Difference{.cause = Cause::vertices, .distance = farthest};
}

std::optional<Difference> compare_worlds(const ReplayLink& first, const ReplayLink& second) {
  std::optional<Difference> worst;
  for (const Body& body : first.bodies()) {
    const std::optional<Difference> found = compare_body(first, body, second);
    if (!found || (worst && std::pair(worst->cause, -worst->distance) <= std::pair(found->cause, -found->distance)))
      continue;
    worst = found;
    worst->body = body.id;
    worst->name = first.body_name(body);
  }

  if (second.bodies().size() > first.bodies().size())
    for (const Body& body : second.bodies())
      if (!first.find(body.id))
        return Difference{.cause = Cause::presence, .body = body.id, .name = second.body_name(body)};
  return worst;
}

}  // namespace

std::optional<Difference> first_difference(const Archive& first, const Archive& second) {
  WorldReplay one(first), other(second);
  for (std::uint64_t step = std::max(first.moment(0).step, second.moment(0).step);; ++step) {
    const std::size_t in_first = first.find_step(step), in_second = second.find_step(step);
    if (in_first == first.moment_count() || in_second == second.moment_count()) return {};
    one.seek(in_first);
    other.seek(in_second);
    if (one.links().size() != other.links().size()) return Difference{Cause::worlds, step};

    for (std::size_t world = 0; world < one.links().size(); ++world) {
      std::optional<Difference> found = compare_worlds(*one.links()[world], *other.links()[world]);
      if (!found) continue;
      found->step = step;
      found->world = world;
      return found;
    }
  }
}

}  // namespace gimbal::link::recording
