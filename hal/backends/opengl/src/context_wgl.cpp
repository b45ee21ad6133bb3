#include "context.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

namespace gimbal::hal::backend::opengl {
namespace {

// From WGL_ARB_create_context and its companions, whose header Windows lacks.
constexpr int wgl_major_version = 0x2091;
constexpr int wgl_minor_version = 0x2092;
constexpr int wgl_flags = 0x2094;
constexpr int wgl_debug_bit = 1;
constexpr int wgl_profile = 0x9126;
constexpr int wgl_core_bit = 1;
constexpr int wgl_es_bit = 4;
constexpr int wgl_reset_strategy = 0x8256;
constexpr int wgl_lose_context_on_reset = 0x8252;
using CreateContext = HGLRC(WINAPI*)(HDC, HGLRC, const int*);
using SwapInterval = BOOL(WINAPI*)(int);

/// Our context that stayed current on this thread after its last scope. Null inside a scope.
thread_local void* resting_context = nullptr;

/// The driver has the functions that came after OpenGL 1.1, and Windows has the others.
GLADapiproc gl_function(const char* name) {
  PROC address = wglGetProcAddress(name);
  // Some drivers say "none" with a small number.
  if (const auto bits = reinterpret_cast<std::intptr_t>(address); bits >= -1 && bits <= 3)
    address = GetProcAddress(GetModuleHandleW(L"opengl32.dll"), name);
  return reinterpret_cast<GLADapiproc>(address);
}

/// A context draws only to windows of its own pixel format, and a window takes a format once.
bool give_format(HDC canvas, int format) {
  if (const int present = GetPixelFormat(canvas); present != 0) return present == format;
  PIXELFORMATDESCRIPTOR description{};
  return DescribePixelFormat(canvas, format, sizeof description, &description) != 0 &&
         SetPixelFormat(canvas, format, &description) != 0;
}

void close_hidden_window(HDC canvas) { DestroyWindow(WindowFromDC(canvas)); }

/// WGL has no context without a window.
HDC open_hidden_window() {
  // Each module registers the class for itself, and all but the first are told that it exists.
  const WNDCLASSW type{.style = CS_OWNDC,
                       .lpfnWndProc = DefWindowProcW,
                       .hInstance = GetModuleHandleW(nullptr),
                       .lpszClassName = L"GimbalOpenGL"};
  RegisterClassW(&type);

  HWND window =
      CreateWindowExW(0, type.lpszClassName, L"", WS_POPUP, 0, 0, 1, 1, nullptr, nullptr, type.hInstance, nullptr);
  if (window == nullptr) throw Error(ErrorCode::unavailable, "OpenGL needs a desktop, and no window can be made");
  HDC canvas = GetDC(window);
  const PIXELFORMATDESCRIPTOR wanted{.nSize = sizeof wanted,
                                     .nVersion = 1,
                                     .dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER,
                                     .iPixelType = PFD_TYPE_RGBA,
                                     .cColorBits = 24};
  if (const int format = ChoosePixelFormat(canvas, &wanted); format != 0 && give_format(canvas, format)) return canvas;
  DestroyWindow(window);
  throw Error(ErrorCode::unavailable, "no OpenGL driver is installed");
}

/// The function that makes modern contexts is found only through an old one.
CreateContext context_maker(HDC canvas) {
  HDC callers_canvas = wglGetCurrentDC();
  HGLRC callers_context = wglGetCurrentContext();
  HGLRC old = wglCreateContext(canvas);
  if (old == nullptr) return nullptr;
  const GLADapiproc found = wglMakeCurrent(canvas, old) != 0 ? gl_function("wglCreateContextAttribsARB") : nullptr;
  wglMakeCurrent(callers_canvas, callers_context);
  wglDeleteContext(old);
  return reinterpret_cast<CreateContext>(found);
}

/// Null if the driver lacks the version.
HGLRC create_context(Api api, HDC canvas, bool debug) {
  const CreateContext create = context_maker(canvas);
  if (create == nullptr) return nullptr;
  const bool es = api == Api::es;

  // clang-format off
  std::array attributes{wgl_major_version, es ? 3 : 4,
                        wgl_minor_version, es ? 2 : 3,
                        wgl_profile, es ? wgl_es_bit : wgl_core_bit,
                        wgl_flags, debug ? wgl_debug_bit : 0,
                        wgl_reset_strategy, wgl_lose_context_on_reset, 0};

  // clang-format on
  if (HGLRC context = create(canvas, nullptr, attributes.data())) return context;
  attributes[8] = 0;  // Not every driver can report a reset.
  return create(canvas, nullptr, attributes.data());
}

void destroy_context(void* canvas, void* context) {
  if (context != nullptr) {
    if (resting_context == context) resting_context = nullptr;
    if (wglGetCurrentContext() == context) wglMakeCurrent(nullptr, nullptr);
    wglDeleteContext(static_cast<HGLRC>(context));
  }
  close_hidden_window(static_cast<HDC>(canvas));
}

bool make_current(void* canvas, void* context) {
  return wglMakeCurrent(static_cast<HDC>(canvas), static_cast<HGLRC>(context)) != 0;
}

}  // namespace

// Windows chooses the GPU.
std::uint32_t platform_devices() { return 1; }

Context::Context(const ContextDesc& desc)
    : GladGLContext{},
      api_(desc.api),
      display_(open_hidden_window()),
      handle_(create_context(api_, static_cast<HDC>(display_), desc.debug)) {
  try {
    if (handle_ == nullptr)
      throw Error(ErrorCode::unavailable, fmt::format("the driver has no OpenGL {}", es() ? "ES 3.2" : "4.3"));
    const Current current(*this);
    if ((es() ? gladLoadGLES2Context : gladLoadGLContext)(this, gl_function) == 0)
      throw Error(ErrorCode::unavailable, "the OpenGL driver's functions cannot be loaded");
  } catch (...) {
    destroy_context(display_, handle_);
    throw;
  }
}

Context::~Context() { destroy_context(display_, handle_); }

std::optional<std::uint64_t> Context::native_handle(std::string_view type) const {
  if (type != "HGLRC" && type != "HDC") return std::nullopt;
  return reinterpret_cast<std::uintptr_t>(type == "HGLRC" ? handle_ : display_);
}

Current::Current(const Context& context) : context_(context), resting_(std::exchange(resting_context, nullptr)) {
  previous_ = {.display = wglGetCurrentDC(), .context = wglGetCurrentContext()};
  stays_ = previous_.context == nullptr || previous_.context == resting_;
  switched_ = previous_.context != context.handle_;
  if (!switched_ || make_current(context.display_, context.handle_)) return;
  restore();
  throw Error(ErrorCode::driver, "the OpenGL context cannot be made current; use a device on its own thread");
}

Current::~Current() {
  if (stays_)
    resting_context = context_.handle_;
  else
    restore();
}

void Current::restore() const {
  resting_context = resting_;
  if (switched_) make_current(previous_.display, previous_.context);
}

struct Window::State {
  const Context& context;
  HWND window;
  bool vsync;
  HDC canvas = GetDC(window);

