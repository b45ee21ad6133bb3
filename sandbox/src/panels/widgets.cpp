#include "widgets.hpp"

#include <cmath>
#include <cstdio>
#include <numbers>

namespace gimbal::sandbox::detail {
namespace {

/// Whether the press that is held, or has just ended, moved far enough up or down to scroll the current window.
bool is_scrolling() {
  const ImGuiIO& io = ImGui::GetIO();
  const bool upright =
      std::abs(io.MousePos.y - io.MouseClickedPos[0].y) >= std::abs(io.MousePos.x - io.MouseClickedPos[0].x);
  return ImGui::GetScrollMaxY() > 0 && std::sqrt(io.MouseDragMaxDistanceSqr[0]) > em(0.6F) && upright;
}

/// A button that a drag to scroll does not press.
bool tapped(const char* id, ImVec2 size) { return ImGui::InvisibleButton(id, size) && !is_scrolling(); }

constexpr float pi = std::numbers::pi_v<float>;

ImU32 with_alpha(ImU32 color, std::uint32_t alpha) { return (color & ~IM_COL32_A_MASK) | alpha << IM_COL32_A_SHIFT; }

void draw_icon(Icon icon, ImVec2 center, ImU32 color) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const float unit = ImGui::GetFontSize() / 15;
  const auto at = [&](float x, float y) { return ImVec2(center.x + x * unit, center.y + y * unit); };
  const float stroke = 1.6F * unit;
  switch (icon) {
    case Icon::none:
      return;
    case Icon::play:
      return list.AddTriangleFilled(at(-4, -6), at(6, 0), at(-4, 6), color);
    case Icon::pause:
      list.AddRectFilled(at(-5, -6), at(-1, 6), color, unit);
      return list.AddRectFilled(at(1, -6), at(5, 6), color, unit);
    case Icon::step:
      list.AddTriangleFilled(at(-5, -6), at(3, 0), at(-5, 6), color);
      return list.AddRectFilled(at(3, -6), at(5, 6), color);
    case Icon::step_back:
      list.AddTriangleFilled(at(5, 6), at(-3, 0), at(5, -6), color);
      return list.AddRectFilled(at(-5, -6), at(-3, 6), color);
    case Icon::restart:
      list.PathArcTo(center, 5.5F * unit, -0.7F * pi, 0.9F * pi, 20);
      list.PathStroke(color, ImDrawFlags_None, stroke);
      return list.AddTriangleFilled(at(-6.5F, -7), at(-1, -1.5F), at(-6.5F, -1.5F), color);
    case Icon::ball:
      list.AddLine(at(-8, -2.5F), at(-4, -2.5F), color, unit);
      list.AddLine(at(-7, 1.5F), at(-4, 1.5F), color, unit);
      return list.AddCircleFilled(at(2.5F, 0), 4.5F * unit, color, 20);
    case Icon::camera:
      list.AddRectFilled(at(-7, -4), at(7, 6), color, 2 * unit);
      list.AddRectFilled(at(-3, -6), at(3, -3), color, unit);
      return list.AddCircle(at(0, 1), 2.8F * unit, ink::field, 16, stroke);
    case Icon::record:
      list.AddCircle(center, 6.5F * unit, color, 24, 1.2F * unit);
      return list.AddCircleFilled(center, 3.8F * unit, color, 20);
    case Icon::sliders:
      for (const auto& [x, y] : {std::pair(-3.0F, -4.5F), {3.0F, 0.0F}, {-1.0F, 4.5F}}) {
        list.AddLine(at(-7, y), at(6, y), color, unit);
        list.AddCircleFilled(at(x, y + 0.5F), 2.1F * unit, color, 12);
      }
      return;
    case Icon::help:
      return draw_text({center.x - text_width("?") / 2, center.y - em() / 2}, "?", color);
    case Icon::close:
      list.AddLine(at(-4.5F, -4.5F), at(3.5F, 3.5F), color, stroke);
      return list.AddLine(at(-4.5F, 3.5F), at(3.5F, -4.5F), color, stroke);
    case Icon::chevron:
      return list.AddTriangleFilled(at(-3.5F, -1), at(3.5F, -1), at(0, 3), ink::faint);
  }
}

/// An invisible button as wide as the window, lit under the mouse. `corner` gets where its text starts.
bool row_button(std::string_view label, ImVec2& corner, float inset) {
  const IdScope id(label);
  const ImVec2 from = ImGui::GetCursorScreenPos();
  const bool clicked = tapped("row", {std::max(ImGui::GetContentRegionAvail().x, 1.0F), em(1.5F)});
  if (inset > 0 && ImGui::IsItemHovered())
    ImGui::GetWindowDrawList()->AddRectFilled(from, ImGui::GetItemRectMax(), ink::field,
                                              ImGui::GetStyle().FrameRounding);
  corner = {from.x + inset, from.y + em(0.25F)};
  return clicked;
}

}  // namespace

