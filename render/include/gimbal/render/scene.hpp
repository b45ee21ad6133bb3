#pragma once

#include <gimbal/render/debug_draw.hpp>
#include <gimbal/render/image.hpp>
#include <gimbal/render/light.hpp>
#include <gimbal/render/material.hpp>
#include <gimbal/render/mesh.hpp>
#include <gimbal/render/pass.hpp>
#include <gimbal/support/tether.hpp>

namespace gimbal::render {

namespace detail {
struct SceneData;
}

/// A mesh of a Scene.
using MeshId = hal::Handle<struct SceneMeshTag>;
/// A material of a Scene.
using MaterialId = hal::Handle<struct SceneMaterialTag>;
/// An instance of a Scene.
using InstanceId = hal::Handle<struct SceneInstanceTag>;
/// A light of a Scene.
using LightId = hal::Handle<struct SceneLightTag>;

/// One placed mesh. All that share a mesh and a material are drawn in one call, whatever their scale and colour.
struct Instance {
  MeshId mesh;
  MaterialId material;  ///< Null is white plastic.
  Pose pose;
  Vec3 scale{1, 1, 1};  ///< May be negative.
  Color color;          ///< Kept to 8 bits a channel. Its alpha counts only in a material that blends or masks.
};

/// How a texture is stored and read.
struct TextureOptions {
  bool srgb = true;  ///< False for normals, roughness and other data.
  hal::SamplerDesc sampler{.anisotropy = 8};
  bool mipmaps = true;  ///< False keeps it sharp, and grainy, from afar.
};

/// The one light whose shadows cover the whole view.
struct Sun {
  Vec3 direction{-0.55F, 0.72F, 0.42F};  ///< Towards the sun.
  Color color{1, 0.92F, 0.78F};
  float intensity = 1.7F;     ///< At 1, a matt surface that faces the sun reflects `color` times its own colour.
  float shadow_distance = 0;  ///< From the camera. 0 follows the distance of its target.
  bool shadows = true;
};

/// The background, which also lights the scene.
struct Sky {
  Color zenith{0.15F, 0.44F, 0.92F};
  Color horizon{0.80F, 0.92F, 1.06F};
  Color ground{0.42F, 0.41F, 0.40F};      ///< The light from below.
  std::shared_ptr<const HdrImage> image;  ///< An equirectangular panorama to use in place of those three.
  float intensity = 1;
  float haze = 1;  ///< How quickly distant surfaces melt into the sky. 0 is clear air.
  bool operator==(const Sky&) const = default;
};

/// Lit spheres, drawn straight from buffers on the renderer's device.
struct Particles {
  hal::View<float4> positions;  ///< w is ignored.
  std::uint64_t count = hal::rest;
  float radius = 0.05F;
  Color color = rgb(0x2f7fe0);
  hal::View<float4> velocities;  ///< If set, the colour runs to `fast_color` at `fast_speed`.
  Color fast_color = rgb(0xf2faff);
  float fast_speed = 8;
  float roughness = 0.4F;
  bool casts_shadow = true;
};

/// A rectangle over the finished picture, in pixels from the top left.
struct Sprite {
  Vec2 position;
  Vec2 size;
  TextureId texture;  ///< Null fills it with `color`.
  Color color;
  Vec2 uv_min{0, 0};
  Vec2 uv_max{1, 1};
};

/// What there is to draw. It lives on the host, so any renderer on any device can draw it, as long as it names no
/// device buffer or texture. A stale or foreign id is an Error.
class Scene : public gimbal::detail::Anchor {
public:
  Scene();
  Scene(Scene&&) noexcept;
  Scene& operator=(Scene&&) noexcept;
  ~Scene();

  /// Refuses indices that are out of range, and positions that are not finite.
  MeshId add_mesh(Mesh mesh);
  /// Its textures must be of this scene.
  MaterialId add_material(const Material& material = {});
  TextureId add_texture(Image image, const TextureOptions& options = {});
  /// Stands for a texture on the renderer's device, such as the picture of another view. You keep it alive.
  TextureId add_texture(hal::Texture texture, const TextureOptions& options = {});
  /// Its mesh and material must be of this scene.
  InstanceId add(const Instance& instance);
  /// Refuses values that are negative or not finite.
  LightId add_light(const Light& light);

  void remove(InstanceId id);
  void remove(LightId id);
  /// Refused while an instance uses it.
  void remove(MeshId id);
  /// Refused while an instance uses it.
  void remove(MaterialId id);
  /// Refused while a material uses it.
  void remove(TextureId id);

  /// What an id stands for now.
  Instance get(InstanceId id) const;
  const Mesh& get(MeshId id) const;
  const Material& get(MaterialId id) const;
  const Light& get(LightId id) const;
  /// Replaces what an id stands for.
  void set(InstanceId id, const Instance& instance);
  void set(MaterialId id, const Material& material);
  void set(LightId id, const Light& light);
  void set(TextureId id, Image image);
  void set(TextureId id, hal::Texture texture);

  /// Moves one instance.
  void set_pose(InstanceId id, const Pose& pose);
  /// The quick way to move many. Null ids are skipped.
  void set_poses(std::span<const InstanceId> ids, std::span<const Pose> poses);
  /// For a skinned mesh: each joint's matrix from the mesh as modelled to the instance's space.
  void set_joints(InstanceId id, std::span<const Mat4> joints);
  /// Moves every vertex of a mesh. Without `normals`, smooth ones are computed if the mesh has any.
  void set_vertices(MeshId id, std::span<const Vec3> positions, std::span<const Vec3> normals = {});
  /// From now on, draws the mesh from buffers on the renderer's device, which kernels may rewrite. It is never culled.
  /// Without `normals` it is shaded flat.
  void set_device_vertices(MeshId id, hal::View<float4> positions, hal::View<float4> normals = {});

  /// A box in the world around the instance's mesh as the host has it, unskinned.
  Bounds bounds(InstanceId id) const;
  /// How many instances it has, seen or not.
  std::size_t instance_count() const;
  /// How many lights it has, besides the sun.
  std::size_t light_count() const;
  /// Whether it names a device's buffers or textures, so that only a renderer on that device can draw it.
  bool uses_device() const;

  Sun sun;
  Sky sky;
  float exposure = 1;
  std::vector<Particles> particles;
  std::vector<Pass> passes;
  std::vector<Sprite> overlay;
  DebugDraw debug;

private:
  friend struct detail::SceneData;
  std::unique_ptr<detail::SceneData> data_;
};

}  // namespace gimbal::render
