#pragma once

#include <gimbal/hal/device.hpp>
#include <gimbal/hal/math.hpp>

namespace gimbal::particles {

/// Each coordinate of a slot that holds no particle.
inline constexpr float nowhere = 1e30F;

/// False for an empty slot: one with a coordinate that is not finite, or is 1e18 or more in size.
inline bool is_alive(float4 position) {
  return std::abs(position.x) < 1e18F && std::abs(position.y) < 1e18F && std::abs(position.z) < 1e18F;
}

/// The most points, and how far each looks.
struct NeighborGridDesc {
  std::uint64_t capacity = 0;
  float radius = 0;  ///< Neighbours are nearer than this.
  Bounds bounds;     ///< Where most points are, if known. It changes the speed, and never the neighbours.
  float margin = 0;  ///< Cells are made for a radius this much larger, which `wide_layout` searches.
};

/// Sorts points by cell on the device, so that a kernel can visit their neighbours: see <gimbal/particles/grid.kernel>.
class NeighborGrid {
public:
  /// Sets aside room for `capacity` points.
  NeighborGrid(const hal::Device& device, const NeighborGridDesc& desc);

  /// Records the sort of at most `capacity` positions, which it does not change. Empty slots are left out.
  void build(hal::Commands& commands, hal::View<float4> positions) const;

  /// The positions by cell, each with its w, and then empty slots up to the capacity.
  hal::View<float4> sorted() const { return sorted_; }
  /// Where each of `sorted()` was in `positions`.
  hal::View<std::uint32_t> order() const { return order_; }
  /// One element: how many of `sorted()` are alive.
  hal::View<std::uint32_t> count() const { return starts_.view(cells_, 1); }
  /// These two are for FOR_EACH_NEIGHBOR.
  hal::View<std::uint32_t> starts() const { return starts_; }
  /// Pass it as a plain argument.
  uint4 layout() const { return layout_; }
  /// The same, for neighbours within the radius plus the margin.
  uint4 wide_layout() const { return wide_layout_; }

private:
  using Words = hal::Owned<hal::Buffer<std::uint32_t>>;

  std::uint64_t capacity_;
  std::uint32_t cells_ = 0;
  uint4 layout_{}, wide_layout_{};
  hal::Owned<hal::Buffer<float4>> sorted_;
  hal::Owned<hal::Buffer<uint2>> places_;
  Words order_, arrivals_, counts_, starts_;
};

}  // namespace gimbal::particles
