#pragma once

#include <bitset>

#include "resources.hpp"

namespace gimbal::hal::detail {

/// Memory that a command reads or writes.
struct Touch {
  Extent extent;
  bool write = false;
};

/// Works out which earlier commands each new one must follow, and where barriers go.
///
/// It looks back only as far as the last fence: a command that follows all before it and precedes all after it. A fence
/// is forced every `window` commands, which keeps the cost of recording linear.
class Hazards {
public:
  /// Sets `barrier` and `after` of the command at `index`, appending to `dependencies`.
  void order(backend::Command& command, std::uint32_t index, std::span<const Touch> touches,
             std::vector<std::uint32_t>& dependencies);
  void fence(backend::Command& command, std::uint32_t index, std::vector<std::uint32_t>& dependencies);
  void clear();

private:
  static constexpr std::size_t window = 256;
  using Set = std::bitset<window>;  // Of positions in `recent_`.

  struct Recent {
    std::uint32_t index;
    Set ancestors;
  };
  struct Outstanding {
    Touch touch;
    std::size_t position;
  };

  /// Returns all that the command follows, directly or not.
  Set link(backend::Command& command, std::uint32_t index, const Set& needed, std::vector<std::uint32_t>& dependencies);

  std::vector<Recent> recent_;
  std::vector<Outstanding> outstanding_;
  bool starts_with_fence_ = false;
  std::uint32_t last_barrier_ = 0;
};

}  // namespace gimbal::hal::detail
