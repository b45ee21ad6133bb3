#pragma once

#include "core.hpp"

namespace gimbal::hal::detail {

/// The state behind Commands.
class Recording {
public:
  explicit Recording(std::shared_ptr<Core> device) : core(std::move(device)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { clear(); }

  /// The list, for adding to. Any replay of it is dropped.
  ListBuilder& edit();
  /// Notes that the commands name a resource, which must then be alive at each submit.
  void use(Slot& slot, bool write);
  /// Has the next command's `target` bytes copied from `value` at each submit.
  void follow(std::shared_ptr<const void> value, backend::Slice target);
  void require_no_pass(std::string_view action) const;

  std::uint64_t submit();
  void clear() noexcept;

  struct Pass {
    TargetLayout layout;
    Rect area;
    std::array<const Slot*, 2 * max_color_targets + 1> targets{};
    std::array<backend::Slice, max_uniform_blocks> last_uniforms{};  ///< Shared by draws that repeat them.
    std::optional<backend::BeginPass> to_spoil;  ///< Set if validation must overwrite what it does not store.
  };
  struct Timing {
    Timer timer;
    bool stopped = false;
  };

  const std::shared_ptr<Core> core;
  std::optional<Pass> pass;
  std::vector<Timing> timings;
  std::vector<std::uint64_t> scratch;

  // Working space of the command being recorded, kept to spare allocations.
  std::vector<Extent> extents;
  std::vector<Touch> touches;
  std::vector<backend::Range> ranges;

private:
  struct Use {
    Slot* slot;
    std::uint64_t bits;
    bool write;
  };
  struct Followed {
    std::shared_ptr<const void> value;
    backend::Patch patch;
  };

  void check_ready();
  void capture_values();
  void drop_replay();

  ListBuilder list_;
  std::vector<Use> uses_;
  std::vector<Followed> followed_;
  std::vector<backend::Patch> patches_;
  std::unique_ptr<backend::Replay> replay_;
  std::uint64_t submits_ = 0;  // Since the last change.
  std::uint64_t last_ticket_ = 0;
};

}  // namespace gimbal::hal::detail
