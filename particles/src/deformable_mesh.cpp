#include "deformable_mesh.hpp"

#include <gimbal/support/fail.hpp>

#include <numeric>

namespace gimbal::particles::deformable {

void check_vertex_count(std::string_view owner, double count) {
  if (count > static_cast<double>(max_vertices))
    fail(ErrorCode::limit_exceeded, "{} would have {:.0f} vertices; the most is {}", owner, count, max_vertices);
}

void check_mesh(std::string_view owner, std::span<const Vec3> positions, std::span<const std::uint32_t> elements,
                std::uint32_t corners) {
  for (std::size_t i = 0; i < positions.size(); ++i)
    if (!is_finite(positions[i])) fail(ErrorCode::not_finite, "{}: the position of vertex {} is not finite", owner, i);
  require(!elements.empty() && elements.size() % corners == 0,
          "{} has {} indices; it needs at least one element, and {} for each", owner, elements.size(), corners);
  for (std::size_t i = 0; i < elements.size(); ++i)
    require(elements[i] < positions.size(), "{}: element {} names vertex {}, but there are {}", owner, i / corners,
            elements[i], positions.size());
}

Incidence::Incidence(std::span<const std::uint32_t> indices, std::size_t vertex_count)
    : starts_(vertex_count + 1), places_(indices.size()) {
  for (const std::uint32_t vertex : indices) ++starts_[vertex];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (auto place = static_cast<std::uint32_t>(indices.size()); place-- > 0;)
    places_[--starts_[indices[place]]] = place;
}

namespace {

/// Runs of elements that follow each other and touch, so that a mesh in any order gives compact clusters.
std::vector<std::uint32_t> cut_into_clusters(std::span<const std::uint32_t> corners, std::uint32_t cluster_size) {
  std::vector<std::uint32_t> starts{0};
  const auto count = static_cast<std::uint32_t>(corners.size() / 4);
  for (std::uint32_t element = 1; element < count; ++element) {
    const std::size_t held = element - starts.back();
    const auto cluster = corners.subspan(std::size_t{4} * starts.back(), 4 * held);
    const auto shared = std::ranges::count_if(corners.subspan(std::size_t{4} * element, 4), [&](std::uint32_t vertex) {
      return std::ranges::find(cluster, vertex) != cluster.end();
    });
    if (held == cluster_size || shared < 2) starts.push_back(element);
  }
  if (count > 0) starts.push_back(count);
  return starts;
}

}  // namespace

Schedule schedule(std::span<const std::uint32_t> corners, std::size_t vertex_count, std::uint32_t cluster_size) {
  const std::vector<std::uint32_t> starts = cut_into_clusters(corners, cluster_size);
  std::vector<std::uint32_t> waiting(starts.size() - 1);
  std::iota(waiting.begin(), waiting.end(), 0);
  std::vector<std::size_t> taken_by(vertex_count);
  Schedule result;
  while (!waiting.empty()) {
    const std::size_t color = result.color_starts.size();
    std::size_t left = 0;
    for (const std::uint32_t cluster : waiting) {
      const std::uint32_t first = starts[cluster];
      const std::uint32_t end = starts[cluster + 1];
      const auto vertices = corners.subspan(std::size_t{4} * first, std::size_t{4} * (end - first));
      if (std::ranges::any_of(vertices, [&](std::uint32_t vertex) { return taken_by[vertex] == color; })) {
        waiting[left++] = cluster;
        continue;
      }
      for (const std::uint32_t vertex : vertices) taken_by[vertex] = color;
      for (std::uint32_t element = first; element < end; ++element) result.elements.push_back(element);
      result.cluster_starts.push_back(static_cast<std::uint32_t>(result.elements.size()));
    }
    waiting.resize(left);
    result.color_starts.push_back(static_cast<std::uint32_t>(result.cluster_starts.size() - 1));
  }
  return result;
}

}  // namespace gimbal::particles::deformable
