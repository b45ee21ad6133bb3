#pragma once

#include "device_scene.hpp"
#include "lamp_casters.hpp"

namespace gimbal::render::detail {

/// Draws a scene's instances, in passes that the caller has opened.
class MeshPass {
public:
  /// Culls the instances and sends those that remain to the device.
  void prepare(Frame& frame, std::span<const LampView> lamp_views);
  void draw_casters(Frame& frame, DeviceScene& copies, std::uint32_t cascade, const FrameUniforms& uniforms) const;
  /// `draw` has the uniforms and the viewport of the map.
  void draw_lamp_casters(Frame& frame, DeviceScene& copies, std::uint32_t map, hal::Draw draw) const;
  void draw_opaque(Frame& frame, DeviceScene& copies, const TargetFormat& format) const;
  void draw_transparent(Frame& frame, DeviceScene& copies, const TargetFormat& format) const;
  bool any_transparent() const { return !culler_.transparent.empty(); }

private:
  /// A format without colour draws into a shadow map. Instances that `draw` binds stand in for the culler's.
  void draw_run(Frame& frame, DeviceScene& copies, const Run& run, hal::Draw draw, const TargetFormat& format,
                const hal::Shader* shader = nullptr) const;
  void draw_floor(Frame& frame, DeviceScene& copies, const Run& run, const TargetFormat& format) const;

  Culler culler_;
  LampCasters lamp_casters_;
  // Culling writes straight into mapped memory, from which the device copies once for all its passes.
  std::array<hal::Owned<hal::Buffer<PackedInstance>>, 3> uploads_;
  std::size_t upload_ = 0;
  hal::Owned<hal::Buffer<PackedInstance>> instances_;
  std::size_t capacity_ = 0;
};

}  // namespace gimbal::render::detail
