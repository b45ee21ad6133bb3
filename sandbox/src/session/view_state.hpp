#pragma once

#include <gimbal/sandbox/platform.hpp>

namespace gimbal::sandbox::detail {

inline constexpr std::array<std::string_view, 3> quality_names{"light", "medium", "high"};

/// How collision shapes are drawn. `off` shows the demo's own looks.
enum class ShapeStyle : std::uint8_t { off, solid, wire, hidden_line };
inline constexpr std::array<std::string_view, 4> shape_style_names{"off", "solid", "wire", "hidden-line"};

enum class ColorBy : std::uint8_t { none, sleep, island, speed };
inline constexpr std::array<std::string_view, 4> color_by_names{"none", "sleep", "island", "speed"};

/// The layers that every link has, with what the View menu calls them.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 9> standard_layers{{
    {"contacts", "Contacts"},
    {"forces", "Contact forces"},
    {"joints", "Joints"},
    {"limits", "Joint limits"},
    {"bounds", "Bounding boxes"},
    {"centers", "Centres of mass"},
    {"frames", "Body frames"},
    {"inertia", "Inertia boxes"},
    {"velocities", "Velocities"},
}};

/// The case of an enumeration that has this name.
template <class Enum, std::size_t N>
std::optional<Enum> case_named(const std::array<std::string_view, N>& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names.begin()));
}

/// A watchdog that the user can turn on.
struct Watch {
  bool on = false;
  double limit = 0;
};

/// What the flags, the panels and the shortcuts change at once.
struct ViewState {
  /// A layer, "wireframe" or "timings".
  bool shows(std::string_view name) const { return std::ranges::find(shown, name) != shown.end(); }
  void show(std::string_view name, bool on) {
    if (on && !shows(name)) shown.emplace_back(name);
    if (!on) std::erase(shown, name);
  }

  bool panels = true;
  bool help = false;
  bool card = false;  ///< In a window too narrow to show the demo's card beside the scene, whether it is open.
  bool paused = false;
  float speed = 1;
  std::optional<std::uint64_t> run_to;  ///< The step to hurry to, and pause at.

  std::vector<std::string> shown;
  ShapeStyle shapes = ShapeStyle::off;
  ColorBy color_by = ColorBy::none;
  bool orthographic = false;
  render::Quality quality = render::Quality::light;
  Watch watch_speed{.limit = 100};
  Watch watch_energy{.limit = 2};
};

/// Changes what the options name, and leaves the rest. Throws UsageError.
void apply_options(const Options& options, ViewState& view);

}  // namespace gimbal::sandbox::detail
