#pragma once

#include "module.hpp"

#include <glad/gl.h>

// All that the back end needs from the platform. context_wgl.cpp implements it on Windows, and context_egl.cpp
// elsewhere.
namespace gimbal::hal::backend::opengl {

struct ContextDesc {
  Api api = Api::desktop;
  std::uint32_t device = 0;  ///< Below `platform_devices()`.
  bool debug = false;
  bool windows = false;                 ///< Prefers a context that can draw to windows itself.
  const SurfaceDesc* window = nullptr;  ///< The one that it should reach, if that is known.
};

/// Throws ErrorCode::unavailable if the platform cannot be loaded.
std::uint32_t platform_devices();

/// A context with its own table of functions, which may be called while a Current holds it.
class Context : public GladGLContext {
public:
  explicit Context(const ContextDesc& desc);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  bool es() const { return api_ == Api::es; }
  /// The context, or what it was made on, by the platform's name for its type.
  std::optional<std::uint64_t> native_handle(std::string_view type) const;

private:
  friend class Current;
  friend class Window;
  Context(Api api, std::shared_ptr<void> display, bool debug);

  Api api_;
  std::shared_ptr<void> display_owner_;
  void* display_;
  void* handle_ = nullptr;
};

/// Makes a context current for a scope, then puts back the caller's. If the caller had none, this one stays current,
/// so that the next scope costs nothing.
class Current {
public:
  explicit Current(const Context& context);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();

private:
  struct Binding {
    void* display = nullptr;
    std::uintptr_t draw = 0;
    std::uintptr_t read = 0;
    void* context = nullptr;
  };
  void restore() const;

  const Context& context_;
  Binding previous_;
  void* resting_ = nullptr;
  bool previous_is_glx_ = false;
  bool switched_ = false;
  bool stays_ = false;
};

struct Extent {
  GLsizei width = 0;
  GLsizei height = 0;
  bool operator==(const Extent&) const = default;
};

/// The caller's window as a default framebuffer.
class Window {
public:
  Window(const Context& device, const SurfaceDesc& desc);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  /// What draws to the window: the device's context where the platform allows, else one that shares nothing with it.
  const Context& context() const;
  /// With `context()` current, attaches the window and returns its size, or nothing if it cannot take a frame. Where
  /// the client chooses a window's size, it becomes `wanted`.
  std::optional<Extent> begin_frame(Extent wanted);
  /// Shows the frame and detaches the window.
  bool end_frame();

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gimbal::hal::backend::opengl
