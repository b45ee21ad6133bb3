#include "context.hpp"
#include "driver_support.hpp"
#include "wayland_pacer.hpp"
#include "window_shape.hpp"

#include <fmt/format.h>
#include <glad/egl.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

namespace gimbal::hal::backend::opengl {
namespace {

#ifdef __ANDROID__
constexpr const char* egl_library = "libEGL.so";
#else
constexpr const char* egl_library = "libEGL.so.1";
#endif

struct Egl {
  Library library = Library::load(egl_library);
  PFNEGLGETPROCADDRESSPROC address = library["eglGetProcAddress"];
  PFNEGLGETERRORPROC error = library["eglGetError"];
  PFNEGLQUERYSTRINGPROC string = library["eglQueryString"];
  PFNEGLGETDISPLAYPROC default_display = library["eglGetDisplay"];
  PFNEGLINITIALIZEPROC initialize = library["eglInitialize"];
  PFNEGLTERMINATEPROC terminate = library["eglTerminate"];
  PFNEGLQUERYAPIPROC bound_api = library["eglQueryAPI"];
  PFNEGLBINDAPIPROC bind_api = library["eglBindAPI"];
  PFNEGLCREATECONTEXTPROC create_context = library["eglCreateContext"];
  PFNEGLDESTROYCONTEXTPROC destroy_context = library["eglDestroyContext"];
  PFNEGLMAKECURRENTPROC make_current = library["eglMakeCurrent"];
  PFNEGLGETCURRENTCONTEXTPROC current_context = library["eglGetCurrentContext"];
  PFNEGLGETCURRENTDISPLAYPROC current_display = library["eglGetCurrentDisplay"];
  PFNEGLGETCURRENTSURFACEPROC current_surface = library["eglGetCurrentSurface"];
  PFNEGLCHOOSECONFIGPROC choose_configs = library["eglChooseConfig"];
  PFNEGLGETCONFIGATTRIBPROC config_attribute = library["eglGetConfigAttrib"];
  PFNEGLCREATEWINDOWSURFACEPROC create_surface = library["eglCreateWindowSurface"];
  PFNEGLDESTROYSURFACEPROC destroy_surface = library["eglDestroySurface"];
  PFNEGLQUERYSURFACEPROC surface_attribute = library["eglQuerySurface"];
  PFNEGLSWAPINTERVALPROC swap_interval = library["eglSwapInterval"];
  PFNEGLSWAPBUFFERSPROC swap = library["eglSwapBuffers"];
  PFNEGLGETPLATFORMDISPLAYEXTPROC platform_display = extension("EGL_EXT_platform_base", "eglGetPlatformDisplayEXT");
  PFNEGLQUERYDEVICESEXTPROC devices = extension("EGL_EXT_platform_device", "eglQueryDevicesEXT");
  PFNEGLQUERYDISPLAYATTRIBEXTPROC display_attribute = extension("EGL_EXT_platform_device", "eglQueryDisplayAttribEXT");

