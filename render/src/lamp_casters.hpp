#pragma once

#include "culling.hpp"
#include "lamps.hpp"

namespace gimbal::render::detail {

/// Picks the instances that each shadow map of the lamps draws, and sends them to the device.
class LampCasters {
public:
  void prepare(const Frame& frame, std::span<const LampView> views);
  std::span<const Run> runs(std::uint32_t map) const {
    return std::span(runs_).subspan(starts_[map], starts_[map + 1] - starts_[map]);
  }
  /// What the runs count in.
  hal::View<PackedInstance> instances() const { return buffer_.view(); }

private:
  void pick(const SceneData& data, const LampView& view);

  std::vector<PackedInstance> picked_;
  std::vector<Run> runs_;
  std::array<std::size_t, most_lamp_maps + 1> starts_{};
  hal::Owned<hal::Buffer<PackedInstance>> buffer_;
};

}  // namespace gimbal::render::detail
