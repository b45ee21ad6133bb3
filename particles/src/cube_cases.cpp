#include "cube_cases.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

// The table is traced, not typed. Each face of the cube cuts off its runs of inside corners, the same way from both
// sides, so the surface is closed. The cuts join into loops, and each loop becomes a fan.
namespace gimbal::particles::detail {
namespace {

constexpr unsigned no_edge = 12;
using Loop = std::vector<unsigned>;

unsigned edge_between(unsigned a, unsigned b) {
  const auto axis = static_cast<unsigned>(std::countr_zero(a ^ b));
  return 4 * axis + (a >> (axis + 1) % 3 & 1U) + 2 * (a >> (axis + 2) % 3 & 1U);
}

/// A bit for each of the two faces that an edge lies in.
unsigned faces_of(unsigned edge) {
  const unsigned axis = edge / 4;
  return 1U << (2 * ((axis + 1) % 3) + (edge & 1U)) | 1U << (2 * ((axis + 2) % 3) + (edge >> 1U & 1U));
}

/// Counter-clockwise from outside the cube.
std::array<unsigned, 4> face_corners(unsigned face) {
  const unsigned axis = face / 2;
  const unsigned base = face % 2 << axis;
  const unsigned u = 1U << (axis + 1 + (1 - face % 2)) % 3;
  const unsigned v = 1U << (axis + 1 + face % 2) % 3;
  return {base, base | u, base | u | v, base | v};
}

/// For each edge that the surface crosses, the next one round its loop.
std::array<unsigned, 12> following_edges(unsigned inside) {
  std::array<unsigned, 12> next{};
  next.fill(no_edge);
  for (unsigned face = 0; face < 6; ++face) {
    const std::array<unsigned, 4> corners = face_corners(face);
    const auto is_inside = [&](unsigned k) { return (inside >> corners[k % 4] & 1U) != 0; };
    for (unsigned before = 0; before < 4; ++before) {
      if (is_inside(before) || !is_inside(before + 1)) continue;
      unsigned last = before + 1;
      while (is_inside(last + 1)) ++last;
      next[edge_between(corners[before], corners[(before + 1) % 4])] =
          edge_between(corners[last % 4], corners[(last + 1) % 4]);
    }
  }
  return next;
}

/// A side of a fan that lay in a face of the cube could be the next cube's too.
void choose_apex(Loop& loop) {
  const auto in_apex_face = [&](unsigned edge) { return (faces_of(edge) & faces_of(loop[0])) != 0; };
  for (std::size_t turn = 0; turn < loop.size() && std::any_of(loop.begin() + 2, loop.end() - 1, in_apex_face); ++turn)
    std::ranges::rotate(loop, loop.begin() + 1);
}

uint2 cube_case(unsigned inside) {
  std::array<unsigned, 12> next = following_edges(inside);
  std::uint64_t packed = 0;
  std::uint64_t triangles = 0;
  for (unsigned start = 0; start < 12; ++start) {
    Loop loop;
    for (unsigned edge = start; next[edge] != no_edge; edge = std::exchange(next[edge], no_edge)) loop.push_back(edge);
    if (loop.empty()) continue;

    choose_apex(loop);
    for (std::size_t k = 2; k < loop.size(); ++k)
      packed |= std::uint64_t{loop[0] | loop[k - 1] << 4U | loop[k] << 8U} << 12 * triangles++;
  }

  packed |= triangles << 60U;
  return {static_cast<std::uint32_t>(packed), static_cast<std::uint32_t>(packed >> 32U)};
}

}  // namespace

std::vector<uint2> cube_cases() {
  std::vector<uint2> cases(256);
  for (unsigned inside = 0; inside < cases.size(); ++inside) cases[inside] = cube_case(inside);
  return cases;
}

}  // namespace gimbal::particles::detail