void apply_theme(float scale) {
  ImGuiStyle& style = ImGui::GetStyle();
  style.WindowPadding = {14, 12};
  style.FramePadding = {8, 5};
  style.ItemSpacing = {6, 6};
  style.WindowRounding = style.PopupRounding = 8;
  style.FrameRounding = style.ScrollbarRounding = 5;
  style.GrabMinSize = 4;
  style.ScrollbarSize = 10;
  style.WindowBorderSize = 0;
  style.WindowMinSize = {8, 8};
  style.ScaleAllSizes(scale);

  const auto paint = [&](ImU32 color, std::initializer_list<ImGuiCol> parts) {
    for (const ImGuiCol part : parts) style.Colors[part] = ImGui::ColorConvertU32ToFloat4(color);
  };
  paint(with_alpha(ink::panel, 236), {ImGuiCol_WindowBg});
  paint(ink::panel, {ImGuiCol_PopupBg});
  paint(ink::text, {ImGuiCol_Text});
  paint(ink::faint, {ImGuiCol_TextDisabled, ImGuiCol_ScrollbarGrabHovered, ImGuiCol_ScrollbarGrabActive});
  paint(ink::field, {ImGuiCol_FrameBg, ImGuiCol_Separator});
  paint(ink::hovered, {ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive, ImGuiCol_Border, ImGuiCol_ScrollbarGrab});
  paint(0, {ImGuiCol_ScrollbarBg, ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive});
}

ImU32 srgb_ink(Color color) {
  const auto encode = [](float v) { return v <= 0.0031308F ? 12.92F * v : 1.055F * std::pow(v, 1 / 2.4F) - 0.055F; };
  return ImGui::ColorConvertFloat4ToU32({encode(color.r), encode(color.g), encode(color.b), color.a});
}

float text_width(std::string_view text) {
  return text.empty() ? 0 : ImGui::CalcTextSize(text.data(), text.data() + text.size()).x;
}

void draw_text(ImVec2 at, std::string_view text, ImU32 color) {
  if (!text.empty()) ImGui::GetWindowDrawList()->AddText(at, color, text.data(), text.data() + text.size());
}

float button_width(const ButtonLook& look) {
  if (look.width > 0) return look.width;
  if (look.label.empty()) return ImGui::GetFrameHeight() + em(0.25F);
  return text_width(look.prefix) + text_width(look.label) + em(look.icon == Icon::none ? 1.2F : 2.1F);
}

