#pragma once

#include "skins.hpp"

namespace gimbal::particles::detail {

/// Records the substeps of solvers in turn, and replays them for as long as nothing changes.
class Stepper {
public:
  /// For a solver that is stepped alone. `colliders` may be null.
  Stepper(const hal::Device& device, Colliders* colliders, Solver& solver);
  /// For a group.
  Stepper(const hal::Device& device, Colliders& colliders, const std::vector<Solver*>& solvers);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper();

  void step(float seconds);

private:
  struct Member {
    gimbal::detail::Tether<Solver> solver;
    std::uint32_t skin = Substep::no_shape;
    std::uint64_t revision = 0;
  };

  void record(float seconds, std::uint32_t count);

  hal::Device device_;
  GivenColliders colliders_;
  bool is_group_;
  std::vector<Member> members_;
  std::optional<Skins> skins_;
  hal::Commands commands_;
  float recorded_seconds_ = 0;  ///< 0 when the recording is out of date.
  std::uint32_t recorded_count_ = 0;
};

}  // namespace gimbal::particles::detail
