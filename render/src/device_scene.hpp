#pragma once

#include "sky.hpp"

namespace gimbal::render::detail {

/// What a vertex has besides its position and normal. Meshes without a skin store only the first two.
struct VertexDetails {
  Vec2 uv;
  std::uint32_t color = ~0U;
  JointWeights skin;
};

/// A second set of texture coordinates follows those. Without one, it is the first.
inline std::uint32_t second_uv_offset(const Mesh& mesh) {
  return mesh.second_uvs.empty() ? 0 : mesh.skin.empty() ? offsetof(VertexDetails, skin) : sizeof(VertexDetails);
}
inline std::uint32_t detail_bytes(const Mesh& mesh) {
  return (mesh.skin.empty() ? offsetof(VertexDetails, skin) : sizeof(VertexDetails)) +
         (mesh.second_uvs.empty() ? 0 : sizeof(Vec2));
}

struct DeviceMesh {
  MeshId id;
  std::uint64_t version = 0;
  hal::Owned<hal::Buffer<float4>> shape;  ///< The positions, then the normals.
  hal::Owned<hal::Buffer<std::byte>> details;
  hal::Owned<hal::Buffer<std::uint32_t>> indices;
  hal::Owned<hal::Buffer<std::uint32_t>> edges;  ///< For the wireframe.
  std::uint32_t edge_corners = 0;
};

struct BoundTexture {
  hal::TextureBinding binding;
  bool encoded = false;  ///< It holds sRGB in a format that the sampler does not decode.
};

/// One scene's meshes, textures, joints and sky on one device, each copied when it is first drawn.
class DeviceScene {
public:
  DeviceScene(const hal::Device& device, const SceneData& data);

  bool mirrors(const SceneData& data) const { return life_.lock() == data.life; }
  bool orphaned() const { return life_.expired(); }
  /// Drops what the scene has removed, and brings the joints and the sky up to date.
  void prepare(Frame& frame);
  const DeviceMesh& mesh(const Frame& frame, MeshId id, bool with_edges);
  /// White for a null id.
  BoundTexture texture(const Frame& frame, TextureId id);
  hal::Texture joints() const { return joints_; }

private:
  struct DeviceTexture {
    TextureId id;
    std::uint64_t version = 0;
    hal::Owned<hal::Texture> texture;
  };
  void write_shape(const hal::Device& device, const Mesh& mesh, const DeviceMesh& copy);
  void write_image(const hal::Device& device, const TextureEntry& entry, DeviceTexture& copy);
  void write_joints(const hal::Device& device, const JointPalette& palette);

  std::weak_ptr<const int> life_;
  std::vector<DeviceMesh> meshes_;
  std::vector<DeviceTexture> textures_;
  std::uint64_t removals_ = 0;
  hal::Owned<hal::Texture> white_;
  hal::Owned<hal::Texture> joints_;
  std::uint64_t joints_version_ = 0;
  SkyLight sky_;
  std::vector<float4> staging_;
  hal::Commands mipmaps_;
};

}  // namespace gimbal::render::detail
