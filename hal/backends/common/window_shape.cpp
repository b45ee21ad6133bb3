#include "window_shape.hpp"

#include "driver_support.hpp"

#include <cstdlib>

namespace gimbal::hal::backend {
namespace {

/// It asks through XCB, since an error in Xlib, or in a driver that uses it, ends the program.
std::optional<WindowShape> shape_on_x11(const SurfaceDesc& desc) {
  struct Cookie {
    unsigned sequence;
  };
  struct Reply {
    std::uint8_t kind, depth;
    std::array<std::uint16_t, 7> unused;
    std::uint16_t width, height;
  };
  static void* (*const connection)(void*) = Library::load("libX11-xcb.so.1")["XGetXCBConnection"];
  static Cookie (*const ask)(void*, std::uint32_t) = Library::load("libxcb.so.1")["xcb_get_geometry"];
  static Reply* (*const answer)(void*, Cookie, void**) = Library::load("libxcb.so.1")["xcb_get_geometry_reply"];
  if (connection == nullptr) return std::nullopt;

  void* line = connection(desc.display);
  void* error = nullptr;
  Reply* reply = answer(line, ask(line, static_cast<std::uint32_t>(desc.window)), &error);
  const WindowShape shape = reply != nullptr ? WindowShape{reply->width, reply->height, reply->depth} : WindowShape{};
  std::free(reply);
  std::free(error);
  return shape;
}

std::optional<WindowShape> shape_on_windows(const SurfaceDesc& desc) {
  static int (*const client_rectangle)(std::uintptr_t, std::uint32_t*) = Library::load("user32.dll")["GetClientRect"];
  std::array<std::uint32_t, 4> corners{};
  if (client_rectangle == nullptr) return std::nullopt;
  return client_rectangle(desc.window, corners.data()) != 0 ? WindowShape{corners[2], corners[3], 24} : WindowShape{};
}

}  // namespace

std::optional<WindowShape> shape_of(const SurfaceDesc& desc) {
  if (desc.system == WindowSystem::x11) return shape_on_x11(desc);
  return desc.system == WindowSystem::win32 ? shape_on_windows(desc) : std::nullopt;
}

}  // namespace gimbal::hal::backend
