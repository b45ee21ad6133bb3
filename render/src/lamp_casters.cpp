#include "lamp_casters.hpp"

namespace gimbal::render::detail {

void LampCasters::pick(const SceneData& data, const LampView& view) {
  const Mat4 to_view = to_matrix(inverse(view.pose));
  const float secant = std::sqrt(1 + view.tan_half_fov * view.tan_half_fov);
  for (std::uint32_t index = 0; index < data.batches.size(); ++index) {
    const Batch& batch = data.batches[index];
    if (batch.ids.empty() || data.meshes[batch.key.mesh].corner_count() == 0) continue;
    if (!casts_shadow(data.materials[batch.key.material].material)) continue;

    const auto first = static_cast<std::uint32_t>(picked_.size());
    const float unscaled = bounding_radius(data, batch);
    for (const PackedInstance& instance : batch.instances) {
      const float radius = unscaled * largest_scale(instance);
      const Vec3 at = to_view * instance.pose.position;
      if (-at.z - radius < view.range &&
          std::max(std::abs(at.x), std::abs(at.y)) <= radius * secant - at.z * view.tan_half_fov)
        picked_.push_back(instance);
    }
    if (picked_.size() > first) runs_.push_back({index, first, static_cast<std::uint32_t>(picked_.size()) - first});
  }
}

void LampCasters::prepare(const Frame& frame, std::span<const LampView> views) {
  picked_.clear();
  runs_.clear();
  for (std::size_t map = 0; map < views.size(); ++map) {
    pick(frame.data, views[map]);
    starts_[map + 1] = runs_.size();
  }
  if (picked_.empty()) return;

  const hal::Device& device = frame.device;
  if (!buffer_ || device.count(buffer_) < picked_.size())
    buffer_ = device.own(device.create_buffer<PackedInstance>({.count = picked_.capacity(), .label = "lamp casters"}));
  device.write(buffer_.get(), picked_);
}

}  // namespace gimbal::render::detail
