#pragma once

#include "frame.hpp"

namespace gimbal::render::detail {

/// Instances of one batch that lie together in the frame's instance buffer.
struct Run {
  std::uint32_t batch = 0;
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

/// Round the origin of any instance of a batch, before its scale.
inline float bounding_radius(const SceneData& data, const Batch& batch) {
  const MeshEntry& mesh = data.meshes[batch.key.mesh];
  return mesh.device_positions.bytes ? 1e18F : std::max(mesh.radius, batch.skinned_radius);
}

inline float largest_scale(const PackedInstance& instance) {
  return std::max(std::max(std::abs(instance.scale.x), std::abs(instance.scale.y)), std::abs(instance.scale.z));
}

/// Picks the instances that the camera and each cascade draw, and lays them out so that each is stored once.
///
/// An instance goes in a bucket by whether the camera sees it, and by the first cascade that it touches. The buckets
/// are: unseen in cascades 3, 2, 1, 0; seen in cascades 0, 1, 2, 3; seen in none. So the camera draws one run of them,
/// and so does each cascade, which also draws what the finer ones do.
class Culler {
public:
  /// `kept` has room for every instance of the scene. Returns how many it now holds.
  std::uint32_t cull(Frame& frame, std::span<PackedInstance> kept);

  std::vector<Run> opaque;
  std::vector<Run> transparent;  ///< From back to front.
  std::array<std::vector<Run>, max_cascades> casters;

private:
  struct Blended {
    float distance;
    std::uint32_t batch;
    std::uint32_t index;
  };
  void place_opaque(const Frame& frame, const Batch& batch, std::uint32_t batch_index);
  void gather_blended(const Frame& frame, const Batch& batch, std::uint32_t batch_index);
  void place_blended(const SceneData& data);

  std::span<PackedInstance> instances_;
  std::uint32_t used_ = 0;
  std::vector<std::uint8_t> buckets_;
  std::vector<Blended> blended_;
};

}  // namespace gimbal::render::detail
