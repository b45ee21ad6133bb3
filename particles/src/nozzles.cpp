#include "nozzles.hpp"

#include "checks.hpp"

#include <gimbal/support/fail.hpp>

#include <numbers>

namespace gimbal::particles::detail {
namespace {

/// A stream leaves a little loose. Packed tight, each step's new layers would press on the last, and it would burst.
constexpr float looseness = 1.12F;

bool inside(const Bounds& box, Vec3 p) {
  return std::min({p.x - box.lower.x, p.y - box.lower.y, p.z - box.lower.z, box.upper.x - p.x, box.upper.y - p.y,
                   box.upper.z - p.z}) > 0;
}

/// In squares of the spacing.
float nozzle_area(const Emitter& emitter, const FluidDesc& fluid) {
  const float radius = emitter.radius / fluid.spacing;
  return std::numbers::pi_v<float> * radius * radius;
}

/// The points of a square lattice nearest to the origin, as many as cover an area, moved so that their mean is there.
std::vector<Vec2> disc_points(float area) {
  const int reach = static_cast<int>(std::sqrt(area / std::numbers::pi_v<float>)) + 2;
  std::vector<Vec2> points;
  for (int i = -reach; i <= reach; ++i)
    for (int j = -reach; j <= reach; ++j) points.push_back({static_cast<float>(i), static_cast<float>(j)});
  std::ranges::stable_sort(points, {}, [](Vec2 p) { return p.x * p.x + p.y * p.y; });
  points.resize(static_cast<std::size_t>(std::max(std::ceil(area), 1.0F)));

  Vec2 sum;
  for (const Vec2 p : points) sum = {sum.x + p.x, sum.y + p.y};
  const auto count = static_cast<float>(points.size());
  for (Vec2& p : points) p = {p.x - sum.x / count, p.y - sum.y / count};
  return points;
}

/// Those of the nozzle's points that are in the tank.
std::vector<Vec3> nozzle_layer(const Emitter& emitter, const FluidDesc& fluid) {
  require_finite("fluid: an emitter's position", emitter.position);
  require_finite("fluid: an emitter's velocity", emitter.velocity);
  require_positive("fluid: an emitter's radius", emitter.radius);
  const float radius = emitter.radius / fluid.spacing;
  if (radius * radius > static_cast<float>(fluid.capacity))
    fail(ErrorCode::limit_exceeded, "fluid: one layer of an emitter of radius {} does not fit a capacity of {}",
         emitter.radius, fluid.capacity);

  const Vec3 along = normalize(emitter.velocity);
  std::vector<Vec3> layer;
  if (along == Vec3{}) return layer;
  const Vec3 side = normalize(cross(along, std::abs(along.y) < 0.9F ? Vec3{0, 1, 0} : Vec3{1, 0, 0}));
  for (const auto [x, y] : disc_points(looseness * nozzle_area(emitter, fluid))) {
    const Vec3 point = emitter.position + (side * x + cross(along, side) * y) * fluid.spacing;
    if (inside(fluid.tank, point)) layer.push_back(point);
  }
  if (layer.empty()) throw Error(ErrorCode::out_of_range, "fluid: an emitter is outside the tank");
  return layer;
}

}  // namespace

void Nozzles::set(std::span<const Emitter> emitters, const FluidDesc& fluid) {
  std::vector<Nozzle> next;
  for (const Emitter& emitter : emitters) {
    const double wait = next.size() < nozzles_.size() ? nozzles_[next.size()].wait : 0;
    std::vector<Vec3> layer = nozzle_layer(emitter, fluid);
    // A layer has more points than the area holds, and the layers are as much further apart.
    const double area = std::max(nozzle_area(emitter, fluid), 1e-9F);
    const double pitch = fluid.spacing * std::ceil(looseness * static_cast<float>(area)) / area;
    next.push_back({emitter.velocity, emitter.liquid, std::move(layer), pitch, std::min(wait, pitch)});
  }
  nozzles_ = std::move(next);
}

std::uint64_t Nozzles::most_in(float seconds) const {
  std::uint64_t most = 0;
  for (const Nozzle& nozzle : nozzles_)
    most += nozzle.layer.size() * static_cast<std::uint64_t>(length(nozzle.velocity) * seconds / nozzle.pitch + 2);
  return most;
}

std::span<const float4> Nozzles::emit(float seconds, const FluidDesc& fluid) {
  born_.clear();
  for (Nozzle& nozzle : nozzles_) {
    const double speed = length(nozzle.velocity);
    for (nozzle.wait -= speed * seconds; nozzle.wait < 0; nozzle.wait += nozzle.pitch) {
      const auto age = static_cast<float>(-nozzle.wait / speed);
      for (const Vec3 point : nozzle.layer) {
        born_.push_back(pack(point + (nozzle.velocity + fluid.gravity * (age / 2)) * age, 1));
        born_.push_back(pack(nozzle.velocity + fluid.gravity * age, nozzle.liquid == Liquid::first ? 0 : 1));
      }
    }
  }
  return born_;
}

}  // namespace gimbal::particles::detail
