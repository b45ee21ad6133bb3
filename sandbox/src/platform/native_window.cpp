#include "native_window.hpp"

#ifndef GIMBAL_WITHOUT_GLFW

#include <gimbal/hal/error.hpp>
#include <gimbal/support/system.hpp>

#include <atomic>

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

// GLFW's functions are declared here because its header for them needs the headers of every window system.
namespace gimbal::sandbox::detail {

#if defined(_WIN32)

extern "C" void* glfwGetWin32Window(GLFWwindow*);

hal::SurfaceDesc native_surface(GLFWwindow* window) {
  using ModuleOf = void* (*)(const wchar_t*);
  const auto module_of = reinterpret_cast<ModuleOf>(gimbal::detail::load_symbol("kernel32.dll", "GetModuleHandleW"));
  return {hal::WindowSystem::win32, module_of(nullptr), reinterpret_cast<std::uintptr_t>(glfwGetWin32Window(window))};
}

void follow_display_density(const hal::SurfaceDesc& /*surface*/, double /*pixels_a_point*/) {}

bool is_destroyed(const hal::SurfaceDesc& /*surface*/) { return false; }

#elif defined(__APPLE__)

extern "C" void* glfwGetCocoaWindow(GLFWwindow*);

namespace {

// Through Objective-C's C interface, so that building needs neither that language nor a framework.
template <class Function> Function* runtime(const char* name) {
  return reinterpret_cast<Function*>(gimbal::detail::load_symbol("/usr/lib/libobjc.A.dylib", name));
}

template <class Result = void, class... Arguments> Result send(void* object, const char* message, Arguments... values) {
  void* const selector = runtime<void*(const char*)>("sel_registerName")(message);
  return runtime<Result(void*, void*, Arguments...)>("objc_msgSend")(object, selector, values...);
}

}  // namespace

hal::SurfaceDesc native_surface(GLFWwindow* window) {
  // Loading the framework registers its classes.
  gimbal::detail::load_symbol("/System/Library/Frameworks/QuartzCore.framework/QuartzCore", "CACurrentMediaTime");
  void* const layer = send<void*>(runtime<void*(const char*)>("objc_getClass")("CAMetalLayer"), "new");
  if (!layer) throw Error(ErrorCode::unavailable, "cannot open a window: this Mac has no Metal");

  void* const cocoa_window = glfwGetCocoaWindow(window);
  void* const view = send<void*>(cocoa_window, "contentView");
  send(layer, "setContentsScale:", send<double>(cocoa_window, "backingScaleFactor"));
  send(view, "setLayer:", layer);
  send(view, "setWantsLayer:", true);
  send(layer, "release");  // The view holds it now.
  return {.system = hal::WindowSystem::metal_layer, .window = reinterpret_cast<std::uintptr_t>(layer)};
}

void follow_display_density(const hal::SurfaceDesc& surface, double pixels_a_point) {
  send(reinterpret_cast<void*>(surface.window), "setContentsScale:", pixels_a_point);
}

bool is_destroyed(const hal::SurfaceDesc& /*surface*/) { return false; }

#else

// Weak, and so null where GLFW was built without that window system. Debian 12 has one library for each.
extern "C" {
[[gnu::weak]] void* glfwGetX11Display();
[[gnu::weak]] unsigned long glfwGetX11Window(GLFWwindow*);
[[gnu::weak]] void* glfwGetWaylandDisplay();
[[gnu::weak]] void* glfwGetWaylandWindow(GLFWwindow*);
}

hal::SurfaceDesc native_surface(GLFWwindow* window) {
  // A GLFW that has both gives no display for the one that is not in use.
  if (void* display = glfwGetWaylandDisplay ? glfwGetWaylandDisplay() : nullptr)
    return {hal::WindowSystem::wayland, display, reinterpret_cast<std::uintptr_t>(glfwGetWaylandWindow(window))};
  if (void* display = glfwGetX11Display ? glfwGetX11Display() : nullptr)
    return {hal::WindowSystem::x11, display, glfwGetX11Window(window)};
  throw Error(ErrorCode::unavailable, "cannot open a window: GLFW found neither X11 nor Wayland");
}

void follow_display_density(const hal::SurfaceDesc& /*surface*/, double /*pixels_a_point*/) {}

namespace {

/// The start of Xlib's XErrorEvent.
struct XError {
  int type;
  void* display;
  unsigned long resource;
  unsigned long serial;
  unsigned char code;
};
using XErrorHandler = int (*)(void*, XError*);

XErrorHandler earlier_handler = nullptr;
std::atomic<std::uintptr_t> watched_window = 0;
std::atomic<bool> window_has_gone = false;

int on_x_error(void* display, XError* error) {
  constexpr unsigned char bad_window = 3, bad_drawable = 9;
  if (error->resource == watched_window && (error->code == bad_window || error->code == bad_drawable))
    window_has_gone = true;
  return window_has_gone || !earlier_handler ? 0 : earlier_handler(display, error);
}

}  // namespace

bool is_destroyed(const hal::SurfaceDesc& surface) {
  if (surface.system != hal::WindowSystem::x11) return false;
  if (watched_window.exchange(surface.window) != surface.window) window_has_gone = false;

  // Each time, since GLFW and drivers put back Xlib's own handler after they have used theirs.
  static const auto set_handler = reinterpret_cast<XErrorHandler (*)(XErrorHandler)>(
      gimbal::detail::load_symbol("libX11.so.6", "XSetErrorHandler"));
  if (const XErrorHandler before = set_handler(on_x_error); before != on_x_error) earlier_handler = before;
  return window_has_gone;
}

#endif

}  // namespace gimbal::sandbox::detail

#endif
