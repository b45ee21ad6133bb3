// The bar along the bottom, which scrubs through the history or a recording.
#include "panels.hpp"
#include "widgets.hpp"

#include <cstdio>

namespace gimbal::sandbox::detail {

float timeline_height(const PanelContext& context) {
  const bool has_room = !is_narrow() || context.view.paused || !context.demo;
  return context.view.panels && context.debugger.timeline.archive() && has_room ? bar_height() : 0;
}

void Panels::timeline_bar(const PanelContext& context) {
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  begin_bar("timeline", screen.y - bar_height());
  const auto pressed = [this](const char* id, Icon icon, const char* tip) {
    const bool clicked = flat_button(id, {.icon = icon, .tip = tip});
    note(id);
    ImGui::SameLine();
    return clicked;
  };
  if (pressed("step back", Icon::step_back, "Step back (Shift O)")) context.requests.steps = -1;
  if (pressed("step on", Icon::step, "Single step (O)")) context.requests.steps = 1;

  // The field holds what is typed until Enter, and otherwise follows the step in view.
  if (!typing_step_) typed_step_ = context.debugger.sight().step;
  ImGui::SetNextItemWidth(em(4.6F));
  ImGui::InputScalar("##step", ImGuiDataType_U64, &typed_step_, nullptr, nullptr, nullptr,
                     ImGuiInputTextFlags_AutoSelectAll);
  if (ImGui::IsItemDeactivatedAfterEdit()) context.requests.go_to_step = typed_step_;
  typing_step_ = ImGui::IsItemActive();
  if (ImGui::IsItemHovered() && !typing_step_)
    ImGui::SetTooltip("The step. Type another to go back to it, or to run to it");
  note("step number");

  ImGui::SameLine();
  scrubber(context);
  ImGui::End();
}

void Panels::scrubber(const PanelContext& context) const {
  const Debugger& debugger = context.debugger;
  const auto [first, last] = debugger.timeline.range();
  const auto steps = static_cast<double>(std::max<std::uint64_t>(last - first, 1));

  ImGui::InvisibleButton("scrub", {std::max(ImGui::GetContentRegionAvail().x, em(2)), ImGui::GetFrameHeight()});
  note("scrub");
  const ImVec2 from = ImGui::GetItemRectMin(), to = ImGui::GetItemRectMax();
  const float left = from.x + em(0.3F), right = to.x - em(0.3F);
  if (ImGui::IsItemActive()) {
    const double share = std::clamp((ImGui::GetIO().MousePos.x - left) / (right - left), 0.0F, 1.0F);
    context.view.paused = true;
    context.requests.scrub_to_step = first + static_cast<std::uint64_t>(std::llround(share * steps));
  }

  ImDrawList& list = *ImGui::GetWindowDrawList();
  const auto mark = [&, first = first, last = last](std::uint64_t step, ImU32 color, float half_width) {
    if (step < first || step > last) return;
    const float x = std::lerp(left, right, static_cast<float>(static_cast<double>(step - first) / steps));
    list.AddRectFilled({x - half_width, from.y}, {x + half_width, to.y}, color, half_width);
  };
  list.AddRectFilled(from, to, ink::field, ImGui::GetStyle().FrameRounding);
  const std::uint64_t step = debugger.sight().step;
  fill_slider((static_cast<double>(step) - static_cast<double>(first)) / steps);

  std::array<char, 96> text{};
  std::snprintf(text.data(), text.size(), "%s steps %llu to %llu",
                context.demo ? "History:" : "Recording:", static_cast<unsigned long long>(first),
                static_cast<unsigned long long>(last));
  if (text_width(text.data()) < right - left - em())
    draw_text({(from.x + to.x - text_width(text.data())) / 2, from.y + ImGui::GetStyle().FramePadding.y}, text.data(),
              ink::faint);

  if (const auto& difference = debugger.timeline.difference())
    mark(difference->step, ink::from_hex(0xff1fd2), em(0.13F));
  if (debugger.first_fault) mark(debugger.first_fault->step, ink::warning, em(0.13F));
  mark(step, ink::accent, em(0.2F));
}

}  // namespace gimbal::sandbox::detail
