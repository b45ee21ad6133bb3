#include "export_files.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>

namespace gimbal::particles::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view export_version = "Gimbal export 1";
// VTK's numbers for kinds of cell.
constexpr std::uint8_t vtk_vertex = 1;
constexpr std::uint8_t vtk_vertices = 2;
constexpr std::uint8_t vtk_triangle = 5;

template <class T> void append_bytes(std::string& to, const T* values, std::size_t count) {
  if (count > 0) to.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

/// The arrays that follow a VTK file's XML, each after its length.
class AppendedArrays {
public:
  /// Returns the element that names the array.
  template <class T>
  std::string add(std::string_view type, std::string_view name, std::uint32_t components,
                  const std::vector<T>& values) {
    const std::size_t offset = bytes.size();
    const std::uint64_t length = values.size() * sizeof(T);
    append_bytes(bytes, &length, 1);
    append_bytes(bytes, values.data(), values.size());
    return fmt::format("<DataArray type=\"{}\" Name=\"{}\"{} format=\"appended\" offset=\"{}\"/>\n", type, name,
                       components > 1 ? fmt::format(" NumberOfComponents=\"{}\"", components) : "", offset);
  }
  std::string add(const ExportColumn& column) {
    return add(column.whole ? "UInt32" : "Float32", column.name, column.components, column.words);
  }

  std::string bytes;
};

/// A point is a cell of its own, or ParaView would not show it. With none there is one empty cell, which meshio needs.
std::string vtu_cells(AppendedArrays& arrays, const ExportFrame& frame, std::size_t cells) {
  std::vector<std::uint32_t> corners = frame.triangles;
  if (!frame.is_mesh) {
    corners.resize(cells);
    std::iota(corners.begin(), corners.end(), 0);
  }
  std::vector<std::uint32_t> ends(cells);
  for (std::uint32_t i = 0; i < cells; ++i) ends[i] = (i + 1) * (frame.is_mesh ? 3 : 1);

  std::vector types(cells, frame.is_mesh ? vtk_triangle : vtk_vertex);
  if (cells == 0) {
    ends = {0};
    types = {vtk_vertices};
  }

  std::string text = arrays.add("Int32", "connectivity", 1, corners);
  text += arrays.add("Int32", "offsets", 1, ends);
  return text + arrays.add("UInt8", "types", 1, types);
}

std::string ply_property(const ExportColumn& column, std::size_t index, std::uint32_t component) {
  const char axis = "xyz"[component];
  const std::string name = column.components == 1    ? column.name
                           : index == 0              ? std::string(1, axis)
                           : column.name == "normal" ? fmt::format("n{}", axis)
                                                     : fmt::format("{}_{}", column.name, axis);
  return fmt::format("property {} {}\n", column.whole ? "uint" : "float", name);
}

}  // namespace

std::string vtu_file(const ExportFrame& frame) {
  const std::size_t cells = frame.is_mesh ? frame.triangles.size() / 3 : frame.points();
  AppendedArrays arrays;
  std::string text = fmt::format(
      "<?xml version=\"1.0\"?>\n<!-- {} -->\n"
      "<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n"
      "<UnstructuredGrid>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{}\">\n",
      export_version, frame.points(), std::max<std::size_t>(cells, 1));

  text += "<Points>\n" + arrays.add(frame.columns[0]) + "</Points>\n";
  text += "<Cells>\n" + vtu_cells(arrays, frame, cells) + "</Cells>\n<PointData>\n";
  for (std::size_t i = 1; i < frame.columns.size(); ++i) text += arrays.add(frame.columns[i]);
  text += "</PointData>\n</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_";
  return text + arrays.bytes + "\n</AppendedData>\n</VTKFile>\n";
}

std::string ply_file(const ExportFrame& frame) {
  std::string text =
      fmt::format("ply\nformat binary_little_endian 1.0\ncomment {}\ncomment time {:.9g}\nelement vertex {}\n",
                  export_version, frame.seconds, frame.points());
  for (std::size_t i = 0; i < frame.columns.size(); ++i)
    for (std::uint32_t k = 0; k < frame.columns[i].components; ++k) text += ply_property(frame.columns[i], i, k);
  if (frame.is_mesh)
    text += fmt::format("element face {}\nproperty list uchar int vertex_indices\n", frame.triangles.size() / 3);
  text += "end_header\n";

  for (std::size_t point = 0; point < frame.points(); ++point)
    for (const ExportColumn& column : frame.columns)
      append_bytes(text, &column.words[point * column.components], column.components);
  for (std::size_t i = 0; i < frame.triangles.size(); i += 3) {
    text.push_back(3);
    append_bytes(text, &frame.triangles[i], 3);
  }
  return text;
}

std::string pvd_file(const std::string& name, std::span<const double> times) {
  std::string text =
      fmt::format("<?xml version=\"1.0\"?>\n<!-- {} -->\n<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n",
                  export_version);
  for (std::size_t i = 0; i < times.size(); ++i)
    text += fmt::format("<DataSet timestep=\"{:.9g}\" file=\"{}.vtu\"/>\n", times[i], frame_name(name, i));
  return text + "</Collection>\n</VTKFile>\n";
}

std::string frame_name(const std::string& name, std::size_t index) { return fmt::format("{}_{:05}", name, index); }

}  // namespace gimbal::particles::detail