bool flat_button(const char* id, const ButtonLook& look) {
  const ImVec2 from = ImGui::GetCursorScreenPos();
  const bool clicked = tapped(id, {button_width(look), ImGui::GetFrameHeight()});
  const ImVec2 to = ImGui::GetItemRectMax();
  const ImGuiStyle& style = ImGui::GetStyle();
  ImGui::GetWindowDrawList()->AddRectFilled(from, to, ImGui::IsItemHovered() ? ink::hovered : ink::field,
                                            style.FrameRounding);

  const float left = look.icon == Icon::none ? (from.x + to.x - text_width(look.label)) / 2 : from.x + em(0.6F);
  const float top = from.y + style.FramePadding.y;
  draw_text({left, top}, look.prefix, ink::faint);
  draw_text({left + text_width(look.prefix), top}, look.label, look.color);

  const float icon_x = look.label.empty() ? (from.x + to.x) / 2 : to.x - em(0.8F);
  draw_icon(look.icon, {std::floor(icon_x), std::floor((from.y + to.y) / 2)}, look.color);
  if (look.tip && ImGui::IsItemHovered()) ImGui::SetTooltip("%s", look.tip);
  return clicked;
}

bool switch_row(std::string_view label, bool& on, ImU32 swatch) {
  ImVec2 corner;
  const bool clicked = row_button(label, corner, 0);
  if (clicked) on = !on;
  draw_text(corner, label, ink::text);

  ImDrawList& list = *ImGui::GetWindowDrawList();
  const ImVec2 from{ImGui::GetItemRectMax().x - em(1.9F), corner.y};
  const ImVec2 to{ImGui::GetItemRectMax().x, corner.y + em(1.07F)};
  const float radius = (to.y - from.y) / 2;
  list.AddCircleFilled({from.x - em(0.7F), from.y + radius}, em(0.27F), swatch, 12);
  list.AddRectFilled(from, to, on ? ink::accent : ink::hovered, radius);
  list.AddCircleFilled({on ? to.x - radius : from.x + radius, from.y + radius}, 0.75F * radius, ink::text, 20);
  return clicked;
}

bool number_cell(std::string_view text, float width, ImU32 color) {
  const bool clicked = tapped("cell", {std::max(width, 1.0F), em(1.2F)});
  const ImVec2 from = ImGui::GetItemRectMin(), to = ImGui::GetItemRectMax();
  if (ImGui::IsItemHovered()) ImGui::GetWindowDrawList()->AddRectFilled(from, to, ink::hovered, em(0.2F));
  draw_text({to.x - em(0.2F) - text_width(text), from.y + em(0.1F)}, text, color);
  return clicked;
}

bool menu_row(std::string_view label, std::string_view note, float indent, bool chosen, bool enabled) {
  ImVec2 corner;
  const bool clicked = row_button(label, corner, em(0.5F));
  draw_text(corner, label, chosen ? ink::accent : enabled ? ink::text : ink::faint);
  note = note.substr(0, note.find('\n'));

  const float room = ImGui::GetItemRectMax().x - corner.x - indent;
  if (text_width(note) > room && ImGui::IsItemHovered()) {
    ImGui::BeginTooltip();
    ImGui::PushTextWrapPos(em(24));
    ImGui::TextUnformatted(note.data(), note.data() + note.size());
    ImGui::PopTextWrapPos();
    ImGui::EndTooltip();
  }

  ImGui::PushClipRect(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(), true);
  draw_text({corner.x + indent, corner.y}, note, ink::faint);
  ImGui::PopClipRect();
  return clicked && enabled;
}

void value_row(std::string_view label, const char* value) {
  const ImVec2 from = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x;
  draw_text(from, label, ink::faint);
  draw_text({from.x + width - text_width(value), from.y}, value, ink::text);
  ImGui::Dummy({width, em()});
}

void paragraph(std::string_view text, ImU32 color) {
  if (text.empty()) return;
  ImGui::PushStyleColor(ImGuiCol_Text, color);
  ImGui::PushTextWrapPos();
  ImGui::TextUnformatted(text.data(), text.data() + text.size());
  ImGui::PopTextWrapPos();
  ImGui::PopStyleColor();
}

void fill_slider(double fraction) {
  const ImVec2 from = ImGui::GetItemRectMin();
  const ImVec2 to = ImGui::GetItemRectMax();
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.PushClipRect(from, {std::lerp(from.x, to.x, static_cast<float>(fraction > 0 ? fraction : 0)), to.y}, true);
  list.AddRectFilled(from, to, with_alpha(ink::accent, ImGui::IsItemActive() ? 110 : 72),
                     ImGui::GetStyle().FrameRounding);
  list.PopClipRect();
}

