#include "scene_capture.hpp"

#include <fmt/ranges.h>

namespace gimbal::link::recording {
namespace {

using render::detail::SceneData;
using render::detail::slot_of;

template <class Id> std::uint32_t stored_name(Id id) { return id ? slot_of(id) + 1 : 0; }

template <class T> T& grown_to(std::vector<T>& list, std::size_t index) {
  if (index >= list.size()) list.resize(index + 1);
  return list[index];
}

std::vector<Vec3> read_vectors(const hal::Device& device, hal::View<float4> view, std::size_t count) {
  std::vector<Vec3> vectors;
  if (!view.bytes) return vectors;
  for (const float4& each : device.read(view)) vectors.push_back({each.x, each.y, each.z});
  vectors.resize(count);
  return vectors;
}

}  // namespace

void SceneCapture::take(const render::Scene& scene, std::span<Mirror* const> mirrors, const render::Camera& camera,
                        const hal::Device* device) {
  const SceneData& data = SceneData::of(scene);
  packer_.discard();
  if (instance_edits_ != data.instance_edits) take_instances(scene, mirrors, device != nullptr);
  take_meshes(scene, device);
  take_materials(scene);

  packer_(static_cast<std::uint32_t>(free_instances_.size()));
  for (const render::InstanceId id : free_instances_) packer_(data.at(data.locations[id]).pose);
  write(key_of(Kind::free_poses));

  if (std::exchange(joints_version_, data.palette.version) != data.palette.version) {
    packer_(3 * data.palette.used);
    for (const auto& rows : std::span(data.palette.joints).first(data.palette.used)) packer_(rows);
    write(key_of(Kind::joints));
  }

  take_surroundings(scene);
  write(key_of(Kind::camera), camera);
  if (device) take_particles(scene, *device);
}

void SceneCapture::take_instances(const render::Scene& scene, std::span<Mirror* const> mirrors, bool with_device) {
  const SceneData& data = SceneData::of(scene);
  std::array<std::size_t, 64> ends_of_worlds{};
  pieces_.clear();
  for (std::size_t world = 0; world < mirrors.size(); ++world) {
    detail::MirrorAccess::list_pieces(*mirrors[world], pieces_);
    ends_of_worlds.at(world) = pieces_.size();
  }

  std::ranges::fill(piece_of_slot_, 0);
  for (std::uint32_t i = 0; i < pieces_.size(); ++i) grown_to(piece_of_slot_, slot_of(pieces_[i].instance)) = i + 1;
  for (Slot& mesh : meshes_) mesh.deforms = false;

  free_instances_.clear();
  packer_(static_cast<std::uint32_t>(data.locations.size()));
  data.locations.for_each([&](render::InstanceId id, render::detail::Location location) {
    const render::Instance instance = scene.get(id);
    const bool left_out = !with_device && data.meshes[instance.mesh].device_positions.bytes;
    StoredInstance stored{left_out ? 0 : stored_name(instance.mesh), stored_name(instance.material), instance.scale,
                          instance.color, data.at(location).first_joint};

    if (const std::uint32_t number = grown_to(piece_of_slot_, slot_of(id)); number != 0) {
      const detail::BodyPiece& piece = pieces_[number - 1];
      while (ends_of_worlds[stored.world] < number) ++stored.world;
      stored.body = static_cast<std::uint64_t>(piece.body);
      stored.pose = piece.pose;
      stored.deforms = grown_to(meshes_, slot_of(instance.mesh)).deforms = piece.deforms;
    } else {
      free_instances_.push_back(id);
    }
    packer_(stored);
  });
  write(key_of(Kind::instances));
  instance_edits_ = data.instance_edits;
}

void SceneCapture::take_meshes(const render::Scene& scene, const hal::Device* device) {
  const SceneData& data = SceneData::of(scene);
  for (std::size_t slot = 0; slot < meshes_.size(); ++slot) {
    if (meshes_[slot].id == 0 || data.meshes.contains({meshes_[slot].id})) continue;
    meshes_[slot].id = 0;
    write(key_of(Kind::mesh, slot));
    write(key_of(Kind::vertices, slot));
  }

  data.meshes.for_each([&](render::MeshId id, const render::detail::MeshEntry& entry) {
    Slot& slot = grown_to(meshes_, slot_of(id));
    const bool moved = std::exchange(slot.version, entry.version) != entry.version;
    const Key vertices = key_of(Kind::vertices, slot_of(id));
    if (std::exchange(slot.id, id.bits) != id.bits)
      write(key_of(Kind::mesh, slot_of(id)), entry.mesh);
    else if (moved && !slot.deforms)
      write(vertices, entry.mesh.positions, entry.mesh.normals);

    const std::size_t count = entry.mesh.positions.size();
    if (device && entry.device_positions.bytes)
      write(vertices, read_vectors(*device, entry.device_positions, count),
            read_vectors(*device, entry.device_normals, count));
  });
}

void SceneCapture::take_materials(const render::Scene& scene) {
  const SceneData& data = SceneData::of(scene);
  for (std::size_t slot = 0; slot < textures_.size(); ++slot) {
    if (textures_[slot].id == 0 || data.textures.contains({textures_[slot].id})) continue;
    textures_[slot] = {};
    write(key_of(Kind::texture, slot));
  }

  data.textures.for_each([&](render::TextureId id, const render::detail::TextureEntry& entry) {
    const Slot before = std::exchange(grown_to(textures_, slot_of(id)), {id.bits, entry.version});
    if (before.id == id.bits && before.version == entry.version) return;
    if (!entry.image.pixels.empty()) packer_(entry.image, entry.options);
    write(key_of(Kind::texture, slot_of(id)));
  });

  packer_(static_cast<std::uint32_t>(data.materials.size()));
  data.materials.for_each([&](render::MaterialId id, const render::detail::MaterialEntry& entry) {
    StoredMaterial stored{stored_name(id), entry.material};
    std::ranges::transform(render::detail::textures_of(entry.material), stored.textures.begin(),
                           stored_name<render::TextureId>);
    packer_(stored);
  });
  write(key_of(Kind::materials));

  maps_.clear();
  data.materials.for_each([&](render::MaterialId id, const render::detail::MaterialEntry& entry) {
    StoredMaps stored{stored_name(id), entry.material.occlusion_strength};
    for (std::size_t i = 0; i < stored.maps.size(); ++i) stored.maps[i] = entry.material.*render::detail::uv_maps[i];
    if (stored != StoredMaps{stored.name}) maps_.push_back(stored);
  });
  if (!maps_.empty()) packer_(maps_);
  write(key_of(Kind::material_maps));
}

void SceneCapture::take_surroundings(const render::Scene& scene) {
  write(key_of(Kind::light), StoredLight{scene.sun, scene.sky, scene.exposure});
  if (std::exchange(sky_image_, scene.sky.image) != scene.sky.image) {
    if (sky_image_) packer_(*sky_image_);
    write(key_of(Kind::sky_image));
  }

  if (scene.light_count() > 0) packer_(static_cast<std::uint32_t>(scene.light_count()));
  SceneData::of(scene).lights.for_each([&](render::LightId, const render::Light& light) { packer_(light); });
  write(key_of(Kind::lamps));

  packer_(static_cast<std::uint32_t>(scene.overlay.size()));
  for (const render::Sprite& sprite : scene.overlay) packer_(StoredSprite{sprite, stored_name(sprite.texture)});
  write(key_of(Kind::sprites));
  write(key_of(Kind::debug), scene.debug);
}

void SceneCapture::take_particles(const render::Scene& scene, const hal::Device& device) {
  packer_(static_cast<std::uint32_t>(scene.particles.size()));
  for (const render::Particles& particles : scene.particles) {
    const auto read = [&](hal::View<float4> view) {
      std::vector<float4> values = view.bytes ? device.read(view) : std::vector<float4>();
      if (particles.count < values.size()) values.resize(static_cast<std::size_t>(particles.count));
      return values;
    };
    packer_(StoredParticles{particles, read(particles.positions), read(particles.velocities)});
  }
  write(key_of(Kind::particles));
}

std::string unrecorded_parts(const render::Scene& scene) {
  const SceneData& data = SceneData::of(scene);
  std::vector<std::string> parts;
  parts.reserve(scene.passes.size());
  for (const render::Pass& pass : scene.passes) parts.push_back(fmt::format("the pass \"{}\"", pass.name));
  if (data.materials.any_of([](const auto& entry) { return entry.material.shader != nullptr; }))
    parts.emplace_back("materials' own shaders");
  if (data.textures.any_of([](const auto& entry) { return bool(entry.external); }))
    parts.emplace_back("textures that are on the device");
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace gimbal::link::recording
