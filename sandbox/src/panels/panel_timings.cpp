#include "panels.hpp"
#include "widgets.hpp"

#include <cstdio>

namespace gimbal::sandbox::detail {
namespace {

using Column = History Timings::Row::*;

ImU32 row_ink(std::size_t row) {
  constexpr std::array<std::uint32_t, 10> colors{0x5aa9ff, 0xffc24b, 0x5fd3a0, 0xff7f6b, 0xb78cff,
                                                 0x4fd0e0, 0xf48fc6, 0xb5d65a, 0x9aa7b8, 0xd9a273};
  return ink::from_hex(colors[row % colors.size()]);
}

/// One bar a frame, with a band for each row, and the newest at the right.
void stacked_plot(const char* title, const Timings& timings, Column column) {
  float tallest = 0;
  float newest = 0;
  for (std::size_t frame = History::capacity; frame-- > 0;) {
    newest = 0;
    for (const Timings::Row& row : timings.rows()) newest += (row.*column).ago(frame);
    tallest = std::max(tallest, newest);
  }

  std::array<char, 48> text{};
  std::snprintf(text.data(), text.size(), "peak %.2f ms", static_cast<double>(tallest));
  value_row(title, tallest > 0 ? text.data() : "no timers");
  if (tallest <= 0) return;

  const ImVec2 from = ImGui::GetCursorScreenPos();
  ImGui::Dummy({ImGui::GetContentRegionAvail().x, em(4)});
  const ImVec2 to = ImGui::GetItemRectMax();
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddRectFilled(from, to, ink::field);

  const float bar_width = (to.x - from.x) / History::capacity;
  for (std::size_t frame = 0; frame < History::capacity; ++frame) {
    const float right = to.x - bar_width * static_cast<float>(frame);
    float bottom = to.y;
    for (std::size_t i = 0; i < timings.rows().size(); ++i) {
      const float height = (timings.rows()[i].*column).ago(frame) / tallest * (to.y - from.y);
      if (height > 0.1F) list.AddRectFilled({right - bar_width, bottom - height}, {right, bottom}, row_ink(i));
      bottom -= height;
    }
  }
}

void legend_row(std::string_view name, const char* cpu, const char* gpu, ImU32 color) {
  const ImVec2 from = ImGui::GetCursorScreenPos();
  const float right = from.x + ImGui::GetContentRegionAvail().x;
  ImGui::GetWindowDrawList()->AddCircleFilled({from.x + em(0.3F), from.y + em(0.55F)}, em(0.27F), color, 12);
  draw_text({from.x + em(), from.y}, name, ink::faint);
  draw_text({right - em(3.6F) - text_width(cpu), from.y}, cpu, ink::text);
  draw_text({right - text_width(gpu), from.y}, gpu, ink::text);
  ImGui::Dummy({1, em(0.85F)});
}

}  // namespace

void timings_card(const Timings& timings, const render::Stats& stats, float bottom) {
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  const float top = bar_height() + em(0.8F);
  begin_card("timings", {screen.x - em(0.8F), top}, {1, 0}, em(18), bottom - top - em(0.8F));
  stacked_plot("CPU", timings, &Timings::Row::cpu);
  stacked_plot("GPU", timings, &Timings::Row::gpu);
  legend_row("median ms", "CPU", "GPU", 0);

  std::array<char, 24> left{};
  std::array<char, 24> right{};
  for (std::size_t i = 0; i < timings.rows().size(); ++i) {
    const Timings::Row& row = timings.rows()[i];
    std::snprintf(left.data(), left.size(), "%.2f", static_cast<double>(row.cpu.median()));
    std::snprintf(right.data(), right.size(), "%.2f", static_cast<double>(row.gpu.median()));
    legend_row(row.name, left.data(), row.gpu.median() > 0 ? right.data() : "", row_ink(i));
  }

  divider();
  const auto count_row = [&](const char* label, unsigned long long count) {
    std::snprintf(left.data(), left.size(), "%llu", count);
    value_row(label, left.data());
  };
  count_row("draw calls", stats.draw_calls);
  count_row("instances in view", stats.visible_instances);
  count_row("triangles", stats.triangles);
  ImGui::End();
}

}  // namespace gimbal::sandbox::detail