  bool has(EGLDisplay display, std::string_view name) const {
    const char* names = string != nullptr ? string(display, EGL_EXTENSIONS) : nullptr;
    return names != nullptr && fmt::format(" {} ", names).find(fmt::format(" {} ", name)) != std::string::npos;
  }
  Library::Symbol extension(std::string_view name, const char* function) const {
    return {has(EGL_NO_DISPLAY, name) ? reinterpret_cast<void*>(address(function)) : nullptr};
  }
};

const Egl& egl() {
  static const Egl functions;
  return functions;
}

Error egl_failure(ErrorCode code, std::string_view what) {
  const EGLint error = egl().error();
  return {error == EGL_CONTEXT_LOST ? ErrorCode::device_lost : code, fmt::format("{} (EGL error {:#x})", what, error)};
}

/// Passes on the result of a call on a window. After a power event, only a new context can draw again.
bool survived(EGLBoolean succeeded) {
  if (succeeded == 0 && egl().error() == EGL_CONTEXT_LOST)
    throw Error(ErrorCode::device_lost, "the OpenGL context was lost; open the device again");
  return succeeded != 0;
}

struct Glx {
  Library library{};
  void* (*current_context)() = library["glXGetCurrentContext"];
  void* (*current_display)() = library["glXGetCurrentDisplay"];
  std::uintptr_t (*current_draw)() = library["glXGetCurrentDrawable"];
  std::uintptr_t (*current_read)() = library["glXGetCurrentReadDrawable"];
  int (*make_current)(void*, std::uintptr_t, std::uintptr_t, void*) = library["glXMakeContextCurrent"];
};

/// Null until the program itself loads GLX.
const Glx* callers_glx() {
  thread_local Glx glx;
  for (const char* name : {"libGLX.so.0", "libGL.so.1"})
    if (glx.current_context == nullptr) glx = Glx{Library::find(name)};
  return glx.current_context != nullptr ? &glx : nullptr;
}

/// Our context that stayed current on this thread after its last scope. Null inside a scope.
thread_local void* resting_context = nullptr;

/// One null device stands for the default display of a platform that lists none.
std::vector<EGLDeviceEXT> egl_devices() {
  if (egl().address == nullptr)
    throw Error(ErrorCode::unavailable, fmt::format("{} cannot be loaded; install an OpenGL driver", egl_library));
  if (egl().devices == nullptr) return {nullptr};
  EGLint count = 0;
  egl().devices(0, nullptr, &count);
  std::vector<EGLDeviceEXT> devices(count);
  if (count > 0) egl().devices(count, devices.data(), &count);
  devices.resize(count);
  return devices;
}

/// EGL's own connection to the X server that DISPLAY names. An X window belongs to its server, not to a connection,
/// so a context made here can draw to windows that the caller opens later.
struct XServer {
  std::string name;
  EGLDisplay display = EGL_NO_DISPLAY;
  EGLAttrib device = 0;
};

XServer x_server(bool connect) {
  static std::mutex mutex;
  static XServer server;
  const std::lock_guard lock(mutex);
  const char* name = std::getenv("DISPLAY");
  if (name == nullptr || *name == 0) return {};
  if (connect && server.name.empty() && egl().devices != nullptr && egl().has(EGL_NO_DISPLAY, "EGL_EXT_platform_x11")) {
    server.name = name;
    server.display = egl().platform_display(EGL_PLATFORM_X11_EXT, nullptr, nullptr);
    if (egl().initialize(server.display, nullptr, nullptr) != 0)
      egl().display_attribute(server.display, EGL_DEVICE_EXT, &server.device);
  }
  return server.name == name ? server : XServer{};
}

/// EGL on the caller's connection, which may close once our last window on it has. Only what we started is terminated.
std::shared_ptr<void> callers_display(EGLenum platform, void* connection) {
  static std::mutex mutex;
  static std::map<EGLDisplay, std::weak_ptr<void>> started;
  const std::lock_guard lock(mutex);
  EGLDisplay display =
      egl().platform_display != nullptr ? egl().platform_display(platform, connection, nullptr) : EGL_NO_DISPLAY;
  if (std::shared_ptr<void> known = started[display].lock()) return known;
  if (display != EGL_NO_DISPLAY && egl().string(display, EGL_VERSION) != nullptr) return {display, [](void*) {}};
  if (egl().initialize(display, nullptr, nullptr) == 0)
    throw egl_failure(ErrorCode::unsupported, "EGL has no driver for the window's display");

  std::shared_ptr<void> shared(display, egl().terminate);
  started[display] = shared;
  return shared;
}

/// A Wayland window belongs to the caller's connection, so only a context that is made there can draw to it. Null if
/// the compositor's GPU is not `device`.
std::shared_ptr<void> wayland_display(const SurfaceDesc& window, EGLDeviceEXT device) {
  std::shared_ptr<void> display = callers_display(EGL_PLATFORM_WAYLAND_EXT, window.display);
  EGLAttrib its_device = 0;
  if (device != nullptr) egl().display_attribute(display.get(), EGL_DEVICE_EXT, &its_device);
  return its_device == reinterpret_cast<EGLAttrib>(device) ? display : nullptr;
}

std::shared_ptr<void> device_display(const ContextDesc& desc) {
  EGLDeviceEXT device = egl_devices().at(desc.device);
  const bool on_wayland = desc.window != nullptr && desc.window->system == WindowSystem::wayland;
  if (on_wayland)
    if (std::shared_ptr<void> display = wayland_display(*desc.window, device)) return display;

  // The others are never terminated, since that would end every context on them, the caller's too.
  const auto for_good = [](EGLDisplay display) { return std::shared_ptr<void>(display, [](void*) {}); };
  if (desc.windows && !on_wayland && device != nullptr) {
    const XServer server = x_server(true);
    if (server.device == reinterpret_cast<EGLAttrib>(device)) return for_good(server.display);
  }

  EGLDisplay display = device != nullptr ? egl().platform_display(EGL_PLATFORM_DEVICE_EXT, device, nullptr)
                                         : egl().default_display(EGLNativeDisplayType{});
  if (egl().initialize(display, nullptr, nullptr) == 0)
    throw egl_failure(ErrorCode::unavailable, "EGL cannot start a driver");
  return for_good(display);
}

EGLContext create_context(Api api, EGLDisplay display, bool debug) {
  for (const char* name : {"EGL_KHR_create_context", "EGL_KHR_no_config_context", "EGL_KHR_surfaceless_context"})
    if (!egl().has(display, name)) throw Error(ErrorCode::unavailable, fmt::format("the driver lacks {}", name));
  if (std::string_view(egl().string(display, EGL_VERSION)).starts_with("1.4") &&
      !egl().has(display, "EGL_KHR_get_all_proc_addresses"))
    throw Error(ErrorCode::unavailable, "the driver has neither EGL 1.5 nor EGL_KHR_get_all_proc_addresses");

  const bool es = api == Api::es;
  // The profile is core unless another is asked for.
  std::array<EGLint, 9> attributes{
      EGL_CONTEXT_MAJOR_VERSION,
      es ? 3 : 4,
      EGL_CONTEXT_MINOR_VERSION,
      es ? 2 : 3,
      EGL_CONTEXT_FLAGS_KHR,
      debug ? EGL_CONTEXT_OPENGL_DEBUG_BIT_KHR : 0,
      es ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT : EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY,
      EGL_LOSE_CONTEXT_ON_RESET,
      EGL_NONE};
  const EGLenum callers_api = egl().bound_api();
  EGLContext context = EGL_NO_CONTEXT;
  if (egl().bind_api(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API) != 0) {
    context = egl().create_context(display, nullptr, EGL_NO_CONTEXT, attributes.data());
    attributes[6] = EGL_NONE;  // Not every driver can report a reset.
    if (context == EGL_NO_CONTEXT) context = egl().create_context(display, nullptr, EGL_NO_CONTEXT, attributes.data());
  }

  egl().bind_api(callers_api);
  if (context == EGL_NO_CONTEXT)
    throw Error(ErrorCode::unavailable, es ? "the driver has no OpenGL ES 3.2" : "the driver has no OpenGL 4.3");
  return context;
}

void destroy_context(EGLDisplay display, EGLContext context) {
  if (resting_context == context) resting_context = nullptr;
  if (egl().current_context() == context) egl().make_current(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  egl().destroy_context(display, context);
}

/// Takes the first configuration that suits the window's visual. Those without alpha sort first. The window's depth
/// decides which to try first, since Mesa's software driver accepts any and then garbles the picture.
EGLSurface window_surface(Api api, EGLDisplay display, std::uintptr_t window, int depth) {
  const EGLint wanted[] = {EGL_SURFACE_TYPE,
                           EGL_WINDOW_BIT,
                           EGL_RENDERABLE_TYPE,
                           api == Api::es ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT,
                           EGL_RED_SIZE,
                           1,
                           EGL_NONE};
  std::array<EGLConfig, 512> configs{};
  EGLint count = 0;
  egl().choose_configs(display, wanted, configs.data(), configs.size(), &count);
  for (const EGLint bits : {depth == 32 ? 8 : depth / 3, 8, 10, 5}) {
    for (EGLConfig config : std::span(configs).first(count)) {
      EGLint red = 0;
      egl().config_attribute(display, config, EGL_RED_SIZE, &red);
      if (red != bits) continue;
      if (EGLSurface surface = egl().create_surface(display, config, EGLNativeWindowType(window), nullptr))
        return surface;
    }
  }
  return EGL_NO_SURFACE;
}

std::string_view server_of(const SurfaceDesc& desc) {
  static const char* (*const name)(void*) = Library::load("libX11.so.6")["XDisplayString"];
  return name(desc.display);
}

/// Whether a context on `display` can draw to the window.
bool reaches(EGLDisplay display, const SurfaceDesc& desc) {
  if (desc.system == WindowSystem::wayland)
    return egl().platform_display != nullptr &&
           display == egl().platform_display(EGL_PLATFORM_WAYLAND_EXT, desc.display, nullptr);
  if (desc.system != WindowSystem::x11) return egl().devices == nullptr;
  const XServer server = x_server(false);
  return display == server.display && server.name == server_of(desc);
}

struct WaylandEgl {
  Library library = Library::load("libwayland-egl.so.1");
  void* (*create)(void*, int, int) = library["wl_egl_window_create"];
  void (*resize)(void*, int, int, int, int) = library["wl_egl_window_resize"];
  void (*destroy)(void*) = library["wl_egl_window_destroy"];
};

const WaylandEgl& wayland_egl() {
  static const WaylandEgl functions;
  return functions;
}

void check_window(const SurfaceDesc& desc) {
  if (desc.system == WindowSystem::wayland && wayland_egl().create == nullptr)
    throw Error(ErrorCode::unsupported, "libwayland-egl is not installed");
  if (desc.system != WindowSystem::x11) return;

  const std::optional<WindowShape> shape = shape_of(desc);
  if (!shape) throw Error(ErrorCode::unsupported, "libX11-xcb is not installed");
  if (shape->bits == 0) throw Error(ErrorCode::invalid_argument, "the X server has no such window");
}

}  // namespace

std::uint32_t platform_devices() { return static_cast<std::uint32_t>(egl_devices().size()); }

Context::Context(const ContextDesc& desc) : Context(desc.api, device_display(desc), desc.debug) {}

Context::Context(Api api, std::shared_ptr<void> display, bool debug)
    : GladGLContext{},
      api_(api),
      display_owner_(std::move(display)),
      display_(display_owner_.get()),
      handle_(create_context(api, display_, debug)) {
  try {
    const Current current(*this);
    if ((es() ? gladLoadGLES2Context : gladLoadGLContext)(this, egl().address) == 0)
      throw Error(ErrorCode::unavailable, "the OpenGL driver's functions cannot be loaded");
  } catch (...) {
    destroy_context(display_, handle_);
    throw;
  }
}

Context::~Context() { destroy_context(display_, handle_); }

std::optional<std::uint64_t> Context::native_handle(std::string_view type) const {
  if (type != "EGLContext" && type != "EGLDisplay") return std::nullopt;
  return reinterpret_cast<std::uintptr_t>(type == "EGLContext" ? handle_ : display_);
}

Current::Current(const Context& context) : context_(context), resting_(std::exchange(resting_context, nullptr)) {
  void* found = egl().current_context();
  stays_ = found != nullptr && found == resting_;
  if (found == context.handle_) return;
  if (found != nullptr) {
    previous_ = {egl().current_display(), reinterpret_cast<std::uintptr_t>(egl().current_surface(EGL_DRAW)),
                 reinterpret_cast<std::uintptr_t>(egl().current_surface(EGL_READ)), found};
  } else if (const Glx* glx = callers_glx(); glx == nullptr) {
    // Only without GLX, since neither it nor EGL can make a context current while the other has one.
    stays_ = true;
  } else if (glx->current_context() != nullptr) {
    previous_ = {glx->current_display(), glx->current_draw(), glx->current_read(), glx->current_context()};
    previous_is_glx_ = true;
    glx->make_current(previous_.display, 0, 0, nullptr);
  }

  switched_ = true;
  if (egl().make_current(context.display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context.handle_) != 0) return;
  const Error error =
      egl_failure(ErrorCode::driver, "the OpenGL context cannot be made current; use a device on its own thread");
  restore();
  throw Error(error);
}

Current::~Current() {
  if (stays_)
    resting_context = context_.handle_;
  else
    restore();
}

void Current::restore() const {
  resting_context = resting_;
  if (!switched_) return;
  if (previous_.context != nullptr && !previous_is_glx_) {
    egl().make_current(previous_.display, reinterpret_cast<EGLSurface>(previous_.draw),
                       reinterpret_cast<EGLSurface>(previous_.read), previous_.context);
    return;
  }

  egl().make_current(context_.display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  if (previous_is_glx_)
    callers_glx()->make_current(previous_.display, previous_.draw, previous_.read, previous_.context);
}

struct Window::State {
  std::unique_ptr<Context> own_context;
  const Context* context = nullptr;
  void* wayland_window = nullptr;
  std::unique_ptr<WaylandPacer> pacer;
  EGLSurface surface = EGL_NO_SURFACE;
  SurfaceDesc desc;

  ~State() {
    if (surface != EGL_NO_SURFACE) egl().destroy_surface(context->display_, surface);
    if (wayland_window != nullptr) wayland_egl().destroy(wayland_window);
  }
  bool attach(EGLSurface target) const {
    return survived(egl().make_current(context->display_, target, target, context->handle_));
  }
  std::optional<Extent> size() const {
    Extent size;
    const bool known = egl().surface_attribute(context->display_, surface, EGL_WIDTH, &size.width) != 0 &&
                       egl().surface_attribute(context->display_, surface, EGL_HEIGHT, &size.height) != 0;
    return known && size.width > 0 && size.height > 0 ? std::optional(size) : std::nullopt;
  }
};

Window::Window(const Context& device, const SurfaceDesc& desc) : state_(std::make_unique<State>()) {
  check_window(desc);
  State& state = *state_;
  state.desc = {desc.system, desc.display, desc.window, desc.vsync};
  state.context = &device;

  const bool wayland = desc.system == WindowSystem::wayland;
  if (wayland) state.wayland_window = wayland_egl().create(reinterpret_cast<void*>(desc.window), 1, 1);
  state.pacer = WaylandPacer::for_window(desc);

  const std::uintptr_t window = wayland ? reinterpret_cast<std::uintptr_t>(state.wayland_window) : desc.window;
  const int depth = shape_of(desc).value_or(WindowShape{.bits = 24}).bits;
  if (reaches(device.display_, desc)) state.surface = window_surface(device.api_, device.display_, window, depth);
  if (state.surface != EGL_NO_SURFACE) return;

  if (!wayland && desc.system != WindowSystem::x11)
    throw Error(ErrorCode::unsupported, "OpenGL needs an X11 or Wayland window");
  const EGLenum platform = wayland ? EGL_PLATFORM_WAYLAND_EXT : EGL_PLATFORM_X11_EXT;
  state.own_context.reset(new Context(device.api_, callers_display(platform, desc.display), false));
  state.context = state.own_context.get();
  state.surface = window_surface(device.api_, state.context->display_, window, depth);
  if (state.surface == EGL_NO_SURFACE)
    throw egl_failure(ErrorCode::invalid_argument,
                      "OpenGL cannot draw to the window; it must be open and have no other "
                      "surface or client API");
}

Window::~Window() = default;

const Context& Window::context() const { return *state_->context; }

std::optional<Extent> Window::begin_frame(Extent wanted) {
  if (state_->pacer && !state_->pacer->wait_for_turn()) return std::nullopt;
  if (state_->wayland_window != nullptr)
    wayland_egl().resize(state_->wayland_window, wanted.width, wanted.height, 0, 0);
  if (const auto shape = shape_of(state_->desc); shape && shape->bits == 0) return std::nullopt;
  if (!state_->attach(state_->surface)) return std::nullopt;
  egl().swap_interval(context().display_, state_->desc.vsync && !state_->pacer ? 1 : 0);
  // Some drivers notice a new size only once the window is attached.
  return state_->wayland_window != nullptr ? wanted : state_->size().value_or(wanted);
}

bool Window::end_frame() {
  // Asking for the size also sends the frame on its way: nobody else flushes EGL's own connection.
  const bool shown = survived(egl().swap(context().display_, state_->surface)) && state_->size();
  state_->attach(EGL_NO_SURFACE);
  return shown;
}

}  // namespace gimbal::hal::backend::opengl
