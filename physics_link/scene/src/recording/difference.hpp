#pragma once

#include "tables.hpp"

#include <gimbal/physics_link/link.hpp>

namespace gimbal::link::recording {

/// Where two runs part.
struct Difference {
  enum class Cause : std::uint8_t {
    worlds,    ///< They have different numbers of worlds.
    presence,  ///< Only one has the body.
    motion,    ///< The body went into the step with another velocity, mass or inertia.
    pose,
    vertices,
  };

  Cause cause = Cause::pose;
  std::uint64_t step = 0;
  std::size_t world = 0;
  BodyId body{};
  std::string name;
  float distance = 0;  ///< Between its two positions after the step, or the two of its farthest vertex.
};

/// The first step at which any bit of a body differs, as far as both go. Of several bodies, it names one whose motion
/// differed before the step, or else the one that is farthest apart.
std::optional<Difference> first_difference(const Archive& first, const Archive& second);

}  // namespace gimbal::link::recording
