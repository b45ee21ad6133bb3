#pragma once

#include "panels/panels.hpp"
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

  const Demo& demo() const { return *demo_; }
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
  Requests requests;
  Panels panels;

private:
  // The frame.
  std::span<const Event> take_events();
  void handle_events(double seconds, bool with_gui);
  void route(const Event& event);
  bool shortcut(Key key);
  void simulate(double seconds, bool single_step);
  void draw_scene();
  void give_up_on_scene();
  void draw_panels();
  void present();
  void capture(bool screenshot);

  // Changes.
  void serve(const Requests& asked);
  void start(const Demo& demo, bool same_demo);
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
  const Demo* demo_;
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
