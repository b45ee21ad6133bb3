#pragma once

#include <gimbal/particles/cloth.hpp>
#include <gimbal/particles/soft_body.hpp>

#include <span>
#include <string_view>

#include "deformable_contacts.kernel.hpp"
#include "deformable_elements.kernel.hpp"
#include "deformable_search.kernel.hpp"
#include "deformable_vertices.kernel.hpp"

namespace gimbal::particles::deformable {

inline constexpr std::uint32_t no_pin = ~0U;

/// Any number of cloths and soft bodies as the kernels take them, with their vertices in one list.
class Model {
public:
  void add(std::string_view name, const Cloth& cloth);
  void add(std::string_view name, const SoftBody& body);

  std::vector<float4> places;  ///< With the inverse mass in w.
  std::vector<float4> velocities;
  std::vector<Vertex> vertices;
  std::vector<std::uint32_t> pins;
  std::vector<std::uint32_t> triangles;  ///< Of all surfaces.
  std::vector<uint4> faces;              ///< The same, with the body in w.
  /// One for each body.
  struct Surface {
    float mean_edge = 0;
    float thickness = 0;
  };
  std::vector<Surface> surfaces;
  std::vector<Edge> edges;
  std::vector<Tetrahedron> tetrahedra;

private:
  template <class Body>
  void add_vertices(std::string_view name, const Body& body, std::span<const float> masses, float drag);
  /// `share` is the part of its mean edge that the thickness is, unless the body states one.
  template <class Body>
  void add_surface(std::string_view name, const Body& body, std::span<const std::uint32_t> corners, float share);
  void add_tethers(const Cloth& cloth, std::uint32_t base, bool flat);
};

}  // namespace gimbal::particles::deformable
