#pragma once

#include <wayland_pacer.hpp>

#include "gpu.hpp"

namespace gimbal::hal::backend::webgpu {

/// A window or a canvas.
class Surface final : public backend::Surface {
public:
  Surface(const Gpu& gpu, const SurfaceDesc& desc);

  /// It is never sRGB, so that a picture's bytes pass unchanged.
  WGPUTextureFormat format() const { return settings_.format; }
  /// The image to paint a picture over, or null if the window cannot take one now.
  Unique<WGPUTexture> next_image(const TextureDesc& picture);
  /// Follows the submission that paints that image.
  void show() const { Gpu::show(handle_.get()); }

private:
  SurfaceDesc window_;
  Unique<WGPUSurface> handle_;
  std::unique_ptr<WaylandPacer> pacer_;
  WGPUSurfaceConfiguration settings_{};  ///< Its size is zero until it has been applied.
  std::uint32_t largest_side_;
};

}  // namespace gimbal::hal::backend::webgpu