void divider() {
  const ImVec2 from = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x;
  const float y = from.y + em(0.2F);
  ImGui::GetWindowDrawList()->AddRectFilled({from.x, y}, {from.x + width, y + 1}, ink::hovered);
  ImGui::Dummy({width, em(0.45F)});
}

void draw_logo(ImVec2 center, float radius) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  constexpr int segments = 32;
  list.AddCircle(center, radius, ink::text, segments, radius / 7);
  for (int i = 0; i < segments; ++i) {
    const float angle = 2 * pi * static_cast<float>(i) / segments;
    const float along = 0.66F * radius * std::cos(angle);
    const float across = 0.28F * radius * std::sin(angle);
    list.PathLineTo({center.x + along + across, center.y - along + across});
  }
  list.PathStroke(ink::accent, ImDrawFlags_Closed, radius / 7);
  list.AddCircleFilled(center, radius / 6, ink::warning, 12);
}

void plot_curve(std::span<const float> points) {
  const ImVec2 from = ImGui::GetCursorScreenPos();
  ImGui::Dummy({ImGui::GetContentRegionAvail().x, em(4)});
  const ImVec2 to = ImGui::GetItemRectMax();
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled(from, to, ink::field, ImGui::GetStyle().FrameRounding);
  if (points.size() < 2) return;

  const auto [lowest, highest] = std::ranges::minmax(points);
  const float margin = em(0.35F);
  // The labels have a column of their own, so that the curve never crosses them.
  float left = from.x + margin;

  std::array<char, 32> label{};
  for (const auto& [value, y] :
       {std::pair{highest, from.y + margin / 2}, std::pair{lowest, to.y - em() - margin / 2}}) {
    std::snprintf(label.data(), label.size(), "%.3g", static_cast<double>(value));
    draw_text({from.x + margin, y}, label.data(), with_alpha(ink::faint, 170));
    left = std::max(left, from.x + 2 * margin + ImGui::CalcTextSize(label.data()).x);
  }

  for (std::size_t i = 0; i < points.size(); ++i) {
    const float along = static_cast<float>(i) / static_cast<float>(points.size() - 1);
    const float up = highest > lowest ? (points[i] / 2 - lowest / 2) / (highest / 2 - lowest / 2) : 0.5F;
    list.PathLineTo({std::lerp(left, to.x - margin, along), std::lerp(to.y - margin, from.y + margin, up)});
  }
  list.PathStroke(ink::accent, ImDrawFlags_None, ImGui::GetFontSize() / 10);
}

void drag_to_scroll() {
  const ImGuiIO& io = ImGui::GetIO();
  const ImVec2 start = io.MouseClickedPos[0], corner = ImGui::GetWindowPos(), size = ImGui::GetWindowSize();
  const bool began_inside = start.x >= corner.x && start.x < corner.x + size.x - ImGui::GetStyle().ScrollbarSize &&
                            start.y >= corner.y && start.y < corner.y + size.y;
  if (io.MouseDown[0] && began_inside && ImGui::IsWindowFocused() && is_scrolling())
    ImGui::SetScrollY(ImGui::GetScrollY() - io.MouseDelta.y);
}

void begin_card(const char* id, ImVec2 at, ImVec2 pivot, float width, float tallest) {
  ImGui::SetNextWindowPos(at, ImGuiCond_Always, pivot);
  ImGui::SetNextWindowSizeConstraints({width, 0}, {width, std::max(tallest, em(3))});
  ImGui::Begin(id, nullptr,
               ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_AlwaysAutoResize |
                   ImGuiWindowFlags_NoFocusOnAppearing | ImGuiWindowFlags_NoNav);
  drag_to_scroll();
}

}  // namespace gimbal::sandbox::detail
