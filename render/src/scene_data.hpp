#pragma once

#include <gimbal/render/scene.hpp>

#include <map>
#include <tuple>

#include "slots.hpp"

namespace gimbal::render::detail {

struct MeshEntry {
  Mesh mesh;
  Bounds bounds;
  float radius = 0;  ///< About the origin.
  std::uint32_t joint_count = 0;
  std::uint64_t version = 1;  ///< Of its positions and normals.
  std::uint32_t users = 0;
  hal::View<float4> device_positions;
  hal::View<float4> device_normals;

  std::uint32_t corner_count() const {
    return static_cast<std::uint32_t>(mesh.indices.empty() ? mesh.positions.size() : mesh.indices.size());
  }
};

struct MaterialEntry {
  Material material;
  std::uint32_t users = 0;
};

struct TextureEntry {
  Image image;
  hal::Texture external;
  TextureOptions options;
  std::uint64_t version = 1;
  std::uint32_t users = 0;
};

/// An instance as the vertex shader reads it.
struct PackedInstance {
  Pose pose;
  Vec3 scale;
  std::uint32_t color = 0;
  std::uint32_t first_joint = 0;
};

struct BatchKey {
  MeshId mesh;
  MaterialId material;
  bool mirrored = false;

  bool operator==(const BatchKey&) const = default;
  bool operator<(const BatchKey& other) const {
    return std::tie(mesh.bits, material.bits, mirrored) <
           std::tie(other.mesh.bits, other.material.bits, other.mirrored);
  }
};

/// The instances that one call can draw.
struct Batch {
  BatchKey key;
  std::vector<PackedInstance> instances;
  std::vector<InstanceId> ids;
  float skinned_radius = 0;  ///< The furthest that joints have carried any of them.
};

struct Location {
  std::uint32_t batch = 0;
  std::uint32_t index = 0;
};

/// The matrices of all skinned instances, laid out as the texture that shaders read.
struct JointPalette {
  static constexpr std::uint32_t per_line = 256;
  using Rows = std::array<float4, 3>;

  std::uint32_t allocate(std::uint32_t count);
  void release(std::uint32_t first, std::uint32_t count);

  std::vector<Rows> joints;  ///< Whole lines.
  std::uint32_t used = 0;
  std::multimap<std::uint32_t, std::uint32_t> free_by_count;
  std::uint64_t version = 0;
};

struct SceneData {
  static const SceneData& of(const Scene& scene) { return *scene.data_; }

  Location insert(const BatchKey& key, InstanceId id);
  void erase(Location location);
  PackedInstance& at(Location location) { return batches[location.batch].instances[location.index]; }
  const PackedInstance& at(Location location) const { return batches[location.batch].instances[location.index]; }

  Slots<MeshId, MeshEntry> meshes{"mesh"};
  Slots<MaterialId, MaterialEntry> materials{"material"};
  Slots<TextureId, TextureEntry> textures{"texture"};
  Slots<InstanceId, Location> locations{"instance"};
  Slots<LightId, Light> lights{"light"};
  MaterialId default_material = materials.add({});
  std::vector<Batch> batches;  ///< The empty ones are free.
  std::vector<std::uint32_t> free_batches;
  std::map<BatchKey, std::uint32_t> batch_index;
  JointPalette palette;
  std::uint64_t instance_edits = 0;  ///< Of anything but a pose.
  std::uint64_t removals = 0;        ///< Of meshes and textures, whose copies a renderer can then drop.
  std::shared_ptr<const int> life = std::make_shared<int>();
};

/// What a DebugDraw holds, for recordings.
struct DebugData {
  using Stroke = DebugDraw::Stroke;
  using Corner = DebugDraw::Corner;
  using Label = DebugDraw::Label;
  template <class Draw> static auto of(Draw& draw) {
    return std::tie(draw.strokes_, draw.corners_, draw.labels_, draw.letters_);
  }
};

inline std::array<TextureId, 5> textures_of(const Material& m) {
  return {m.color_texture, m.normal_texture, m.metallic_roughness_texture, m.emissive_texture, m.occlusion_texture};
}

/// In the same order.
inline constexpr std::array uv_maps{&Material::color_uvs, &Material::normal_uvs, &Material::metallic_roughness_uvs,
                                    &Material::emissive_uvs, &Material::occlusion_uvs};

inline bool blends(const Material& m) {
  return m.alpha == Alpha::blend || (m.alpha == Alpha::automatic && m.color.a < 1);
}

inline bool casts_shadow(const Material& m) { return m.casts_shadow && !blends(m); }

}  // namespace gimbal::render::detail
