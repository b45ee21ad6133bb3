#pragma once

#include "gui.hpp"
#include "session/session.hpp"

namespace gimbal::sandbox::detail {

struct ButtonLook;

/// What `--show` and the View menu turn on. The four in the middle are in the order of `link::DebugKind`.
enum class Show : std::uint8_t { wireframe, contacts, joints, bounds, centers, timings };
inline constexpr std::array<std::string_view, 6> show_names{"wireframe", "contacts", "joints",
                                                            "bounds",    "centers",  "timings"};
inline constexpr std::array<std::string_view, 3> quality_names{"light", "medium", "high"};

/// What the panels and the shortcuts change at once.
struct ViewState {
  bool& operator[](Show what) { return shown[static_cast<std::size_t>(what)]; }

  bool panels = true;
  bool help = false;
  bool card = false;  ///< In a window too narrow to show the demo's card beside the scene, whether it is open.
  bool paused = false;
  float speed = 1;
  std::array<bool, show_names.size()> shown{};
  render::Quality quality = render::Quality::light;
};

/// What they ask for. It is done at the start of the next frame, when nothing is in use.
struct Requests {
  const Demo* demo = nullptr;
  std::string render;
  std::string compute;
  std::string model;  ///< A file that was dropped on the window.
  Values values;      ///< To restart with.
  std::optional<render::Quality> quality;
  std::pair<Scope*, const Button*> button;
  bool restart = false;
  bool step = false;
  bool throw_ball = false;
  bool screenshot = false;
  bool record = false;  ///< Start or stop.
};

/// What one frame of the panels reads and writes.
struct PanelContext {
  const Gui& gui;
  const Demo& demo;
  Session& session;
  ViewState& view;
  Requests& requests;
  const Timings& timings;
  bool recording;
  bool real_time;  ///< False leaves out the frame time, so that a headless picture repeats.
};

/// Lays out the bar, the demo's card, the timings, the help and the notices.
class Panels {
public:
  void build(const PanelContext& context);

  /// Told where each control is drawn, for programs that drive the window.
  std::function<void(std::string_view name, hal::Rect area)> on_control;

private:
  void note(std::string_view name) const;
  void bar(const PanelContext& context);
  bool menu(const PanelContext& context, const char* id, const ButtonLook& look, float width) const;
  void tools(const PanelContext& context, bool roomy);
  void narrow_tools(const PanelContext& context);
  void transport(const PanelContext& context);
  void browser(const PanelContext& context);
  void device_menu(bool render, const hal::DeviceInfo& current, std::string& request);
  void view_menu(const PanelContext& context);
  void demo_card(const PanelContext& context);
  void setting_row(Setting& setting, const PanelContext& context);
  bool choice_menu(Setting& setting);
  void notices(Notices& notices);

  std::vector<hal::Adapter> adapters_;
  std::vector<const Demo*> demos_;
  std::array<char, 64> filter_{};
};

float bar_height();
/// Whether the window is as narrow as a phone held upright.
bool is_narrow();
void timings_card(const Timings& timings, const render::Stats& stats);

}  // namespace gimbal::sandbox::detail
