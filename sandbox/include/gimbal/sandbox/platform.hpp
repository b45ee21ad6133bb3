#pragma once

#include <gimbal/sandbox/sandbox.hpp>

#include <variant>

// For running the sandbox on a window layer other than GLFW, or inside a loop of your own.
namespace gimbal::sandbox {

/// A key or a button went down or up.
struct KeyEvent {
  Key key{};
  bool down = false;
};
/// The pointer moved.
struct PointerEvent {
  Vec2 position;  ///< In pixels of the picture, from its top left.
};
/// The wheel turned.
struct ScrollEvent {
  float notches = 0;  ///< Away from the user is positive.
};
/// A character was typed.
struct TextEvent {
  char32_t character = 0;
};

/// Any input. Later versions may add kinds.
using Event = std::variant<KeyEvent, PointerEvent, ScrollEvent, TextEvent, Gamepad>;

/// The picture that a platform shows.
struct Display {
  std::uint32_t width = 1280;  ///< In pixels. Nothing is drawn while either is 0.
  std::uint32_t height = 720;
  float scale = 1;  ///< How large the panels are drawn: 2 on a display of twice the usual density.
};

/// What the command line sets.
struct Options {
  std::string demo;  ///< Empty is the default demo.
  std::string render;
  std::string compute;
  std::string model;
  std::vector<std::string> set;   ///< Each is KEY=VALUE.
  std::vector<std::string> show;  ///< Debug layers, wireframe and timings.
  std::optional<render::Quality> quality;
  Display display;  ///< Of a headless run, and the size that a window starts at.
  bool ui = true;
  bool validate = false;

  // The debugger's.
  std::string record{};   ///< A file to record to.
  std::string replay{};   ///< A recording to play, in place of a demo.
  std::string compare{};  ///< Another, to show over it.
  bool record_details = false;
  bool lockstep = false;  ///< In a window, each frame of a replay is the next one recorded, whatever the time.
  std::optional<std::uint32_t> history_megabytes{};  ///< By default 128 in a window, 16 in a browser and 0 headless.
  bool paused = false;
  std::optional<std::uint64_t> run_to{};        ///< A step to pause at.
  std::optional<std::array<Vec3, 2>> camera{};  ///< Its position and its target.
  bool orthographic = false;
  std::string select{};              ///< A body's number or name.
  std::string shapes{};              ///< solid, wire or hidden-line.
  std::string color_by{};            ///< sleep, island or speed.
  std::vector<std::string> watch{};  ///< Each is speed[=LIMIT] or energy[=FACTOR].
  bool threaded = false;             ///< Steps the engines on another thread.
  std::string preferences{};         ///< A file that keeps what the user changes in the window. Empty keeps nothing.

  std::string policy{};            ///< For `Stage::policy_path`.
  std::string export_folder{};     ///< For `Stage::export_folder`.
  std::uint64_t export_every = 1;  ///< In steps.
};

class App;

namespace detail {
class Shell;
}

/// A window with no client API.
class Platform {
public:
  Platform() = default;
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  virtual ~Platform() = default;

  /// Asked each frame. When the window changes, or is 0 for a while as on a phone, the surface is made again.
  virtual hal::SurfaceDesc surface() = 0;
  /// The window's present size and scale.
  virtual Display display() = 0;
  /// The title is UTF-8.
  virtual void set_title(const std::string& /*title*/) {}
  /// Passes what has happened to `App::event`, and returns false once the window is closed. Only `run` calls it.
  virtual bool poll(App& app) = 0;
};

/// The sandbox without its loop: construct it, then call `event` and `frame`.
class App {
public:
  /// Throws if the devices cannot open or the demo cannot start. With no platform it draws off screen.
  explicit App(const Options& options, Platform* platform = nullptr);
  App(const App&) = delete;
  App& operator=(const App&) = delete;
  ~App();

  /// Takes one event from the window.
  void event(const Event& event);
  /// Lets time pass, draws and presents. With a platform, errors are shown in the window; without, they are thrown.
  void frame(double seconds);
  /// The last frame.
  render::Image picture() const;

private:
  friend class detail::Shell;
  std::unique_ptr<detail::Shell> shell_;
};

/// `run` on your own platform. `open` is called unless the run is headless, and throws Error(unavailable) if there is
/// no display.
int run(int argc, char** argv, const std::function<std::unique_ptr<Platform>(const Display& wanted)>& open);

}  // namespace gimbal::sandbox
