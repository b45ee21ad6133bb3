#pragma once

#include "debugger/debugger.hpp"
#include "gui.hpp"

namespace gimbal::sandbox::detail {

struct ButtonLook;

/// What the panels and the shortcuts ask for. It is done at the start of the next frame, when nothing is in use.
struct Requests {
  const Demo* demo = nullptr;
  std::string render;
  std::string compute;
  std::string model;  ///< A file that was dropped on the window.
  Values values;      ///< To restart with.
  std::optional<render::Quality> quality;
  std::pair<Scope*, const Button*> button;
  bool restart = false;
  bool defaults = false;  ///< Restart with no values.
  int steps = 0;          ///< One on, or one back.
  std::optional<std::uint64_t> scrub_to_step;
  std::optional<std::uint64_t> go_to_step;
  std::optional<std::optional<BodyRef>> select;
  bool throw_ball = false;
  bool at_pointer = false;
  bool screenshot = false;
  bool record = false;  ///< Start or stop.
};

/// What one frame of the panels reads and writes.
struct PanelContext {
  const Gui& gui;
  const Demo* demo;  ///< Null in a replay.
  std::string_view name;
  std::string_view summary;
  Session& session;
  Debugger& debugger;
  ViewState& view;
  Requests& requests;
  const Timings& timings;
  bool recording;
  bool real_time;  ///< False leaves out the frame time, so that a headless picture repeats.
};

/// Lays out the bar, the demo's card, the inspector, the timeline, the timings, the help and the notices.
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
  void layer_rows(const PanelContext& context) const;
  void view_rows(const PanelContext& context) const;
  void watch_row(std::string_view label, std::string_view name, Watch& watch, double least) const;
  template <class Enum, std::size_t N>
  bool segments(const char* title, const std::array<std::string_view, N>& names, Enum& chosen) const;

  void timeline_bar(const PanelContext& context);
  void scrubber(const PanelContext& context) const;
  void inspector_card(const PanelContext& context, const BodyRef& body) const;
  void quantity_row(const Quantity& quantity, Inspector& inspector) const;
  void touch_rows(const PanelContext& context, const BodyRef& body, const Reading& reading) const;

  void demo_card(const PanelContext& context);
  void setting_row(Setting& setting, const PanelContext& context);
  bool choice_menu(Setting& setting);
  void engine_rows(const PanelContext& context);
  void notices(const PanelContext& context) const;

  std::vector<hal::Adapter> adapters_;
  std::vector<const Demo*> demos_;
  std::array<char, 64> filter_{};
  std::uint64_t typed_step_ = 0;
  bool typing_step_ = false;
};

float bar_height();
/// 0 while the timeline is not shown.
float timeline_height(const PanelContext& context);
/// Starts a window as wide as the picture.
void begin_bar(const char* id, float top);
/// Whether the window is as narrow as a phone held upright.
bool is_narrow();
void timings_card(const Timings& timings, const render::Stats& stats, float bottom);

}  // namespace gimbal::sandbox::detail
