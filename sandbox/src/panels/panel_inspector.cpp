// The card for the selected body.
#include "panels.hpp"
#include "widgets.hpp"

#include <fmt/format.h>

namespace gimbal::sandbox::detail {
namespace {

/// As many digits as fit. Rounding noise about zero is kept, since that may be what is being looked for.
std::string fitted_number(double value, float width) {
  if (value == 0) return "0";
  std::string text;
  for (int digits = std::abs(value) >= 1e4 ? 10 : 5; digits > 0; --digits) {
    text = fmt::format("{:.{}g}", value, digits);
    if (text_width(text) <= width) break;
  }
  return text;
}

}  // namespace

void Panels::inspector_card(const PanelContext& context, const BodyRef& body) const {
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  const float top = bar_height() + em(0.8F), bottom = screen.y - timeline_height(context) - em(0.8F);
  const float right = screen.x - em(context.view.shows("timings") && !is_narrow() ? 19.4F : 0.8F);
  if (is_narrow())
    begin_card("inspector", {em(0.5F), bottom}, {0, 1}, std::max(screen.x - em(), 1.0F), 0.4F * screen.y);
  else
    begin_card("inspector", {right, top}, {1, 0}, em(21), bottom - top);

  Inspector& inspector = context.debugger.inspector;
  const Reading* reading = inspector.reading();
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  ImGui::PushFont(context.gui.heading_font());
  draw_text({corner.x, corner.y + em(0.1F)}, describe_body(body.id, reading ? reading->name : ""), ink::text);
  ImGui::PopFont();
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + ImGui::GetContentRegionAvail().x - button_width({}));
  if (flat_button("deselect", {.icon = Icon::close, .tip = "Deselect (Escape)"})) context.requests.select.emplace();
  note("deselect");

  if (reading) {
    paragraph(fmt::format("{} {}", reading->motion, reading->shape), ink::faint);
    divider();
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, em(0.1F)});
    const std::span<const Quantity> all = reading->quantities;
    for (const Quantity& quantity : all.first(reading->first_field)) quantity_row(quantity, inspector);
    touch_rows(context, body, *reading);
    for (const Quantity& quantity : all.subspan(reading->first_field)) quantity_row(quantity, inspector);
    ImGui::PopStyleVar();
    paragraph(reading->detailed ? "Click a number to plot it."
                                : "Velocities are from the poses. --record-details keeps the rest.",
              ink::faint);
  } else {
    paragraph("It is not in the world at this step.", ink::warning);
  }
  ImGui::End();
}

void Panels::quantity_row(const Quantity& quantity, Inspector& inspector) const {
  ImGui::PushID(&quantity);
  const ImVec2 from = ImGui::GetCursorScreenPos();
  const float width = ImGui::GetContentRegionAvail().x;
  const float cell = std::floor((width - em(3.8F)) / static_cast<float>(std::max<std::size_t>(quantity.count, 3)));
  const auto is_plotted = [&](const Plot& plot, std::size_t i) {
    return plot.label == quantity.label && plot.component == i;
  };
  draw_text({from.x, from.y + em(0.1F)}, quantity.label, ink::faint);

  for (std::size_t i = 0; i < quantity.count; ++i) {
    ImGui::PushID(static_cast<int>(i));
    ImGui::SetCursorScreenPos({from.x + width - cell * static_cast<float>(quantity.count - i), from.y});
    const bool lit = std::ranges::any_of(inspector.plots(), [&](const Plot& plot) { return is_plotted(plot, i); });
    const ImU32 color = !std::isfinite(quantity.values[i]) ? ink::error : lit ? ink::accent : ink::text;
    if (number_cell(fitted_number(quantity.values[i], cell - em(0.4F)), cell, color))
      inspector.toggle_plot(quantity.label, i);
    if (ImGui::IsItemHovered()) ImGui::SetTooltip("%.9g", quantity.values[i]);
    if (on_control) note(quantity.count == 1 ? quantity.label : fmt::format("{} {}", quantity.label, "xyzw"[i]));
    ImGui::PopID();
  }

  for (const Plot& plot : inspector.plots())
    if (plot.label == quantity.label) plot_curve(plot.points);
  ImGui::PopID();
}

void Panels::touch_rows(const PanelContext& context, const BodyRef& body, const Reading& reading) const {
  constexpr std::size_t most_rows = 12;
  if (!reading.touches.empty()) divider();
  for (const Touch& touch : std::span(reading.touches).first(std::min(reading.touches.size(), most_rows))) {
    const std::string name = describe_body(touch.other, touch.name);
    const std::string figures = fmt::format("depth {:.2g}, force {:.3g}", touch.depth, length(touch.force));
    if (menu_row(name, figures, std::max(text_width(name) + em(0.6F), em(6)), false))
      context.requests.select = BodyRef{body.world, touch.other};
    note(name);
  }
  if (reading.touches.size() > most_rows)
    paragraph(fmt::format("and {} more", reading.touches.size() - most_rows), ink::faint);
  divider();
}

}  // namespace gimbal::sandbox::detail
