#include "plot.hpp"

#include <fmt/format.h>
#include <gimbal/support/files.hpp>

#include <algorithm>

namespace gimbal::bench {

void save_plot(const std::string& path, std::span<const Graph> graphs, const std::string& axis) {
  const auto count = static_cast<float>(graphs.size());
  const float pitch = std::max(120.0F, 280 / count);
  const float end = graphs.front().line.back().x;
  const auto x = [end](float time) { return 45 + time / end * 520; };
  const auto text = [](float left, float base, const auto& words) {
    return fmt::format("<text x='{:.0f}' y='{:.0f}'>{}</text>\n", left, base, words);
  };
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='585' height='{0}' font-family='sans-serif' font-size='12'>\n"
      "<rect width='585' height='{0}' fill='white'/>\n",
      pitch * count + 40);

  for (float base = 0; const Graph& graph : graphs) {
    base += pitch;
    const auto y = [&](float value) { return base - value / graph.top * (pitch - 25); };
    svg += fmt::format("<path d='M45 {}V{}H565' fill='none' stroke='black'/>\n", y(graph.top), base);
    svg += text(20, y(graph.top) + 9, graph.top) + text(32, base, 0) + text(55, y(graph.top), graph.title);
    svg += "<polyline fill='none' stroke='#1670c8' stroke-width='1.5' points='";
    for (const auto [time, value] : graph.line) svg += fmt::format("{:.1f},{:.1f} ", x(time), y(value));
    svg += "'/>\n";
    for (const auto [time, value] : graph.dots)
      svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.5'/>\n", x(time), y(value));
  }

  for (int tick = 0; static_cast<float>(tick) <= end + 0.02F; ++tick)
    svg += text(x(static_cast<float>(tick)) - 3, pitch * count + 16, tick);
  svg += text(45, pitch * count + 34, axis) + "</svg>\n";
  gimbal::detail::write_file(path, std::as_bytes(std::span(svg)));
}

}  // namespace gimbal::bench
