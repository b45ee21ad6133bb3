#pragma once

#include "panels/panels.hpp"
#include "preferences.hpp"
#include "session/stopwatch.hpp"
#include "video.hpp"

#include <gimbal/support/files.hpp>

namespace gimbal::sandbox::detail {

inline constexpr double fixed_frame_seconds = 1.0 / 60;

/// Throws UsageError if there is none of that name. Empty is the default demo.
const Demo& find_demo(std::string_view name);

using gimbal::detail::unused_file_name;

/// What is behind App: the devices, the running demo and the panels.
class Shell {
public:
  Shell(const Options& options, Platform* platform);
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell();
  static Shell& of(App& app) { return *app.shell_; }

  void event(const Event& event);
  void frame(double seconds, bool draw = true);
  render::Image picture() const;
  void start_video(const std::string& path) { video_path_ = path; }
  void finish_video();
  /// Ends the step in hand and the recording, and saves the preferences.
  void finish();

  /// Of the demo, or of the one that was recorded.
  const std::string& name() const { return name_; }
  Session& session() { return *session_; }
  const Timings& timings() const { return timings_; }
  const MessageCount& messages() const { return device_request_.messages; }
  /// Whether the last frame reached the window.
  bool presented() const { return presented_; }
  /// Whether an error has been shown.
  bool failed() const { return failed_; }
  /// Why there is no device to draw with, or empty while there is one.
  std::string_view loss() const { return lost_ ? loss_ : std::string_view(); }

  ViewState view;
  Debugger debugger;
  Requests requests;
  Panels panels;

private:
  // The frame.
  std::span<const Event> take_events();
  void handle_events(double seconds, bool with_gui);
  void route(const Event& event);
  bool shortcut(Key key);
  void halt();
  void sync_settings();
  void draw_scene();
  void give_up_on_scene();
  void draw_panels();
  void present();
  void capture(bool screenshot);
  /// What saved files are named after. A recording's title is not trusted with that.
  std::string_view file_stem() const { return demo_ ? std::string_view(demo_->name) : "replay"; }

  // Time.
  void start_replay(const Options& options);
  void go_to_step(std::uint64_t step);
  int steps_by_hand(double seconds, int asked);
  void simulate(double seconds, int steps, bool draw);
  double move_through_present(double seconds, bool single_step, bool real_time);
  void move_through_past(double seconds, int steps);
  void end_present_frame(bool draw);
  void move_camera(double seconds);

  // Changes.
  void serve(const Requests& asked);
  void start(const Demo& demo, bool same_demo);
  void start_first(const Options& options);
  void switch_demo(const Demo& demo);
  void restart_with(const Values& changes);
  void open_model(const std::string& path);
  void frame_for_tall_window();
  void switch_devices(const Requests& asked);
  void adopt(Devices devices, std::optional<render::Renderer> renderer);
  void set_quality();
  Devices open_for_window(DeviceRequest request, const Devices& current) const;
  void drop_surface();
  void make_surface(const hal::Device& device);

  // Errors.
  template <class Action> bool guard(const Action& action);
  void show_error(const std::exception& error);
  void recover();

  Platform* platform_;
  Display requested_display_;
  Display display_;
  DeviceRequest device_request_;
  std::optional<render::Quality> quality_;
  std::string given_model_;  ///< By `--model`. One that is dropped lasts only until the next demo.
  Surroundings around_;
  Preferences preferences_;
  DemoValues values_of_demos_;  ///< As they were when the user left each.
  const Demo* demo_;            ///< Null in a replay.
  std::string name_;
  std::string summary_;
  std::unique_ptr<Session> session_;
  render::Camera first_view_;
  std::optional<Gui> gui_;
  std::optional<GuiPainter> painter_;
  hal::Owned<hal::Surface> surface_;
  std::uintptr_t surface_window_ = 0;
  hal::Texture picture_;
  std::vector<Event> events_;
  std::vector<Event> frame_events_;
  Timings timings_;
  Stopwatch since_measured_;
  std::optional<Stopwatch> since_recovery_;
  std::string video_path_;
  std::string loss_;
  std::unique_ptr<Video> video_;
  std::optional<double> step_key_seconds_;  ///< While O is held.
  std::optional<BodyRef> followed_;
  std::uint64_t frames_recorded_ = 0;
  bool lockstep_;
  bool played_to_end_ = false;
  bool halted_ = false;  ///< The demo threw, and does not run until it is restarted.
  bool lost_ = false;
  bool failed_ = false;
  bool presented_ = false;
  bool panels_settled_ = false;
};

template <class Action> bool Shell::guard(const Action& action) {
  if (lost_) return false;
  try {
    action();
    return true;
  } catch (const std::exception& error) {
    if (!platform_) throw;
    show_error(error);
    return false;
  }
}

}  // namespace gimbal::sandbox::detail
