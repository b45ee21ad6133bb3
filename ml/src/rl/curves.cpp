#include "curves.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace gimbal::rl::detail {
namespace {

/// In pixels.
struct Panel {
  double left, top, width, height;
};

/// A stretch of one axis, from one round number to another.
struct Ruler {
  Ruler(double least, double most) {
    const double span = std::max({most - least, 1e-3 * std::abs(most), 1e-9});
    const double decade = std::pow(10, std::floor(std::log10(span / 4)));
    step = decade * (span > 20 * decade ? 10 : span > 8 * decade ? 5 : 2);
    first = std::floor(least / step);
    marks = std::max(static_cast<int>(std::ceil(most / step) - first), 1);
  }
  double at(int mark) const { return (first + mark) * step; }
  double share(double value) const { return (value / step - first) / marks; }

  double step;
  double first;
  int marks;
};

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (letter == '<' || letter == '>' || letter == '&')
      safe += fmt::format("&#{};", static_cast<int>(letter));
    else
      safe += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return safe;
}

std::string short_number(double value) {
  if (std::abs(value) >= 1e6 && std::abs(value) < 1e12) return fmt::format("{:g}M", value / 1e6);
  return std::abs(value) >= 1e4 && std::abs(value) < 1e6 ? fmt::format("{:g}k", value / 1e3)
                                                         : fmt::format("{:g}", value);
}

std::string label(double x, double y, std::string_view attributes, std::string_view text) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, escaped(text));
}

Ruler ruler_for(const Chart& chart, std::size_t axis) {
  double least = axis == 0 ? 0 : INFINITY;
  double most = -INFINITY;
  for (const Curve& curve : chart.curves) {
    for (const auto& point : curve.points) {
      least = std::min(least, std::max(point[axis], -1e300));
      most = std::max(most, std::min(point[axis], 1e300));
    }
  }
  return least <= most ? Ruler(least, most) : Ruler(0, 1);
}

std::string draw_chart(const Chart& chart, const Panel& panel) {
  const Ruler across = ruler_for(chart, 0);
  const Ruler up = ruler_for(chart, 1);
  const auto x = [&](double steps) { return panel.left + across.share(steps) * panel.width; };
  const auto y = [&](double value) { return panel.top + (1 - up.share(value)) * panel.height; };

  std::string svg = label(panel.left, panel.top - 12, "font-weight='bold' font-size='13'", chart.title);
  for (int mark = 0; mark <= up.marks; ++mark) {
    svg += fmt::format("<path d='M{} {:.1f}h{}' stroke='#dde1e6'/>\n", panel.left, y(up.at(mark)), panel.width);
    svg += label(panel.left - 6, y(up.at(mark)) + 4, "text-anchor='end'", short_number(up.at(mark)));
  }
  for (int mark = 0; mark <= across.marks; ++mark)
    svg +=
        label(x(across.at(mark)), panel.top + panel.height + 16, "text-anchor='middle'", short_number(across.at(mark)));

  double legend = panel.left + 70;
  for (const Curve& curve : chart.curves) {
    const char* color = &curve == &chart.curves.back() ? "#1f6feb" : "#e8890c";
    svg += fmt::format("<polyline fill='none' stroke='{}' stroke-width='2' stroke-linecap='round' points='", color);
    for (const auto& [steps, value] : curve.points) svg += fmt::format("{:.1f},{:.1f} ", x(steps), y(value));
    // A line of one point would not show.
    if (curve.points.size() == 1) svg += fmt::format("{:.1f},{:.1f}", x(curve.points[0][0]) - 2, y(curve.points[0][1]));
    svg += "'/>\n" +
           label(std::exchange(legend, legend + 64), panel.top - 12, fmt::format("fill='{}'", color), curve.name);
  }
  return svg;
}

}  // namespace

std::string curves_as_svg(const std::string& title, std::span<const Chart> charts) {
  std::string body = label(64, 30, "font-size='17'", title);
  double bottom = 0;
  for (std::size_t i = 0; i < charts.size(); ++i) {
    const std::size_t row = (i + 2) / 3;
    const Panel panel =
        i == 0 ? Panel{64, 70, 870, 230}
               : Panel{64 + 315 * static_cast<double>((i - 1) % 3), 190 + 180 * static_cast<double>(row), 240, 115};
    body += draw_chart(charts[i], panel);
    bottom = panel.top + panel.height + 35;
  }

  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 965 {0}' width='965' height='{0}' font-family='sans-serif' "
      "font-size='11' fill='#30363d'>\n<rect width='965' height='{0}' fill='white'/>\n{1}</svg>\n",
      bottom, body);
}

}  // namespace gimbal::rl::detail
