#include "surface.hpp"

#include <window_shape.hpp>

#include <algorithm>

namespace gimbal::hal::backend::webgpu {

Surface::Surface(const Gpu& gpu, const SurfaceDesc& desc) : window_(desc), largest_side_(gpu.info.limits.texture_size) {
  if (const auto shape = shape_of(desc); shape && shape->bits == 0)
    throw Error(ErrorCode::invalid_argument, "there is no such window");
  handle_ = gpu.make_surface(desc);
  if (!handle_) throw Error(ErrorCode::invalid_argument, "there is no such window");
  pacer_ = WaylandPacer::for_window(desc);

  settings_.device = gpu.device.get();
  settings_.usage = WGPUTextureUsage_RenderAttachment;
  settings_.alphaMode = WGPUCompositeAlphaMode_Auto;
  settings_.presentMode = WGPUPresentMode_Fifo;
  const Gpu::Offers offers = gpu.offers(handle_.get());
  for (const WGPUPresentMode mode : {WGPUPresentMode_Mailbox, WGPUPresentMode_Immediate})
    if ((!desc.vsync || (pacer_ && mode == WGPUPresentMode_Mailbox)) && std::ranges::count(offers.modes, mode) != 0)
      settings_.presentMode = mode;

  // Mesa's software driver offers 30 bits too, and then may show black.
  std::vector usable{WGPUTextureFormat_BGRA8Unorm, WGPUTextureFormat_RGBA8Unorm};
  if (gpu.info.is_gpu()) usable.push_back(WGPUTextureFormat_RGB10A2Unorm);
  const auto format = std::ranges::find_first_of(offers.formats, usable);
  if (format == offers.formats.end())
    fail(ErrorCode::unsupported, "{} cannot show this window; choose the display's device", gpu.info.name);
  settings_.format = *format;
}

Unique<WGPUTexture> Surface::next_image(const TextureDesc& picture) {
  if (pacer_ && !pacer_->wait_for_turn()) return nullptr;

  // The window may change between being measured and being asked for an image.
  for (int attempt = 0; attempt < 2; ++attempt) {
    const WindowShape shape = shape_of(window_).value_or(WindowShape{picture.width, picture.height});
    const std::uint32_t width = std::min(shape.width, largest_side_), height = std::min(shape.height, largest_side_);
    if (width == 0 || height == 0) break;

    if (width != settings_.width || height != settings_.height) {
      settings_.width = width;
      settings_.height = height;
      wgpuSurfaceConfigure(handle_.get(), &settings_);
    }
    if (Unique<WGPUTexture> image = Gpu::next_image(handle_.get())) return image;
    settings_.width = 0;
  }
  return nullptr;
}

}  // namespace gimbal::hal::backend::webgpu
