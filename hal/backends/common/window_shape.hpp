#pragma once

#include <gimbal/hal/graphics.hpp>

namespace gimbal::hal::backend {

/// The inside of a window, in pixels. All zero if there is no such window.
struct WindowShape {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  int bits = 0;  ///< In a pixel.
};

/// Asks X11 or Windows. It has no answer elsewhere, where a window takes the size of what it shows, nor if Xlib's
/// libraries are missing. On X11 it also waits for the server to act on the caller's requests.
std::optional<WindowShape> shape_of(const SurfaceDesc& desc);

}  // namespace gimbal::hal::backend
