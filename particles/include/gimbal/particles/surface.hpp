#pragma once

#include <gimbal/particles/fluid.hpp>

namespace gimbal::particles {

/// Where a surface is looked for, and how finely.
struct SurfaceMesherDesc {
  Bounds bounds;  ///< Walls, such as a fluid's tank. The surface lies flat on them, and what is beyond is left out.
  float spacing = 0.05F;  ///< Of the particles.
  float cell = 0;         ///< The side of the cubes, from a third of the spacing to 1.5 spacings. 0 is the spacing.
  /// The most vertices. There is room for twice as many triangles. A pool takes one for each square of `cell` that
  /// bounds it, and spray up to six a particle.
  std::uint64_t capacity = 0;
  /// Optional, for drawing: the surface runs on into these, and so leaves no gap. It then holds more than the fluid.
  Colliders* colliders = nullptr;
  /// Optional: the caller's buffers, such as those of SharedBuffers, of the sizes that SurfaceMesher's own would have.
  hal::View<float4> positions, normals;
  hal::View<std::uint32_t> indices, counts;
};

/// Triangles on the host, counter-clockwise from outside.
struct SurfaceMesh {
  std::vector<Vec3> positions, normals;
  std::vector<std::uint32_t> indices;
};

/// Makes a closed mesh of triangles round particles by marching cubes, on the device. Its vertices are shared.
class SurfaceMesher {
public:
  /// What `counts` holds. Its start is a hal::IndirectIndexedDraw.
  enum Count : std::uint8_t { index_count = 0, vertex_count = 5, vertices_needed = 6, count_words = 8 };

  /// Takes 12 bytes for each cube within the bounds.
  SurfaceMesher(const hal::Device& device, const SurfaceMesherDesc& desc);

  /// Records the mesh of any particles. One whose w, its density, is low but above 0 is made large enough to show.
  void build(hal::Commands& commands, hal::View<float4> particles) const;
  /// The same for one of a fluid's liquids.
  void build(hal::Commands& commands, const Fluid& fluid, Liquid liquid = Liquid::first) const;

  /// `capacity` elements each.
  hal::View<float4> positions() const { return positions_; }
  /// Of length 1, and pointing out.
  hal::View<float4> normals() const { return normals_; }
  /// Six times `capacity`. A mesh that does not fit has holes.
  hal::View<std::uint32_t> indices() const { return indices_; }
  /// `count_words` elements.
  hal::View<std::uint32_t> counts() const { return counts_; }
  /// Waits for the last mesh. Throws ErrorCode::limit_exceeded if it did not fit.
  SurfaceMesh read() const;

private:
  using Words = hal::Owned<hal::Buffer<std::uint32_t>>;
  void record(hal::Commands& commands, hal::View<float4> particles, hal::View<std::uint32_t> liquids,
              std::uint32_t chosen) const;

  hal::Device device_;
  float4 origin_{}, cell_{};
  uint4 nodes_{};  ///< Along each axis, and the capacity.
  std::optional<gimbal::detail::Tether<Colliders>> colliders_;
  std::vector<hal::Owned<hal::Buffer<std::byte>>> owned_;
  hal::View<float4> positions_, normals_;
  hal::View<std::uint32_t> indices_, counts_;
  Words field_, first_vertices_, first_triangles_;
  hal::Owned<hal::Buffer<uint2>> cases_;
};

}  // namespace gimbal::particles
