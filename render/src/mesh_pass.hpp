#pragma once

#include "culling.hpp"
#include "device_scene.hpp"

namespace gimbal::render::detail {

/// Draws a scene's instances, in passes that the caller has opened.
class MeshPass {
public:
  /// Culls the instances and sends those that remain to the device.
  void prepare(Frame& frame);
  void draw_casters(Frame& frame, DeviceScene& copies, std::uint32_t cascade, const FrameUniforms& uniforms) const;
  void draw_opaque(Frame& frame, DeviceScene& copies, const TargetFormat& format) const;
  void draw_transparent(Frame& frame, DeviceScene& copies, const TargetFormat& format) const;
  bool any_transparent() const { return !culler_.transparent.empty(); }

private:
  /// A format without colour draws into a shadow map.
  void draw_run(Frame& frame, DeviceScene& copies, const Run& run, hal::Draw draw, const TargetFormat& format) const;

  Culler culler_;
  // Culling writes straight into mapped memory, from which the device copies once for all its passes.
  std::array<hal::Owned<hal::Buffer<PackedInstance>>, 3> uploads_;
  std::size_t upload_ = 0;
  hal::Owned<hal::Buffer<PackedInstance>> instances_;
  std::size_t capacity_ = 0;
};

}  // namespace gimbal::render::detail
