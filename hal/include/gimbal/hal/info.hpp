#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace gimbal::hal {

/// "auto" prefers them in this order, but later versions may add kinds, so do not compare them. `software` is a
/// graphics or compute API emulated on the processor.
enum class DeviceKind : std::uint8_t { discrete_gpu, integrated_gpu, cpu, software };

/// A device that could be opened or, with a `reason`, a back end that has none.
struct Adapter {
  std::string backend;
  std::uint32_t index = 0;
  std::string name;
  DeviceKind kind = DeviceKind::software;
  bool render = false;
  bool compute = false;
  std::string reason;
  bool automatic = false;  ///< "auto" may choose it. Not so for debugging aids and second routes to one driver.
  std::array<std::uint64_t, 4> reserved{};  ///< Room for later fields, so that built back ends stay valid.

  /// Whether it is a real GPU, and neither a processor nor an emulation.
  bool is_gpu() const { return kind == DeviceKind::discrete_gpu || kind == DeviceKind::integrated_gpu; }
};

/// Every adapter of every installed back end, best first.
std::vector<Adapter> list_adapters();

/// The defaults are the floor that every device meets.
struct Limits {
  std::uint32_t lanes = 256;
  std::uint32_t views = 8;
  std::uint32_t shared_bytes = 16384;
  std::uint32_t argument_bytes = 128;
  std::uint32_t groups = 65535;  ///< In one native dispatch. The hal splits larger ones.
  std::uint64_t buffer_bytes = 1U << 27;
  std::uint64_t view_bytes = 1U << 27;  ///< A view that does not start on `view_alignment` holds slightly less.
  std::uint32_t view_alignment = 1;     ///< Binds only native kernels; others take any offset.
  std::uint64_t loop_iterations = ~std::uint64_t{0};  ///< Summed over all loops of one lane. Past it, loops end early.
  std::uint32_t texture_size = 0;                     ///< 0 on a device that does not render.
  std::uint32_t texture_layers = 0;
  std::array<std::uint64_t, 16> reserved{};
};

/// What a device offers beyond the floor. Ask these, and never for a back end's name.
struct Capabilities {
  bool doubles = false;
  bool int64 = false;
  bool timers = false;
  bool export_memory = false;
  bool import_memory = false;
  std::uint32_t subgroup_lanes = 0;        ///< 0 where the collectives use no subgroups.
  alignas(8) bool native_handles = false;  ///< `Device::native_handle` has something to give.
  bool few_registers = false;      ///< A lane has 128 at most, and a kernel that keeps more alive spills to memory.
  bool only_small_points = false;  ///< A point covers one pixel, whatever `gl_PointSize` says.
  std::array<std::uint64_t, 7> reserved{};
};

/// An open device.
struct DeviceInfo : Adapter {
  Limits limits;
  Capabilities capabilities;
  std::string native_language;          ///< What a NativeKernel must be written in; empty if it takes none.
  std::uint32_t compute_units = 0;      ///< Cores or multiprocessors; 0 if the platform does not tell.
  std::uint64_t memory_bytes = 0;       ///< 0 if the platform does not tell.
  std::array<std::uint8_t, 16> uuid{};  ///< Equal for one chip across APIs; zero if unknown.
  std::array<std::uint64_t, 16> reserved{};
};

}  // namespace gimbal::hal
