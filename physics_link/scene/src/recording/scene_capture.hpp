#pragma once

#include "../mirror_access.hpp"
#include "scene_format.hpp"

namespace gimbal::link::recording {

/// Writes the tables of a scene. What a body carries is stored once, and placed by that body's pose.
class SceneCapture {
public:
  explicit SceneCapture(TableWriter& writer) : writer_(writer) {}

  /// Particles, and meshes whose vertices are on a device, are read back from `device`, or left out if that is null.
  void take(const render::Scene& scene, std::span<Mirror* const> mirrors, const render::Camera& camera,
            const hal::Device* device);

private:
  /// What was last written for a slot.
  struct Slot {
    std::uint64_t id = 0;
    std::uint64_t version = 0;
    bool deforms = false;
  };

  void take_instances(const render::Scene& scene, std::span<Mirror* const> mirrors, bool with_device);
  void take_meshes(const render::Scene& scene, const hal::Device* device);
  void take_materials(const render::Scene& scene);
  void take_surroundings(const render::Scene& scene);
  void take_particles(const render::Scene& scene, const hal::Device& device);
  template <class... T> void write(Key key, const T&... values) {
    packer_(values...);
    packer_.write(writer_, key);
  }

  TableWriter& writer_;
  std::optional<std::uint64_t> instance_edits_;
  std::vector<render::InstanceId> free_instances_;
  std::vector<Slot> meshes_;
  std::vector<Slot> textures_;
  std::uint64_t joints_version_ = 0;
  std::shared_ptr<const render::HdrImage> sky_image_;

  // Scratch memory.
  Packer packer_;
  std::vector<StoredMaps> maps_;
  std::vector<detail::BodyPiece> pieces_;
  std::vector<std::uint32_t> piece_of_slot_;
};

/// What a recording of this scene lacks, as a phrase, or empty.
std::string unrecorded_parts(const render::Scene& scene);

}  // namespace gimbal::link::recording
