#pragma once

#include "resources.hpp"

namespace gimbal::hal::backend::webgpu {

/// Stretches a picture over a target. WebGPU has no blit, so this makes mipmaps, presents, and uploads depths.
class Painter {
public:
  explicit Painter(Gpu& gpu) : gpu_(gpu) {}

  /// Compiles what `paint` needs for targets of this format, which may wait.
  WGPURenderPipeline prepare(WGPUTextureFormat format);
  /// Covers all of a colour target, or the rectangle of a depth target.
  void paint(WGPUCommandEncoder commands, WGPUTextureView picture, WGPUTextureView target, WGPUTextureFormat format,
             const Rect& rectangle = {});

private:
  Gpu& gpu_;
  std::optional<Sampler> sampler_;
  std::map<WGPUTextureFormat, Unique<WGPURenderPipeline>> pipelines_;
};

}  // namespace gimbal::hal::backend::webgpu
