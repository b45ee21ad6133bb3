#include "checks.hpp"

#include "slots.hpp"

namespace gimbal::render::detail {

void refuse_id(const char* noun, std::uint64_t bits) {
  throw Error(ErrorCode::invalid_handle, bits == 0 ? fmt::format("the {} id is null", noun)
                                                   : fmt::format("the {} was removed, or is of another scene", noun));
}

void check_indices(std::span<const std::uint32_t> indices, std::size_t vertex_count) {
  for (const std::uint32_t index : indices)
    require(index < vertex_count, "a mesh of {} vertices has the index {}", vertex_count, index);
}

void check_mesh(const Mesh& mesh) {
  const std::size_t count = mesh.positions.size();
  for (const auto& [name, size] : {std::pair{"normals", mesh.normals.size()},
                                   {"uvs", mesh.uvs.size()},
                                   {"second uvs", mesh.second_uvs.size()},
                                   {"colors", mesh.colors.size()},
                                   {"skin weights", mesh.skin.size()}})
    require(size == 0 || size == count, "a mesh has {} positions but {} {}", count, size, name);
  for (std::size_t i = 0; i < count; ++i) require(is_finite(mesh.positions[i]), "vertex {} of a mesh is not finite", i);
  check_indices(mesh.indices, count);

  const std::size_t corners = mesh.indices.empty() ? count : mesh.indices.size();
  const std::size_t each = mesh.topology == Topology::triangles ? 3 : mesh.topology == Topology::lines ? 2 : 1;
  require(corners % each == 0, "a mesh has {} corners, which is not a multiple of {}", corners, each);
}

// A light that is nowhere or points nowhere is only left out, as an instance is, since it may ride on a body.
void check_light(const Light& light) {
  for (const auto& [name, value] : {std::pair{"intensity", light.intensity},
                                    {"range", light.range},
                                    {"red", light.color.r},
                                    {"green", light.color.g},
                                    {"blue", light.color.b},
                                    {"inner_angle", light.inner_angle},
                                    {"outer_angle", light.outer_angle}})
    require(value >= 0 && std::isfinite(value), "a light's {} is {}; it must be finite and not negative", name, value);
}

}  // namespace gimbal::render::detail
