#include "aliases.hpp"

namespace gimbal::hal::backend::webgpu {

Aliases::Aliases(const Kernel& kernel, std::span<const Range> views)
    : variant{kernel.writes}, writes_(kernel.writes), views_(views) {
  const auto for_each_pair = [&](auto visit) {
    for (std::size_t i = 0; i < views.size(); ++i)
      for (std::size_t j = 0; j < views.size(); ++j)
        if (i != j && views[i].buffer == views[j].buffer && in_place(i) && in_place(j)) visit(i, j);
  };

  // An empty view arrives as the hal's spare buffer. Only that can be smaller than an element, or written and come
  // twice.
  for (std::size_t i = 0; i < views.size(); ++i)
    if (views[i].size < kernel.element_bytes[i] && (kernel.quads & bit(i)) == 0) unused |= bit(i);
  for_each_pair([&](std::size_t i, std::size_t j) {
    if (same(i, j) && (writes_ & bit(i)) != 0) unused |= bit(i);
  });

  // A kernel often takes one range both as vectors and as scalars.
  std::uint64_t lent = 0;
  for_each_pair([&](std::size_t i, std::size_t j) {
    if (!same(i, j) || (kernel.quads & bit(j)) == 0 || (lent & bit(i)) != 0 || !shares_with_writer(i)) return;
    variant.through[i] = static_cast<std::uint8_t>(j);
    unused |= bit(i);
    lent |= bit(j);
  });

  for_each_pair([&](std::size_t i, std::size_t j) {
    if (overlap(i, j) && views[i].size <= views[j].size && (shares_with_writer(i) || shares_with_writer(j)))
      copied |= bit(i);
  });

  for (std::size_t i = 0; i < views.size(); ++i)
    if ((writes_ & bit(i)) == 0 && in_place(i) && shares_with_writer(i))
      (kernel.has_variants() ? variant.writable : copied) |= bit(i);
}

bool Aliases::shares_with_writer(std::size_t view) const {
  for (std::size_t other = 0; other < views_.size(); ++other)
    if (other != view && views_[other].buffer == views_[view].buffer && (writes_ & bit(other)) != 0 && in_place(other))
      return true;
  return false;
}

bool Aliases::same(std::size_t first, std::size_t second) const {
  return views_[first].offset == views_[second].offset && views_[first].size == views_[second].size;
}

bool Aliases::overlap(std::size_t first, std::size_t second) const {
  const Range &a = views_[first], &b = views_[second];
  return a.offset < b.offset + b.size && b.offset < a.offset + a.size;
}

}  // namespace gimbal::hal::backend::webgpu
