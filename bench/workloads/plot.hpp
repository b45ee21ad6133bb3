#pragma once

#include <gimbal/hal/math.hpp>

#include <span>
#include <string>
#include <vector>

namespace gimbal::bench {

/// One graph: a computed line, and dots for what was measured.
struct Graph {
  std::string title;
  float top = 1;  ///< The axis of values runs from 0 to this.
  std::vector<Vec2> line;
  std::vector<Vec2> dots;
};

/// Writes an SVG file of graphs, one above the other, which share an axis from 0 to the end of the first line.
void save_plot(const std::string& path, std::span<const Graph> graphs, const std::string& axis);

}  // namespace gimbal::bench
