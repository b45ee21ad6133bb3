#include "sdl_window.hpp"

#include <algorithm>

#define SDL_MAIN_HANDLED
#include <SDL.h>
#include <SDL_syswm.h>

using namespace gimbal;
using sandbox::Key;

namespace {

Key after(Key first, int places) { return static_cast<Key>(static_cast<int>(first) + places); }

/// Scancodes name a key's place, as `Key` does.
std::optional<Key> key_of(SDL_Scancode code) {
  if (code >= SDL_SCANCODE_A && code <= SDL_SCANCODE_Z) return after(Key::a, code - SDL_SCANCODE_A);
  if (code >= SDL_SCANCODE_1 && code <= SDL_SCANCODE_9) return after(Key::digit1, code - SDL_SCANCODE_1);
  if (code >= SDL_SCANCODE_F1 && code <= SDL_SCANCODE_F12) return after(Key::f1, code - SDL_SCANCODE_F1);

  // clang-format off
  constexpr std::pair<SDL_Scancode, Key> named[]{
      {SDL_SCANCODE_0, Key::digit0}, {SDL_SCANCODE_SPACE, Key::space}, {SDL_SCANCODE_RETURN, Key::enter},
      {SDL_SCANCODE_ESCAPE, Key::escape}, {SDL_SCANCODE_TAB, Key::tab}, {SDL_SCANCODE_BACKSPACE, Key::backspace},
      {SDL_SCANCODE_DELETE, Key::del}, {SDL_SCANCODE_HOME, Key::home}, {SDL_SCANCODE_END, Key::end},
      {SDL_SCANCODE_LEFT, Key::left}, {SDL_SCANCODE_RIGHT, Key::right}, {SDL_SCANCODE_UP, Key::up},
      {SDL_SCANCODE_DOWN, Key::down}, {SDL_SCANCODE_LSHIFT, Key::shift}, {SDL_SCANCODE_RSHIFT, Key::shift},
      {SDL_SCANCODE_LCTRL, Key::control}, {SDL_SCANCODE_RCTRL, Key::control}, {SDL_SCANCODE_LALT, Key::alt},
      {SDL_SCANCODE_RALT, Key::alt}};

  // clang-format on
  const auto found = std::ranges::find(named, code, &std::pair<SDL_Scancode, Key>::first);
  return found != std::end(named) ? std::optional(found->second) : std::nullopt;
}

std::optional<Key> button_of(Uint8 button) {
  if (button == SDL_BUTTON_LEFT) return Key::mouse_left;
  if (button == SDL_BUTTON_RIGHT) return Key::mouse_right;
  return button == SDL_BUTTON_MIDDLE ? std::optional(Key::mouse_middle) : std::nullopt;
}

[[noreturn]] void give_up(const std::string& cause) {
  SDL_Quit();
  throw Error(ErrorCode::unavailable, "cannot open a window: " + cause);
}

hal::SurfaceDesc handles_of(SDL_Window* window) {
  SDL_SysWMinfo system{};
  SDL_VERSION(&system.version);
  SDL_GetWindowWMInfo(window, &system);
  [[maybe_unused]] const auto& info = system.info;
#ifdef SDL_VIDEO_DRIVER_X11
  if (system.subsystem == SDL_SYSWM_X11) return {hal::WindowSystem::x11, info.x11.display, info.x11.window};
#endif
#ifdef SDL_VIDEO_DRIVER_WAYLAND
  if (system.subsystem == SDL_SYSWM_WAYLAND)
    return {hal::WindowSystem::wayland, info.wl.display, reinterpret_cast<std::uintptr_t>(info.wl.surface)};
#endif
#ifdef SDL_VIDEO_DRIVER_WINDOWS
  if (system.subsystem == SDL_SYSWM_WINDOWS)
    return {hal::WindowSystem::win32, info.win.hinstance, reinterpret_cast<std::uintptr_t>(info.win.window)};
#endif
  give_up(std::string("SDL's driver '") + SDL_GetCurrentVideoDriver() + "' has no window to draw to");
}

class SdlWindow final : public sandbox::Platform {
public:
  explicit SdlWindow(const sandbox::Display& wanted) {
    SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");  // The sandbox has its own.
    // With no flag for a graphics API, the window suits whichever back end is chosen.
    if (SDL_Init(SDL_INIT_VIDEO) == 0)
      window_ = SDL_CreateWindow("Gimbal", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
                                 static_cast<int>(wanted.width), static_cast<int>(wanted.height), SDL_WINDOW_RESIZABLE);
    if (window_ == nullptr) give_up(SDL_GetError());
    surface_ = handles_of(window_);
  }
  ~SdlWindow() override { SDL_Quit(); }

  hal::SurfaceDesc surface() override { return surface_; }
  void set_title(const std::string& title) override { SDL_SetWindowTitle(window_, title.c_str()); }

  sandbox::Display display() override {
    int width = 0;
    int height = 0;
    if ((SDL_GetWindowFlags(window_) & SDL_WINDOW_MINIMIZED) == 0) SDL_GetWindowSize(window_, &width, &height);
    return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
  }

  bool poll(sandbox::App& app) override {
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
      if (event.type == SDL_QUIT) return false;
      pass_on(event, app);
    }
    return true;
  }

private:
  static void pass_on(const SDL_Event& event, sandbox::App& app) {
    switch (event.type) {
      case SDL_KEYDOWN:
      case SDL_KEYUP:
        if (const auto key = key_of(event.key.keysym.scancode); key && event.key.repeat == 0)
          app.event(sandbox::KeyEvent{*key, event.type == SDL_KEYDOWN});
        break;
      case SDL_MOUSEBUTTONDOWN:
      case SDL_MOUSEBUTTONUP:
        if (const auto key = button_of(event.button.button))
          app.event(sandbox::KeyEvent{*key, event.type == SDL_MOUSEBUTTONDOWN});
        break;
      case SDL_MOUSEMOTION:
        app.event(sandbox::PointerEvent{{static_cast<float>(event.motion.x), static_cast<float>(event.motion.y)}});
        break;
      case SDL_MOUSEWHEEL:
        app.event(sandbox::ScrollEvent{static_cast<float>(event.wheel.y)});
        break;
      case SDL_TEXTINPUT:
        type(event.text.text, app);
        break;
      default:
        break;
    }
  }

  static void type(const char* utf8, sandbox::App& app) {
    const char* utf32 = SDL_BYTEORDER == SDL_LIL_ENDIAN ? "UTF-32LE" : "UTF-32BE";
    const std::unique_ptr<Uint32, decltype(&SDL_free)> text(
        reinterpret_cast<Uint32*>(SDL_iconv_string(utf32, "UTF-8", utf8, SDL_strlen(utf8) + 1)), SDL_free);
    for (const Uint32* letter = text.get(); letter != nullptr && *letter != 0; ++letter)
      app.event(sandbox::TextEvent{*letter});
  }

  SDL_Window* window_ = nullptr;
  hal::SurfaceDesc surface_;
};

}  // namespace

std::unique_ptr<sandbox::Platform> open_sdl_window(const sandbox::Display& wanted) {
  return std::make_unique<SdlWindow>(wanted);
}
