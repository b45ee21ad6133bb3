#include "nozzles.hpp"

#include "checks.hpp"

#include <gimbal/support/fail.hpp>

namespace gimbal::particles::detail {
namespace {

bool inside(const Bounds& box, Vec3 p) {
  return std::min({p.x - box.lower.x, p.y - box.lower.y, p.z - box.lower.z, box.upper.x - p.x, box.upper.y - p.y,
                   box.upper.z - p.z}) > 0;
}

/// The points of a square lattice that are in the nozzle's disc, and in the tank.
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
  const int reach = static_cast<int>(radius);
  for (int i = -reach; i <= reach; ++i)
    for (int j = -reach; j <= reach; ++j) {
      const Vec3 offset = side * static_cast<float>(i) + cross(along, side) * static_cast<float>(j);
      const Vec3 point = emitter.position + offset * fluid.spacing;
      if (static_cast<float>(i * i + j * j) <= radius * radius && inside(fluid.tank, point)) layer.push_back(point);
    }
  if (layer.empty()) throw Error(ErrorCode::out_of_range, "fluid: an emitter is outside the tank");
  return layer;
}

}  // namespace

void Nozzles::set(std::span<const Emitter> emitters, const FluidDesc& fluid) {
  std::vector<Nozzle> next;
  for (const Emitter& emitter : emitters) {
    const double wait = next.size() < nozzles_.size() ? nozzles_[next.size()].wait : 0;
    next.push_back({emitter.velocity, nozzle_layer(emitter, fluid), wait});
  }
  nozzles_ = std::move(next);
}

std::uint64_t Nozzles::most_in(float seconds, const FluidDesc& fluid) const {
  std::uint64_t most = 0;
  for (const Nozzle& nozzle : nozzles_)
    most += nozzle.layer.size() * static_cast<std::uint64_t>(length(nozzle.velocity) * seconds / fluid.spacing + 2);
  return most;
}

std::span<const float4> Nozzles::emit(float seconds, const FluidDesc& fluid) {
  born_.clear();
  for (Nozzle& nozzle : nozzles_) {
    const double speed = length(nozzle.velocity);
    for (nozzle.wait -= speed * seconds; nozzle.wait < 0; nozzle.wait += fluid.spacing) {
      const auto age = static_cast<float>(-nozzle.wait / speed);
      for (const Vec3 point : nozzle.layer) {
        born_.push_back(pack(point + (nozzle.velocity + fluid.gravity * (age / 2)) * age, 1));
        born_.push_back(pack(nozzle.velocity + fluid.gravity * age));
      }
    }
  }
  return born_;
}

}  // namespace gimbal::particles::detail