  ~State() { ReleaseDC(window, canvas); }
};

Window::Window(const Context& device, const SurfaceDesc& desc) {
  if (desc.system != WindowSystem::win32) throw Error(ErrorCode::unsupported, "OpenGL needs a Win32 window here");
  auto* const window = reinterpret_cast<HWND>(desc.window);
  if (IsWindow(window) == 0) throw Error(ErrorCode::invalid_argument, "there is no such window");
  state_.reset(new State{device, window, desc.vsync});
  if (!give_format(state_->canvas, GetPixelFormat(static_cast<HDC>(device.display_))))
    throw Error(ErrorCode::invalid_argument, "OpenGL cannot draw to the window; it must have no client API");
}

Window::~Window() = default;

const Context& Window::context() const { return state_->context; }

std::optional<Extent> Window::begin_frame(Extent /*wanted*/) {
  RECT area{};
  if (GetClientRect(state_->window, &area) == 0 || area.right <= 0 || area.bottom <= 0) return std::nullopt;
  if (!make_current(state_->canvas, context().handle_)) {
    make_current(context().display_, context().handle_);  // A failure leaves no context current.
    return std::nullopt;
  }
  if (const auto interval = reinterpret_cast<SwapInterval>(gl_function("wglSwapIntervalEXT")))
    interval(state_->vsync ? 1 : 0);
  return Extent{area.right, area.bottom};
}

bool Window::end_frame() {
  const bool shown = SwapBuffers(state_->canvas) != 0;
  make_current(context().display_, context().handle_);
  return shown;
}

}  // namespace gimbal::hal::backend::opengl
