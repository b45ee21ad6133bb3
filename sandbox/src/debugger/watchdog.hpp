#pragma once

#include "session/view_state.hpp"
#include "sight.hpp"

namespace gimbal::sandbox::detail {

/// Something that a watchdog found.
struct Fault {
  std::string_view kind;  ///< not_finite, rotation, repeated, speed or energy.
  std::uint64_t step = 0;
  BodyRef body;
  std::string name;
  std::string message;
};

/// Looks at the worlds after each step for the first signs that a simulation has gone wrong.
class Watchdog {
public:
  /// The links must have just been refreshed. A fault that lasts is returned only when it begins.
  std::optional<Fault> check(const Sight& sight, const ViewState& view);

private:
  struct Energies {
    std::vector<double> of_bodies;
    std::array<double, 60> recent_totals{};
    std::optional<std::uint64_t> revision;
    std::uint64_t step = 0;
    double time = 0;
  };
  struct Finding {
    std::string_view kind;
    const link::Body* body = nullptr;
    double value = 0;
  };
  struct Watched {
    std::array<bool, 3> at_fault{};  ///< At the last check: its state, its speed and its energy.
    Energies energies;
  };

  static Finding check_energy(const link::Link& link, const Sight& sight, double factor, Energies& past);
  static Finding check_state(const link::Link& link);
  static Finding check_speed(const link::Link& link, double limit);

  std::vector<Watched> worlds_;
};

/// Of its motion and its spin.
double kinetic_energy(const link::Dynamics& body);

}  // namespace gimbal::sandbox::detail
