#pragma once

#include "scene_format.hpp"
#include "world_replay.hpp"

namespace gimbal::link::recording {

/// Keeps a scene showing one moment of an archive.
class Player {
public:
  explicit Player(const Archive& archive) : worlds(archive) {}

  /// `as_drawn` puts the bodies between two steps, where the frame had them. Either way `scene.debug` is reset.
  void seek(std::size_t moment, bool as_drawn);

  WorldReplay worlds;
  render::Scene scene;  ///< With no particles, since those need a device.
  Unpacked<render::Camera> camera;
  Unpacked<std::vector<StoredFigure>> figures;
  Unpacked<std::vector<StoredParticles>> particles;

private:
  template <class Id> struct Loaded {
    Id id;
    Address version = 0;
    Address vertices_version = 0;
  };

  void show(float blend);
  bool load_meshes();
  bool load_textures();
  void load_materials();
  void load_instances();
  void load_surroundings();
  void load_lamps();
  void move_vertices();
  void pose_instances(float blend);
  void deform(render::MeshId mesh, const ReplayLink& link, BodyId body, float blend);
  void pose_joints(render::InstanceId instance, const StoredInstance& stored);
  render::TextureId texture(std::uint32_t name) const;

  std::map<std::uint32_t, Loaded<render::MeshId>> meshes_;
  std::map<std::uint32_t, Loaded<render::TextureId>> textures_;
  std::map<std::uint32_t, render::MaterialId> materials_;
  std::vector<render::InstanceId> instances_;  ///< One for each stored one, or null.
  std::vector<render::LightId> lights_;
  std::vector<render::MeshId> old_meshes_;
  std::vector<render::TextureId> old_textures_;

  Unpacked<std::vector<StoredMaterial>> stored_materials_;
  Unpacked<std::vector<StoredMaps>> stored_maps_;
  Unpacked<std::vector<render::Light>> lamps_;
  Unpacked<std::vector<StoredInstance>> stored_instances_;
  Unpacked<std::vector<Pose>> free_poses_;
  Unpacked<std::vector<float4>> joints_;
  Unpacked<StoredLight> light_;
  Unpacked<std::vector<StoredSprite>> sprites_;
  Unpacked<render::DebugDraw> debug_;
  Address sky_version_ = 0;

  // Scratch memory.
  StoredVertices vertices_;
  std::vector<Mat4> matrices_;
};

}  // namespace gimbal::link::recording
