#pragma once

#include <gimbal/particles/deformables.hpp>
#include <gimbal/particles/surface.hpp>

#include <string>
#include <variant>

namespace gimbal::particles {

/// Values on the device, with one for each point. Of a float4, x, y and z are written.
struct ExportField {
  std::string name;  ///< Letters, digits, - and _.
  std::variant<hal::View<float>, hal::View<std::uint32_t>, hal::View<float4>> values;
};

/// Writes series of files that ParaView, Blender and meshio open. Each call adds the next of the series with that name:
/// NAME_00000.vtu and NAME_00000.ply, and a line in NAME.pvd, which gives ParaView the times.
///
/// A call only records copies on the device, and another thread writes the files. It waits only when eight earlier ones
/// are not yet written. A file that cannot be written is an Error from a later call, or from `finish`.
class Exporter {
public:
  /// Makes the folder if it is not there. Files of the same names are replaced.
  Exporter(const hal::Device& device, const std::string& folder);
  Exporter(Exporter&&) noexcept;
  Exporter& operator=(Exporter&&) noexcept;
  /// Finishes, and tells a failure to standard error.
  ~Exporter();

  /// The particles, with `velocity`, `pressure`, `density` as a share of that at rest, `id` and `liquid`.
  void write(const std::string& name, double seconds, const Fluid& fluid);
  /// The mesh that was built last, with `normal`.
  void write(const std::string& name, double seconds, const SurfaceMesher& surface);
  /// The surfaces of all its bodies, with `normal` and `velocity`.
  void write(const std::string& name, double seconds, Deformables& deformables);
  /// Your own points, of which empty slots are left out, or with `triangles` your own mesh.
  void write(const std::string& name, double seconds, hal::View<float4> positions, std::span<const ExportField> fields,
             std::span<const std::uint32_t> triangles = {});

  /// Waits until every file is written.
  void finish();

private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace gimbal::particles
