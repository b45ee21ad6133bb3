#include "box_tree.hpp"

#include "box_tree.kernel.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace gimbal::particles::detail {
namespace {

/// A search tries each box of the top level.
constexpr std::uint64_t most_top_boxes = 8;

std::uint64_t level_size(std::uint64_t leaves, std::uint32_t level) {
  return (leaves + (std::uint64_t{1} << 2 * level) - 1) >> 2 * level;
}

/// Cuts across the longest side, with a power of two before the cut, as the levels of the tree will.
void sort_into_halves(std::span<std::uint32_t> order, std::span<const Vec3> centers,
                      std::span<const std::uint32_t> groups) {
  if (order.size() <= 4) return;
  const std::size_t cut = std::bit_floor(order.size() - 1);
  const auto group_of = [&](std::uint32_t index) { return groups.empty() ? 0 : groups[index]; };
  const auto cut_group = std::ranges::equal_range(order, group_of(order[cut]), {}, group_of);

  Bounds bounds;
  for (const std::uint32_t index : cut_group) bounds.add(centers[index]);
  const Vec3 size = bounds.size();
  const auto axis = size.x >= std::max(size.y, size.z) ? &Vec3::x : size.y >= size.z ? &Vec3::y : &Vec3::z;

  std::ranges::nth_element(cut_group, order.begin() + static_cast<std::ptrdiff_t>(cut), {},
                           [&](std::uint32_t index) { return std::pair(centers[index].*axis, index); });
  sort_into_halves(order.first(cut), centers, groups);
  sort_into_halves(order.subspan(cut), centers, groups);
}

}  // namespace

BoxTree::BoxTree(std::uint64_t leaves) : leaves_(leaves) {
  for (; level_size(leaves, top_) > most_top_boxes; ++top_) top_start_ += 2 * level_size(leaves, top_);
  size_ = top_start_ + 2 * most_top_boxes;
}

float4 BoxTree::header() const {
  return {static_cast<float>(leaves_), static_cast<float>(top_), static_cast<float>(top_start_), 0};
}

void BoxTree::fit(hal::Commands& commands, hal::View<float4> elements, std::uint32_t root,
                  hal::View<std::uint32_t> needed) const {
  for (std::uint32_t bottom = 0; bottom < top_; bottom += 4)
    commands.dispatch(kernels::fit_boxes, level_size(leaves_, bottom + 4), elements, needed, root, bottom);
}

std::vector<std::uint32_t> leaf_order(std::span<const Vec3> centers, std::span<const std::uint32_t> groups) {
  std::vector<std::uint32_t> order(centers.size());
  std::iota(order.begin(), order.end(), 0);
  if (order.size() > most_top_boxes) sort_into_halves(order, centers, groups);
  return order;
}

std::vector<std::uint32_t> triangles_in_leaf_order(std::span<const Vec3> positions,
                                                   std::span<const std::uint32_t> triangles) {
  std::vector<Vec3> centers;
  for (std::size_t i = 0; i < triangles.size(); i += 3)
    centers.push_back(positions[triangles[i]] + positions[triangles[i + 1]] + positions[triangles[i + 2]]);

  std::vector<std::uint32_t> sorted;
  for (const std::size_t index : leaf_order(centers))
    for (std::size_t corner = 0; corner < 3; ++corner) sorted.push_back(triangles[3 * index + corner]);
  return sorted;
}

}  // namespace gimbal::particles::detail
