#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

namespace gimbal::rl::detail {

/// A measure at each count of steps.
struct Curve {
  std::string name;  ///< Needed only where a chart has several.
  std::vector<std::array<double, 2>> points;
};

struct Chart {
  std::string title;
  std::vector<Curve> curves;
};

/// A picture of the charts: the first across the top, and the others in rows of three.
std::string curves_as_svg(const std::string& title, std::span<const Chart> charts);

}  // namespace gimbal::rl::detail
