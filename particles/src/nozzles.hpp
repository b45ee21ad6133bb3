#pragma once

#include <gimbal/particles/fluid.hpp>

namespace gimbal::particles::detail {

/// Turns emitters into layers of particles, so that each gives its area times its speed.
class Nozzles {
public:
  void set(std::span<const Emitter> emitters, const FluidDesc& fluid);
  /// No step of this length gives more particles.
  std::uint64_t most_in(float seconds) const;
  /// The position and velocity of each particle that left in a step, as they are at its end. A velocity's w is
  /// the liquid.
  std::span<const float4> emit(float seconds, const FluidDesc& fluid);

private:
  struct Nozzle {
    Vec3 velocity;
    Liquid liquid;
    std::vector<Vec3> layer;
    double pitch = 0;  ///< Metres of stream between two layers.
    double wait = 0;   ///< Metres of stream until the next layer.
  };
  std::vector<Nozzle> nozzles_;
  std::vector<float4> born_;
};

}  // namespace gimbal::particles::detail
