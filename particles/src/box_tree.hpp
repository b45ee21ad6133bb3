#pragma once

#include <gimbal/hal/device.hpp>
#include <gimbal/hal/math.hpp>

#include <span>
#include <vector>

namespace gimbal::particles::detail {

/// The shape of a tree of boxes whose leaves keep their order while they move: see `Collider_Walk`.
class BoxTree {
public:
  explicit BoxTree(std::uint64_t leaves);

  /// The first of its elements. Leaf i is at elements 1 + 2i and 2 + 2i.
  float4 header() const;
  /// How many elements it takes.
  std::uint64_t size() const { return size_; }
  /// Records the fit of the boxes over the leaves, for a tree of at most this size that starts at `root`. Nothing is
  /// done while the one element of `needed` is 0.
  void fit(hal::Commands& commands, hal::View<float4> elements, std::uint32_t root,
           hal::View<std::uint32_t> needed) const;

private:
  std::uint64_t leaves_;
  std::uint32_t top_ = 0;
  std::uint64_t top_start_ = 1;
  std::uint64_t size_ = 0;
};

/// The indices of `centers` in an order for leaves, which keeps those that share a box close together. `groups`
/// may give each a number, in rising order, and those of different groups are then not mixed, since they may part.
std::vector<std::uint32_t> leaf_order(std::span<const Vec3> centers, std::span<const std::uint32_t> groups = {});
/// The same for triangles, as their corners.
std::vector<std::uint32_t> triangles_in_leaf_order(std::span<const Vec3> positions,
                                                   std::span<const std::uint32_t> triangles);

}  // namespace gimbal::particles::detail
