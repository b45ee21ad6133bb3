#include "checks.hpp"
#include "cube_cases.hpp"
#include "surface.kernel.hpp"

#include <gimbal/compute/primitives.hpp>
#include <gimbal/particles/surface.hpp>

namespace gimbal::particles {
namespace {

/// As in surface.kernel.
constexpr std::uint32_t any_liquid = 2;
constexpr double most_surface_nodes = 1U << 29U;

/// The number of cubes along each axis.
Vec3 surface_cells(const hal::Device& device, const SurfaceMesherDesc& desc) {
  detail::require_positive("surface: the spacing", desc.spacing);
  detail::require_finite("surface: the size of the bounds", desc.bounds.size());
  detail::require_capacity("surface", device, desc.capacity, 6 * sizeof(std::uint32_t));
  const float cell = desc.cell == 0 ? desc.spacing : desc.cell;
  if (!(cell >= 0.33F * desc.spacing && cell <= 1.5F * desc.spacing))
    fail(ErrorCode::invalid_argument, "surface: the cell must be from a third of the spacing to 1.5 spacings, not {}",
         cell);

  const Vec3 size = desc.bounds.size();
  if (desc.bounds.empty() || std::min({size.x, size.y, size.z}) < 2 * desc.spacing)
    throw Error(ErrorCode::invalid_argument, "surface: each side of the bounds needs two spacings");
  const Vec3 cells{std::round(size.x / cell), std::round(size.y / cell), std::round(size.z / cell)};
  const double nodes = (cells.x + 2.0) * (cells.y + 2.0) * (cells.z + 2.0);
  const double most = std::min(most_surface_nodes, static_cast<double>(detail::largest_view(device)) / 4);
  if (nodes > most)
    fail(ErrorCode::limit_exceeded, "surface: the bounds hold {:.0f} cubes, and the most on {} is {:.0f}", nodes,
         device.info().name, most);
  return cells;
}

}  // namespace

SurfaceMesher::SurfaceMesher(const hal::Device& device, const SurfaceMesherDesc& desc) : device_(device) {
  const Vec3 cells = surface_cells(device, desc);
  const Vec3 size = desc.bounds.size();
  const Vec3 cell{size.x / cells.x, size.y / cells.y, size.z / cells.z};
  const auto nodes = [](float count) { return static_cast<std::uint32_t>(count) + 2; };
  origin_ = detail::pack(desc.bounds.lower - cell / 2, desc.spacing);
  cell_ = detail::pack(cell);
  nodes_ = {nodes(cells.x), nodes(cells.y), nodes(cells.z), static_cast<std::uint32_t>(desc.capacity)};
  if (desc.colliders)
    colliders_.emplace(*desc.colliders, "the colliders that this surface meets were destroyed or assigned to");

  const auto storage = [&]<class T>(hal::View<T> given, std::uint64_t count, std::string_view label) {
    if (!given.bytes)
      return owned_.emplace_back(detail::owned_buffer<std::byte>(device, count * sizeof(T), label))
          .view()
          .template as<T>();
    if (device.count(given) < count)
      fail(ErrorCode::out_of_range, "surface: the {} need {} elements, not {}", label, count, device.count(given));
    return given.view(0, count);
  };
  positions_ = storage(desc.positions, desc.capacity, "positions");
  normals_ = storage(desc.normals, desc.capacity, "normals");
  indices_ = storage(desc.indices, 6 * desc.capacity, "indices");
  counts_ = storage(desc.counts, count_words, "counts");

  const std::uint64_t count = std::uint64_t{nodes_.x} * nodes_.y * nodes_.z;
  field_ = detail::owned_buffer<std::uint32_t>(device, count, "surface field");
  first_vertices_ = detail::owned_buffer<std::uint32_t>(device, count, "first vertices");
  first_triangles_ = detail::owned_buffer<std::uint32_t>(device, count, "first triangles");
  cases_ = detail::upload(device, detail::cube_cases(), "cases of a cube");
}

void SurfaceMesher::build(hal::Commands& commands, hal::View<float4> particles) const {
  record(commands, particles, first_vertices_, any_liquid);
}

void SurfaceMesher::build(hal::Commands& commands, const Fluid& fluid, Liquid liquid) const {
  record(commands, fluid.positions(), fluid.liquids(), static_cast<std::uint32_t>(liquid));
}

void SurfaceMesher::record(hal::Commands& commands, hal::View<float4> particles, hal::View<std::uint32_t> liquids,
                           std::uint32_t chosen) const {
  const kernels::Lattice lattice{origin_, cell_, nodes_};
  const std::uint64_t nodes = device_.count(field_);
  commands.fill(field_);
  commands.dispatch(kernels::splat_particles, device_.count(particles), field_, particles, liquids, lattice, chosen);
  if (colliders_)
    commands.dispatch(kernels::meet_shapes, nodes, field_, (*colliders_)->shapes(), (*colliders_)->meshes(), lattice);

  commands.dispatch(kernels::count_cubes, nodes, first_vertices_, first_triangles_, field_, cases_, lattice);
  compute::exclusive_scan(commands, first_vertices_.get(), first_vertices_.get());
  compute::exclusive_scan(commands, first_triangles_.get(), first_triangles_.get());
  commands.dispatch(kernels::place_vertices, nodes, positions_, normals_, field_, first_vertices_, lattice);
  commands.dispatch(kernels::join_triangles, nodes, indices_, counts_, field_, first_vertices_, first_triangles_,
                    cases_, lattice);
}

SurfaceMesh SurfaceMesher::read() const {
  const std::vector<std::uint32_t> counts = device_.read(counts_);
  detail::require_whole_surface(counts[vertices_needed], nodes_.w);
  if (counts[index_count] == 0) return {};

  SurfaceMesh mesh{.indices = device_.read(indices_.view(0, counts[index_count]))};
  for (const float4 p : device_.read(positions_.view(0, counts[vertex_count])))
    mesh.positions.push_back(detail::unpack(p));
  for (const float4 n : device_.read(normals_.view(0, counts[vertex_count]))) mesh.normals.push_back(detail::unpack(n));
  return mesh;
}

}  // namespace gimbal::particles
