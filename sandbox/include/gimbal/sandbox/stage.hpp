#pragma once

#include <gimbal/hal/hal.hpp>
#include <gimbal/physics_link/mirror.hpp>
#include <gimbal/render/render.hpp>
#include <gimbal/sandbox/input.hpp>

namespace gimbal::sandbox {

class Stage;

namespace detail {
class Session;
/// See `on_imgui`.
void add_gui(Stage& stage, int version, std::size_t io_size, std::function<void(void* context)> draw);
}  // namespace detail

/// A body that the user has clicked. It may since have left its world.
struct Selection {
  link::Mirror* mirror = nullptr;  ///< Null if there is none.
  link::BodyId body{};
  explicit operator bool() const { return mirror != nullptr; }
};

/// Where a demo's view starts. The user takes it from there.
struct Camera : render::Camera {
  /// Puts it at one point, facing another.
  void look_at(Vec3 from, Vec3 at) {
    position = from;
    target = at;
  }
  /// Keeps its direction, and moves so that the box fills the picture.
  void frame(const Bounds& bounds);
  /// Glides after a point, keeping the offset that `look_at` gave it.
  void follow(std::function<Vec3()> point) { subject = std::move(point); }

  std::function<Vec3()> subject;
};

/// What a demo is built on. The set-up function fills it and returns, so callbacks must capture only the stage, what it
/// keeps or returns by reference, and copies. A restart makes a new one.
class Stage {
public:
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  /// Makes an object that lives as long as the demo. They are destroyed in reverse order, and before the scene.
  template <class T, class... Arguments> T& keep(Arguments&&... arguments) {
    auto object = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    hold(object);
    return *object;
  }
  /// Steps and shows an engine's world, and lets the user drag its bodies and throw balls at them.
  link::Mirror& link(std::unique_ptr<link::Link> world);
  /// What is drawn.
  render::Scene& scene();
  /// Where the view starts.
  Camera& camera();
  /// The keys, mouse buttons and gamepad, as they are now.
  const Input& input() const;
  /// The file given with `--model`, or empty.
  const std::string& model_path() const;
  /// The file given with `--policy`, or empty.
  const std::string& policy_path() const;
  /// The folder given with `--export`, or empty.
  const std::string& export_folder() const;
  /// Simulated seconds since the start.
  double time() const;
  /// The body that the inspector shows.
  Selection selection() const;
  /// With `--threaded`, whether the engines are in the middle of a step. Only `on_imgui` is called then.
  bool is_stepping() const;

  /// These three return the value from `--set KEY=VALUE` or the panel, else the one given. A change restarts the demo.
  template <class T>
    requires std::is_arithmetic_v<T>
  T slider(std::string_view key, T value, std::type_identity_t<T> min, std::type_identity_t<T> max) {
    return static_cast<T>(number(key, value, min, max, std::is_integral_v<T>));
  }
  /// A setting that is `on` or `off`.
  bool toggle(std::string_view key, bool value = false);
  /// Returns an index. The first is the default.
  std::size_t choice(std::string_view key, std::initializer_list<std::string_view> names);
  /// Puts a variable that the demo keeps under `--set` and the panel, which change it with no restart.
  void tune(std::string_view key, float& variable, float min, float max);
  void tune(std::string_view key, bool& variable);
  void tune(std::string_view key, int& variable, int min, int max);
  /// The variable is an index of `names`.
  void tune(std::string_view key, int& variable, std::initializer_list<std::string_view> names);
  /// A button in the panel.
  void button(std::string_view label, std::function<void()> action);
  /// A line for the panel, such as which keys to press.
  void hint(std::string_view text);
  /// Shown in the window, and written to standard error.
  void warn(std::string_view text);

  /// Runs before each fixed step of the linked worlds, with `step_seconds`.
  void on_step(std::function<void(float seconds)> action);
  /// Runs once a frame, after the steps, with the simulated time that passed: 0 when paused. `scene().debug` is empty.
  void on_frame(std::function<void(float seconds)> action);
  /// With `--export`, `write` runs before the first step and after every `--export-every` steps, and `finish` when the
  /// run ends. A `particles::Exporter` does the work of both.
  void on_export(std::function<void()> write, std::function<void()> finish);
  /// Runs after the set-up function, and again when a device that it used is switched. What it kept, linked, shared or
  /// registered goes first, with its `scene().particles` and `scene().passes`; the rest of the demo runs on. A demo
  /// that uses a device only outside this is restarted instead.
  void on_devices(std::function<void()> set_up);

  /// The device that `--compute` chose.
  const hal::Device& compute_device();
  /// The device that `--render` chose.
  const hal::Device& render_device();
  /// For drawing the scene from other cameras. View 0 is the sandbox's.
  render::Renderer& renderer();
  /// A kept buffer for kernels to write and the scene to draw. It is published before each frame that is drawn.
  template <class T> const hal::SharedBuffer<T>& share(const hal::SharedBufferDesc& desc) {
    const auto& buffer = keep<hal::SharedBuffer<T>>(compute_device(), render_device(), desc);
    publish(buffer.sharing(), [&buffer] { buffer.publish(); });
    return buffer;
  }

  /// Sets a figure for the panel and for `--json`.
  void report(std::string_view key, double value);
  /// The same for one that costs a read-back. It is asked twice a second while the panel shows, and when the run ends.
  void report(std::string_view key, std::function<double()> measure);
  /// Reports a figure and adds it to a curve of the whole run.
  void plot(std::string_view key, double value);
  /// Shows a small picture in the panel, in one of 64 slots. Pictures are cut down to 64 pixels a side.
  void thumbnail(std::size_t slot, const render::Image& image, std::string_view caption = {}, Color color = {});
  /// Adds to `state_hash`, which covers the linked worlds by itself.
  void hash(std::function<std::uint64_t()> state);
  /// Adds the bytes of a buffer on the compute device.
  void hash(hal::ByteView view);

  float step_seconds = 1.0F / 60;

private:
  friend class detail::Session;
  friend void detail::add_gui(Stage&, int, std::size_t, std::function<void(void*)>);
  explicit Stage(detail::Session& session) : session_(session) {}
  void hold(std::shared_ptr<void> object);
  void publish(hal::Sharing sharing, std::function<void()> action);
  double number(std::string_view key, double value, double min, double max, bool whole);

  detail::Session& session_;
};

}  // namespace gimbal::sandbox
