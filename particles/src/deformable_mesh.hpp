#pragma once

#include <gimbal/support/fail.hpp>

#include <span>
#include <vector>

#include "checks.hpp"

// What cloth and soft bodies share on the host: checks, and tables of which elements meet at which vertex.
namespace gimbal::particles::deformable {

inline constexpr std::uint64_t max_vertices = std::uint64_t{1} << 24;

/// Throws Error(invalid_argument) unless `holds`.
template <class... Arguments>
void require(bool holds, fmt::format_string<const Arguments&...> message, const Arguments&... arguments) {
  if (!holds) fail(ErrorCode::invalid_argument, message, arguments...);
}

void check_vertex_count(std::string_view owner, double count);
/// Checks finite positions, and whole elements of `corners` vertices that exist.
void check_mesh(std::string_view owner, std::span<const Vec3> positions, std::span<const std::uint32_t> elements,
                std::uint32_t corners);

/// For each vertex, the places in a list of indices that name it.
class Incidence {
public:
  Incidence(std::span<const std::uint32_t> indices, std::size_t vertex_count);
  std::span<const std::uint32_t> operator[](std::size_t vertex) const {
    return std::span(places_).subspan(starts_[vertex], starts_[vertex + 1] - starts_[vertex]);
  }

private:
  std::vector<std::uint32_t> starts_, places_;
};

/// An order to solve elements in. One item solves a cluster, and the clusters of one colour share no vertex.
struct Schedule {
  std::vector<std::uint32_t> elements;
  std::vector<std::uint32_t> cluster_starts{0};  ///< Into `elements`, with the end.
  std::vector<std::uint32_t> color_starts{0};    ///< Into `cluster_starts`, with the end.
};

/// Each element is four of `corners`, which may repeat.
Schedule schedule(std::span<const std::uint32_t> corners, std::size_t vertex_count, std::uint32_t cluster_size);

/// The place of the corner that follows in the same triangle.
inline std::uint32_t next_corner(std::uint32_t place) { return place % 3 == 2 ? place - 2 : place + 1; }

/// Six times the signed volume.
inline float triple_product(Vec3 a, Vec3 b, Vec3 c, Vec3 d) { return dot(cross(b - a, c - a), d - a); }

}  // namespace gimbal::particles::deformable
