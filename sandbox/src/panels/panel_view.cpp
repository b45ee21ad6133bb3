// The View menu.
#include "panels.hpp"
#include "widgets.hpp"

#include <fmt/format.h>

namespace gimbal::sandbox::detail {
namespace {

constexpr std::array<std::string_view, 3> camera_mode_names{"orbit", "fly", "follow"};

std::string camera_flag(const render::Camera& camera) {
  const Vec3 from = camera.position, at = camera.target;
  return fmt::format("--camera {:.6g},{:.6g},{:.6g},{:.6g},{:.6g},{:.6g}", from.x, from.y, from.z, at.x, at.y, at.z);
}

}  // namespace

/// Buttons side by side, one of them lit.
template <class Enum, std::size_t N>
bool Panels::segments(const char* title, const std::array<std::string_view, N>& names, Enum& chosen) const {
  paragraph(title, ink::faint);
  float words = 0;
  for (const std::string_view name : names) words += text_width(name);
  const float gap = ImGui::GetStyle().ItemSpacing.x;
  const float margin = (ImGui::GetContentRegionAvail().x + gap - words) / N - gap;

  bool clicked = false;
  for (std::size_t i = 0; i < N; ++i) {
    const IdScope id(names[i]);
    if (i > 0) ImGui::SameLine();
    const ImU32 color = static_cast<Enum>(i) == chosen ? ink::accent : ink::text;
    if (flat_button(
            title,
            {.label = names[i], .color = color, .width = std::max(std::floor(text_width(names[i]) + margin), 1.0F)})) {
      chosen = static_cast<Enum>(i);
      clicked = true;
    }
    note(names[i]);
  }
  return clicked;
}

void Panels::view_menu(const PanelContext& context) {
  if (is_narrow()) {
    layer_rows(context);
    divider();
    return view_rows(context);
  }

  if (!ImGui::BeginTable("halves", 2, ImGuiTableFlags_SizingStretchSame | ImGuiTableFlags_BordersInnerV)) return;
  ImGui::TableNextColumn();
  layer_rows(context);
  ImGui::TableNextColumn();
  view_rows(context);
  ImGui::EndTable();
}

void Panels::layer_rows(const PanelContext& context) const {
  const auto row = [&](std::string_view name, std::string_view label, ImU32 swatch) {
    const IdScope id(name);
    bool on = context.view.shows(name);
    if (switch_row(label, on, swatch)) context.view.show(name, on);
    note(name);
  };

  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {ImGui::GetStyle().ItemSpacing.x, em(0.15F)});
  // A link's own layers come first, since they are what its author is working on.
  for (const bool own : {true, false})
    for (const auto& [name, color] : context.debugger.layers()) {
      const auto standard =
          std::ranges::find(standard_layers, name, &std::pair<std::string_view, std::string_view>::first);
      if (own == (standard == standard_layers.end())) row(name, own ? name : standard->second, srgb_ink(color));
    }
  row("wireframe", "Wireframe", 0);
  row("timings", "Timings", 0);
  ImGui::PopStyleVar();
}

void Panels::view_rows(const PanelContext& context) const {
  ViewState& view = context.view;
  if (!context.debugger.layers().empty()) {
    segments("Collision shapes", shape_style_names, view.shapes);
    segments("Colour by", color_by_names, view.color_by);
    watch_row("Pause at a speed of", "watch speed", view.watch_speed, 0.001);
    watch_row("Pause at energy times", "watch energy", view.watch_energy, 1.01);
    divider();
  }

  Controls& controls = context.session.around.controls;
  segments("Camera (C)", camera_mode_names, controls.mode);
  if (controls.mode == CameraMode::follow && !controls.can_follow)
    paragraph("Click a body to follow it.", ink::warning);
  switch_row("Orthographic", view.orthographic);
  note("orthographic");
  if (flat_button("flag", {.label = "Show this view as a flag", .width = ImGui::GetContentRegionAvail().x}))
    context.session.around.notices.post(Notice::Level::news, camera_flag(context.session.camera));
  note("camera flag");

  if (render::Quality quality = view.quality; segments("Quality", quality_names, quality))
    context.requests.quality = quality;
}

void Panels::watch_row(std::string_view label, std::string_view name, Watch& watch, double least) const {
  const IdScope id(name);
  switch_row(label, watch.on);
  note(name);
  if (!watch.on) return;

  ImGui::SetNextItemWidth(ImGui::GetContentRegionAvail().x);
  double limit = watch.limit;
  if (ImGui::InputDouble("##limit", &limit, 0, 0, "%g", ImGuiInputTextFlags_AutoSelectAll) && limit >= least)
    watch.limit = limit;
}

}  // namespace gimbal::sandbox::detail
