#pragma once

#include <gimbal/hal/vectors.hpp>

#include <span>
#include <string>
#include <vector>

// The bytes of exported files. Both formats are little-endian binary, and say "Gimbal export 1" in a comment.
namespace gimbal::particles::detail {

/// One value for each point, as the words of floats or unsigned integers.
struct ExportColumn {
  std::string name;
  bool whole = false;
  std::uint32_t components = 1;
  std::vector<std::uint32_t> words;
};

/// The first column is the positions.
struct ExportFrame {
  std::vector<ExportColumn> columns;
  std::vector<std::uint32_t> triangles;
  bool is_mesh = false;
  double seconds = 0;

  std::size_t points() const { return columns[0].words.size() / 3; }
};

/// VTK's XML format for an unstructured grid.
std::string vtu_file(const ExportFrame& frame);
std::string ply_file(const ExportFrame& frame);
/// ParaView's list of a series' files.
std::string pvd_file(const std::string& name, std::span<const double> times);
/// With no extension.
std::string frame_name(const std::string& name, std::size_t index);

}  // namespace gimbal::particles::detail
