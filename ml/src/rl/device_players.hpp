#pragma once

#include <gimbal/ml/detail/repeated.hpp>

#include "device_players.kernel.hpp"
#include "rounds.hpp"

namespace gimbal::rl::detail {

/// A task's environments on a device, with an actor that plays them. A step of all of them is one replayed recording.
class DevicePlayers {
public:
  struct Setup {
    std::uint32_t environments;
    std::uint64_t seed;
    std::uint64_t warmup = 0;  ///< As in a Plan.
    /// Each environment then plays one episode, with the likeliest actions.
    bool evaluating = false;
  };

  /// The steps are written to `rows`, round after round. The task must outlive the players.
  DevicePlayers(const TaskDesc& task, const DeviceActor& actor, const ml::Floats& rows, const Setup& setup);
  DevicePlayers(const DevicePlayers&) = delete;
  DevicePlayers& operator=(const DevicePlayers&) = delete;

  /// Submits that many steps, within one round in training. It adds the returns of the episodes that ended in the
  /// call before, and so leaves the device work to do while it waits.
  void play(std::uint32_t count, std::vector<float>& returns);
  /// Waits for the rest. Both throw what went wrong in an environment.
  void finish(std::vector<float>& returns);
  /// Of an evaluation that has finished.
  std::vector<Episode> episodes() const;

  /// The unfinished episodes.
  void add_to(ml::TensorFile& file) const;
  void restore(const ml::TensorFile& file, std::uint64_t ticks);

private:
  void record_step(hal::Commands& commands) const;
  void take_news(std::size_t copy, std::vector<float>& returns);
  [[noreturn]] void report_fault() const;
  DeviceViews views() const { return {starts_, actions_, observations_, outcomes_, figures_}; }

  const TaskDesc& task_;
  hal::Device device_;
  std::uint32_t count_;
  DeviceActor actor_;
  ml::Floats rows_;
  std::unique_ptr<DeviceEnvironment> environment_;
  std::vector<std::string> figure_names_;

  compute::Array<uint4> starts_;
  compute::Array<float> actions_;
  compute::Array<float> observations_;
  compute::Array<float2> outcomes_;
  compute::Array<float> figures_;
  compute::Array<float> kept_figures_;
  compute::Array<float2> ranges_;
  compute::Array<player_kernels::Tally> tallies_;
  compute::Array<std::uint32_t> news_;

  ml::Floats inputs_;
  ml::Pass pass_;
  player_kernels::Layout layout_;
  ml::detail::Repeated step_;

  /// The host reads one copy of the news while the device fills the other.
  struct NewsCopy {
    hal::Owned<hal::Buffer<std::uint32_t>> words;
    hal::Commands fetch;
    bool unread = false;
  };
  std::vector<NewsCopy> copies_;
  std::size_t next_copy_ = 0;
};

}  // namespace gimbal::rl::detail
