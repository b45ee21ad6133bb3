#pragma once

#include "gui.hpp"

#include <imgui.h>

// The look of the panels. Labels are drawn as they are: none is read as an ImGui id or as a format.
namespace gimbal::sandbox::detail {

namespace ink {
constexpr ImU32 from_hex(std::uint32_t hex, std::uint32_t alpha = 255) {
  return IM_COL32(hex >> 16, hex >> 8 & 255, hex & 255, alpha);
}
inline constexpr ImU32 panel = from_hex(0x191a1d);
inline constexpr ImU32 field = from_hex(0x2c2c2c);
inline constexpr ImU32 hovered = from_hex(0x3d3e42);
inline constexpr ImU32 text = from_hex(0xececee);
inline constexpr ImU32 faint = from_hex(0x9a9ca3);
inline constexpr ImU32 accent = from_hex(0x5aa9ff);
inline constexpr ImU32 warning = from_hex(0xffc24b);
inline constexpr ImU32 error = from_hex(0xff6b62);
}  // namespace ink

void apply_theme(float scale);

/// ImTextureID is a pointer in some versions and a number in others.
inline ImTextureID texture_id(GuiTexture texture) { return (ImTextureID) static_cast<std::uintptr_t>(texture); }

/// The height of a line of text: the unit of all layout.
inline float em(float count = 1) { return std::round(ImGui::GetFontSize() * count); }

enum class Icon : std::uint8_t {
  none,
  play,
  pause,
  step,
  step_back,
  restart,
  ball,
  camera,
  record,
  help,
  close,
  chevron,
  sliders
};

/// Lays out in the current window, and returns whether it was clicked.
struct ButtonLook {
  std::string_view label;
  std::string_view prefix;  ///< Fainter, before the label.
  Icon icon = Icon::none;   ///< After the label.
  const char* tip = nullptr;
  ImU32 color = ink::text;
  float width = 0;  ///< 0 fits what it shows.
};
bool flat_button(const char* id, const ButtonLook& look);
float button_width(const ButtonLook& look);

/// A row as wide as the window, with a switch at its end. Returns whether it was flipped. A `swatch` is a dot of that
/// colour beside the switch.
bool switch_row(std::string_view label, bool& on, ImU32 swatch = 0);
/// A number at the right of a cell that can be clicked.
bool number_cell(std::string_view text, float width, ImU32 color);
/// A row of a menu, with a fainter second column that starts at `indent`.
bool menu_row(std::string_view label, std::string_view note, float indent, bool chosen, bool enabled = true);
/// A label, and a value at the right edge.
void value_row(std::string_view label, const char* value);
void paragraph(std::string_view text, ImU32 color = ink::text);
/// Tints the last slider up to its value, in place of a handle that would hide the number.
void fill_slider(double fraction);
void divider();
void draw_logo(ImVec2 center, float radius);
void plot_curve(std::span<const float> points);
ImU32 srgb_ink(Color color);
float text_width(std::string_view text);
void draw_text(ImVec2 at, std::string_view text, ImU32 color);

/// Lets a finger, or the mouse, scroll the current window by dragging it.
void drag_to_scroll();
/// Starts a fixed, untitled window whose `pivot` corner is at `at`. Its height follows its contents, up to `tallest`.
void begin_card(const char* id, ImVec2 at, ImVec2 pivot, float width, float tallest);

/// Gives the widgets in its scope ids of their own.
struct IdScope {
  explicit IdScope(std::string_view name) { ImGui::PushID(static_cast<int>(std::hash<std::string_view>{}(name))); }
  IdScope(const IdScope&) = delete;
  IdScope& operator=(const IdScope&) = delete;
  ~IdScope() { ImGui::PopID(); }
};

}  // namespace gimbal::sandbox::detail
