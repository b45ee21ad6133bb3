#pragma once

#include "packing.hpp"

#include <gimbal/render/camera.hpp>

#include "../../../../render/src/scene_data.hpp"

// What the tables of a scene hold. A mesh, a material or a texture is named by its slot plus 1, and 0 is none. Besides
// these, `free_poses` is a list of Pose, `lamps` a list of Light, and `joints` a list of float4 with three rows for
// each joint.
namespace gimbal::link::recording {

using DebugData = render::detail::DebugData;

struct StoredInstance {
  std::uint32_t mesh = 0;
  std::uint32_t material = 0;
  Vec3 scale;
  Color color;
  std::uint32_t first_joint = 0;
  std::uint32_t world = 0;
  std::uint64_t body = 0;  ///< That carries it. With none, it takes the next of the free poses.
  Pose pose;               ///< In the body's space.
  bool deforms = false;    ///< Its mesh takes the body's points.
};

struct StoredMaterial {
  std::uint32_t name = 0;
  render::Material material;  ///< With no textures and no shader.
  std::array<std::uint32_t, 5> textures{};
};

/// The rest of a material, for each that does not leave it at its defaults.
struct StoredMaps {
  std::uint32_t name = 0;
  float occlusion_strength = 1;
  std::array<render::UvMap, 5> maps;
  bool operator==(const StoredMaps&) const = default;
};

/// A mesh's vertices, if they have moved since its own table was written.
struct StoredVertices {
  std::vector<Vec3> positions;
  std::vector<Vec3> normals;
};

struct StoredTexture {
  render::Image image;
  render::TextureOptions options;
};

struct StoredLight {
  render::Sun sun;
  render::Sky sky;  ///< With no image.
  float exposure = 1;
};

struct StoredSprite {
  render::Sprite sprite;
  std::uint32_t texture = 0;
};

struct StoredParticles {
  render::Particles look;  ///< With no buffers.
  std::vector<float4> positions;
  std::vector<float4> velocities;
};

template <class Io> void transfer(Io& io, StoredInstance& instance) {
  io(instance.mesh, instance.material, instance.scale, instance.color, instance.first_joint);
  io(instance.world, instance.body, instance.pose, instance.deforms);
}
template <class Io> void transfer(Io& io, StoredMaterial& stored) {
  render::Material& m = stored.material;
  io(stored.name, stored.textures, m.color, m.roughness, m.metallic, m.emissive, m.normal_scale, m.alpha_cutoff);
  io(m.double_sided, m.unlit, m.casts_shadow, m.pattern_size);
  io.choice(m.alpha, render::Alpha::blend);
  io.choice(m.pattern, render::Pattern::octants);
}
template <class Io> void transfer(Io& io, render::UvMap& map) {
  io(map.second_set, map.scale, map.rotation, map.offset);
}
template <class Io> void transfer(Io& io, StoredMaps& stored) {
  io(stored.name, stored.occlusion_strength, stored.maps);
}
template <class Io> void transfer(Io& io, render::Light& light) {
  io.choice(light.kind, render::LightKind::distant);
  io(light.position, light.direction, light.color, light.intensity, light.range);
  io(light.inner_angle, light.outer_angle, light.shadows);
}
template <class Io> void transfer(Io& io, render::JointWeights& skin) { io(skin.joints, skin.weights); }
template <class Io> void transfer(Io& io, render::Mesh& mesh) {
  io(mesh.positions, mesh.indices, mesh.normals, mesh.uvs, mesh.colors, mesh.skin, mesh.bevel);
  io.choice(mesh.topology, render::Topology::points);
  if (io.goes_on()) io(mesh.second_uvs);
}
template <class Io> void transfer(Io& io, StoredVertices& vertices) { io(vertices.positions, vertices.normals); }
template <class Io, class Channel> void transfer(Io& io, render::BasicImage<Channel>& image) {
  io(image.width, image.height, image.pixels);
}
template <class Io> void transfer(Io& io, render::TextureOptions& options) {
  io(options.srgb, options.sampler.anisotropy);
  io.choice(options.sampler.filter, hal::Filter::linear);
  io.choice(options.sampler.wrap_u, hal::Wrap::clamp);
  io.choice(options.sampler.wrap_v, hal::Wrap::clamp);
  if (io.goes_on()) io(options.mipmaps);
}
template <class Io> void transfer(Io& io, StoredTexture& texture) { io(texture.image, texture.options); }
template <class Io> void transfer(Io& io, StoredLight& light) {
  io(light.sun.direction, light.sun.color, light.sun.intensity, light.sun.shadow_distance, light.sun.shadows);
  io(light.sky.zenith, light.sky.horizon, light.sky.ground, light.sky.intensity, light.sky.haze, light.exposure);
}
template <class Io> void transfer(Io& io, render::Camera& camera) {
  io(camera.position, camera.target, camera.up, camera.fov_y, camera.near_plane);
}
template <class Io> void transfer(Io& io, StoredSprite& stored) {
  render::Sprite& sprite = stored.sprite;
  io(sprite.position, sprite.size, sprite.color, sprite.uv_min, sprite.uv_max, stored.texture);
}
template <class Io> void transfer(Io& io, StoredParticles& particles) {
  render::Particles& look = particles.look;
  io(look.radius, look.color, look.fast_color, look.fast_speed, look.roughness, look.casts_shadow);
  io(particles.positions, particles.velocities);
}
template <class Io> void transfer(Io& io, DebugData::Stroke& stroke) {
  io(stroke.from, stroke.to, stroke.width, stroke.color);
}
template <class Io> void transfer(Io& io, DebugData::Corner& corner) { io(corner.position, corner.color); }
template <class Io> void transfer(Io& io, DebugData::Label& label) {
  auto first_letter = static_cast<std::uint32_t>(label.first_letter);
  io(label.at, label.on_screen, first_letter, label.color, label.height);
  if constexpr (std::is_same_v<Io, Unpacker>) label.first_letter = first_letter;
}
template <class Io> void transfer(Io& io, render::DebugDraw& debug) {
  const auto [strokes, corners, labels, letters] = DebugData::of(debug);
  io(debug.hidden_opacity, strokes, corners, labels, letters);
}

}  // namespace gimbal::link::recording
