#include <gimbal/particles/cloth.hpp>
#include <gimbal/particles/soft_body.hpp>

#include "deformable_mesh.hpp"

namespace gimbal::particles {

using deformable::Incidence;

namespace {

float share_of(std::uint32_t index, std::uint32_t last) { return static_cast<float>(index) / static_cast<float>(last); }

float signed_size(const SoftBody& body, std::size_t tetrahedron) {
  const auto at = [&](std::size_t corner) { return body.positions[body.tetrahedra[4 * tetrahedron + corner]]; };
  return deformable::triple_product(at(0), at(1), at(2), at(3));
}

/// Neighbouring cells are mirror images, so that their faces match.
void add_cell(SoftBody& body, std::uint32_t origin, std::uint32_t row, std::uint32_t layer, std::uint32_t mirror) {
  constexpr std::array<std::uint32_t, 20> corners{1, 2, 4, 7, 0, 1, 2, 4, 3, 2, 1, 7, 5, 1, 4, 7, 6, 4, 2, 7};
  for (const std::uint32_t corner : corners)
    body.tetrahedra.push_back(origin + ((corner & 1) ^ mirror) + (corner >> 1 & 1) * row + (corner >> 2) * layer);
}

/// Keeps the cells whose centres are inside, and the vertices that they use.
SoftBody carve(const SoftBody& block, const std::function<float(Vec3)>& distance) {
  SoftBody body;
  std::vector<std::uint32_t> renamed(block.positions.size(), ~0U);
  for (std::size_t cell = 0; cell < block.tetrahedra.size(); cell += 20) {
    const auto corners = std::span(block.tetrahedra).subspan(cell, 20);
    Vec3 center;
    for (const std::uint32_t vertex : corners.first(4)) center += block.positions[vertex] / 4;
    if (!(distance(center) < 0)) continue;
    for (const std::uint32_t vertex : corners) {
      if (renamed[vertex] == ~0U) {
        renamed[vertex] = static_cast<std::uint32_t>(body.positions.size());
        body.positions.push_back(block.positions[vertex]);
      }
      body.tetrahedra.push_back(renamed[vertex]);
    }
  }
  return body;
}

Vec3 onto_surface(Vec3 point, float spacing, const std::function<float(Vec3)>& distance) {
  const auto slope = [&](Vec3 axis) {
    return distance(point + axis * (0.05F * spacing)) - distance(point - axis * (0.05F * spacing));
  };
  return point - normalize({slope({1, 0, 0}), slope({0, 1, 0}), slope({0, 0, 1})}) * distance(point);
}

/// Moves the skin onto the surface by degrees, while the inside makes room. No tetrahedron is let flatten.
void fit_to_surface(SoftBody& body, float spacing, const std::function<float(Vec3)>& distance) {
  const Incidence incidence(body.tetrahedra, body.positions.size());
  std::vector<bool> outer(body.positions.size());
  for (const std::uint32_t vertex : surface_triangles(body)) outer[vertex] = true;
  std::vector<float> first_size(body.tetrahedra.size() / 4);
  for (std::size_t i = 0; i < first_size.size(); ++i) first_size[i] = signed_size(body, i);

  for (int round = 0; round < 10; ++round)
    for (std::size_t vertex = 0; vertex < body.positions.size(); ++vertex) {
      const auto places = incidence[vertex];
      const Vec3 from = body.positions[vertex];
      Vec3 mean;
      for (const std::uint32_t place : places)
        for (const std::uint32_t other : {1, 2, 3}) mean += body.positions[body.tetrahedra[place ^ other]];
      mean = mean / static_cast<float>(3 * places.size());
      const Vec3 to = outer[vertex] ? onto_surface(mix(from, mean, 0.2F), spacing, distance) : mean;
      const auto keeps_size = [&](std::uint32_t place) {
        return signed_size(body, place / 4) / first_size[place / 4] > 0.02F;
      };
      for (const float share : {1.F, 0.5F, 0.2F, 0.F}) {
        body.positions[vertex] = share > 0 ? mix(from, to, share) : from;
        if (std::ranges::all_of(places, keeps_size)) break;
      }
    }
}

}  // namespace

Cloth sheet(const SheetDesc& desc) {
  const auto [corner, across, down, columns, rows] = desc;
  deformable::require(columns >= 2 && rows >= 2, "a sheet of {} x {} vertices needs at least 2 each way", columns,
                      rows);
  deformable::check_vertex_count("the sheet", static_cast<double>(columns) * rows);
  deformable::require(is_finite(corner + across + down) && length(cross(across, down)) > 0,
                      "a sheet needs a finite corner, and sides that span an area");

  Cloth cloth;
  for (std::uint32_t row = 0; row < rows; ++row)
    for (std::uint32_t column = 0; column < columns; ++column) {
      cloth.positions.push_back(corner + across * share_of(column, columns - 1) + down * share_of(row, rows - 1));
      if (row + 1 == rows || column + 1 == columns) continue;
      const std::uint32_t top = row * columns + column;
      const std::uint32_t low = top + columns;
      // Diagonals alternate, so that it folds alike both ways.
      if ((row + column) % 2 == 0)
        cloth.triangles.insert(cloth.triangles.end(), {top, low, low + 1, top, low + 1, top + 1});
      else
        cloth.triangles.insert(cloth.triangles.end(), {top, low, top + 1, top + 1, low, low + 1});
    }
  return cloth;
}

SoftBody soft_box(const Bounds& box, float spacing) {
  detail::require_positive("soft body: the spacing", spacing);
  const Vec3 size = box.upper - box.lower;
  deformable::require(is_finite(size) && size.x > 0 && size.y > 0 && size.z > 0,
                      "a soft body's bounds are empty or not finite");

  const auto cells = [spacing](double side) { return std::max(std::round(side / spacing), 1.0); };
  deformable::check_vertex_count("the soft body", (cells(size.x) + 1) * (cells(size.y) + 1) * (cells(size.z) + 1));
  const auto nx = static_cast<std::uint32_t>(cells(size.x));
  const auto ny = static_cast<std::uint32_t>(cells(size.y));
  const auto nz = static_cast<std::uint32_t>(cells(size.z));
  SoftBody body;
  for (std::uint32_t z = 0; z <= nz; ++z)
    for (std::uint32_t y = 0; y <= ny; ++y)
      for (std::uint32_t x = 0; x <= nx; ++x) {
        if (x < nx && y < ny && z < nz)
          add_cell(body, static_cast<std::uint32_t>(body.positions.size()), nx + 1, (nx + 1) * (ny + 1),
                   (x + y + z) % 2);
        body.positions.push_back(box.lower + size * Vec3{share_of(x, nx), share_of(y, ny), share_of(z, nz)});
      }
  return body;
}

SoftBody soft_shape(const Bounds& bounds, float spacing, const std::function<float(Vec3)>& distance) {
  deformable::require(bool(distance), "soft_shape needs a distance function");
  SoftBody body = carve(soft_box(bounds, spacing), distance);
  deformable::require(!body.positions.empty(),
                      "the shape holds no cell of {} m; make the spacing finer, and the distance negative inside",
                      spacing);
  fit_to_surface(body, spacing, distance);
  return body;
}

std::vector<std::uint32_t> surface_triangles(const SoftBody& body) {
  deformable::check_mesh("the soft body", body.positions, body.tetrahedra, 4);
  const Incidence incidence(body.tetrahedra, body.positions.size());
  std::vector<std::uint32_t> triangles;
  for (std::size_t apex = 0; apex < body.tetrahedra.size(); ++apex) {
    const std::uint32_t a = body.tetrahedra[apex ^ 1];
    std::uint32_t b = body.tetrahedra[apex ^ 2];
    std::uint32_t c = body.tetrahedra[apex ^ 3];
    const bool inner = std::ranges::any_of(incidence[a], [&](std::uint32_t place) {
      const auto holds = [&](std::uint32_t vertex) {
        return body.tetrahedra[place ^ 1] == vertex || body.tetrahedra[place ^ 2] == vertex ||
               body.tetrahedra[place ^ 3] == vertex;
      };
      return place / 4 != apex / 4 && holds(b) && holds(c);
    });
    if (inner) continue;
    if (signed_size(body, apex / 4) < 0) std::swap(b, c);
    triangles.insert(triangles.end(), {a, b, c});
  }
  return triangles;
}

}  // namespace gimbal::particles
