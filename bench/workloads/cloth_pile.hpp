#pragma once

#include <gimbal/particles/deformables.hpp>

#include <algorithm>
#include <random>

// Ten sheets that fall on a ball, and an exact test of whether they cross. The tests use these as well.
namespace gimbal::bench {

inline constexpr int pile_sheets = 10;

/// The floor, and the ball on it.
inline particles::Colliders pile_colliders(const hal::Device& device) {
  particles::Colliders colliders(device, {.capacity = 2, .mesh_bytes = 0});
  colliders.set_shapes({{{.kind = particles::ColliderKind::plane},
                         {.kind = particles::ColliderKind::sphere, .size = {0.25F}, .pose = {{0, 0.25F, 0}}}}});
  return colliders;
}

/// Sheets 1.2 m across, of `side` vertices each way, turned and shifted at random over the ball.
inline particles::DeformablesDesc pile(particles::Colliders& colliders, std::uint32_t side, std::uint32_t seed) {
  particles::DeformablesDesc desc{.substep_rate = std::max(1200.0F, 20.0F * static_cast<float>(side)),
                                  .colliders = &colliders,
                                  .self_collision = true};
  std::mt19937 random(seed);
  std::uniform_real_distribution<float> within(-0.08F, 0.08F);
  for (int i = 0; i < pile_sheets; ++i) {
    const Vec3 middle{within(random), 0.6F + 0.08F * static_cast<float>(i), within(random)};
    const Vec3 across = axis_angle({0, 1, 0}, 10 * within(random)) * Vec3{1.2F, 0, 0};
    const Vec3 down{-across.z, 0, across.x};
    desc.cloths.push_back(particles::sheet({middle - (across + down) / 2, across, down, side, side}));
  }
  return desc;
}

/// Whether a volume is positive, negative or zero, with no rounding. The points lie on a grid of 2^-18 m, about four
/// micrometres, within 4 m of each other, so the determinant fits 64 bits.
using GridPoint = std::array<std::int64_t, 3>;
inline int orientation(const GridPoint& a, const GridPoint& b, const GridPoint& c, const GridPoint& d) {
  std::int64_t sum = 0;
  for (std::size_t x = 0; x < 3; ++x) {
    const std::size_t y = (x + 1) % 3;
    const std::size_t z = (x + 2) % 3;
    sum += (d[x] - a[x]) * ((b[y] - a[y]) * (c[z] - a[z]) - (b[z] - a[z]) * (c[y] - a[y]));
  }
  return sum > 0 ? 1 : sum < 0 ? -1 : 0;
}

/// How often a side passes through a triangle that shares no vertex with it. Two triangles that cross have such a side.
inline std::size_t crossings(std::span<const Vec3> positions, std::span<const std::uint32_t> corners) {
  std::vector<GridPoint> at;
  for (const Vec3 p : positions)
    at.push_back({std::llround(p.x * 0x1p18), std::llround(p.y * 0x1p18), std::llround(p.z * 0x1p18)});
  const auto piercings = [&](std::size_t sides, std::size_t face) {
    const auto triangle = corners.subspan(face, 3);
    const GridPoint &a = at[triangle[0]], &b = at[triangle[1]], &c = at[triangle[2]];
    std::size_t count = 0;
    for (std::size_t k = 0; k < 3; ++k) {
      const std::uint32_t from = corners[sides + k], to = corners[sides + (k + 1) % 3];
      if (std::ranges::count(triangle, from) + std::ranges::count(triangle, to) > 0) continue;
      const GridPoint &p = at[from], &q = at[to];
      if (orientation(a, b, c, p) * orientation(a, b, c, q) >= 0) continue;
      const std::array turns{orientation(p, q, a, b), orientation(p, q, b, c), orientation(p, q, c, a)};
      count += std::ranges::min(turns) * std::ranges::max(turns) >= 0 ? 1 : 0;
    }
    return count;
  };

  // Two boxes are tried in the one slab across z that their overlap starts in, by a sweep along x.
  const auto slab_of = [](float z) { return static_cast<int>(std::floor(z * 32)); };
  struct Entry {
    int slab;
    Bounds box;
    std::size_t face;
  };
  std::vector<Entry> entries;
  for (std::size_t face = 0; face < corners.size(); face += 3) {
    Bounds box;
    for (const std::uint32_t corner : corners.subspan(face, 3)) box.add(positions[corner]);
    for (int slab = slab_of(box.lower.z); slab <= slab_of(box.upper.z); ++slab) entries.push_back({slab, box, face});
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.slab, entry.box.lower.x); });

  std::size_t count = 0;
  for (auto first = entries.begin(); first != entries.end(); ++first)
    for (auto second = first + 1; second != entries.end(); ++second) {
      const Bounds &a = first->box, &b = second->box;
      if (second->slab != first->slab || b.lower.x > a.upper.x) break;
      if (a.lower.y > b.upper.y || b.lower.y > a.upper.y || a.lower.z > b.upper.z || b.lower.z > a.upper.z) continue;
      if (slab_of(std::max(a.lower.z, b.lower.z)) == first->slab)
        count += piercings(first->face, second->face) + piercings(second->face, first->face);
    }
  return count;
}

}  // namespace gimbal::bench
