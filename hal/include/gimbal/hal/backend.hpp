#pragma once

#include <gimbal/hal/backend_commands.hpp>
#include <gimbal/hal/detail/kernel_source.hpp>
#include <gimbal/hal/error.hpp>
#include <gimbal/hal/info.hpp>

#include <functional>

// The interface that a back end implements. The hal validates, tracks hazards, stages uploads and read-backs, splits
// dispatches and defers destruction, so a back end only translates. It reports failure by throwing gimbal::Error.
namespace gimbal::hal::backend {

/// A module runs with any Gimbal of its own version or a later one, and the same C++ library. So a later version
/// - puts a new field in a struct's `reserved` words, or at the end of a struct that has none. Range, Slice, Image,
///   Patch and the other structs that stand in arrays or inside others with no such words never change;
/// - lets zero in a new field mean what held before, since that is what an older module leaves there;
/// - adds operations and virtual functions last, and uses each only with a new capability, which an older module lacks;
/// - reads a new field of Module only if `Module::version` has it;
/// - gives a changed override a new name.
inline constexpr std::uint32_t interface_version = 2;

/// When the hal submits ticket t, it has seen t - max_in_flight finish, so per-submission state fits a ring.
inline constexpr std::uint64_t max_in_flight = 16;

using detail::Access;
using detail::HostCall;
using detail::HostEntries;
using detail::HostEntry;
using detail::KernelSource;
using detail::Parameter;
using detail::SharedArray;

/// What the hal asks of a device that it opens.
struct Options {
  std::uint32_t index = 0;
  bool render = false;
  bool validate = false;
  bool subgroups = true;
  std::function<void(std::string_view)> log;  ///< Never empty. For warnings and validation messages only.
  /// The window that the device will probably draw to, or null. Its display outlives the device. From version 2.
  const SurfaceDesc* window = nullptr;
};

/// Device memory that another API on the same chip can import.
struct ExternalMemory {
  std::intptr_t handle = -1;  ///< A file descriptor. `import_buffer` owns it, and closes it on failure too.
  std::uint64_t size = 0;     ///< Of the whole allocation. The buffer is at its start.
  bool dedicated = false;
  /// The exporting driver's UUID, which an importer that has one must match; zero if unknown.
  std::array<std::uint8_t, 16> driver{};
};

/// What a back end implements. The hal has checked every argument before it calls.
class Device : public Object {
public:
  /// Filled in when the device opens. The hal sets `backend` and `index`.
  DeviceInfo info;

  /// `size` is a positive multiple of 16. The hal zeroes the contents.
  virtual std::unique_ptr<Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view label) = 0;
  /// The host's address of a mappable buffer that no submitted work uses. It must stay valid, and the host's writes
  /// must reach the device, up to the next submission that names the buffer. May be called again before that.
  virtual std::byte* map(Buffer& buffer) = 0;
  /// Compiles a kernel. Throws ErrorCode::compile_failed with the driver's log.
  virtual std::unique_ptr<Kernel> create_kernel(const KernelSource& source) = 0;

  /// Starts the list after all earlier submissions, whose writes it sees. Tickets count up from 1; if this throws, the
  /// same ticket comes again. `replay` is null, or what `create_replay` made of this list, and may still be running.
  virtual void submit(const CommandList& list, Replay* replay, std::span<const Patch> patches,
                      std::uint64_t ticket) = 0;
  /// The last ticket whose work is done and visible to the host, without waiting.
  virtual std::uint64_t completed() = 0;
  /// Returns once `completed` would give at least this ticket.
  virtual void wait(std::uint64_t ticket) = 0;

  /// A faster form of a list that is submitted repeatedly, or null if there is none.
  virtual std::unique_ptr<Replay> create_replay(const CommandList&) { return nullptr; }
  /// The back end's own version of an operation, run by a Dispatch with no data, or null for the portable kernels.
  virtual std::unique_ptr<Kernel> create_override(std::string_view /*operation*/,
                                                  std::span<const std::byte> /*description*/) {
    return nullptr;
  }

  /// With `Capabilities::timers`. The timer's submission has finished when it is read.
  virtual std::unique_ptr<Timer> create_timer() { return nullptr; }
  /// The device's time from the timer's start to its stop.
  virtual double seconds(Timer&) { return 0; }

  /// With `Capabilities::export_memory` and `import_memory`. The hal orders the two sides by waiting on the host.
  virtual std::unique_ptr<Buffer> export_buffer(std::uint64_t /*size*/, std::string_view /*label*/, ExternalMemory&) {
    return nullptr;
  }
  /// A buffer in memory that another device has exported.
  virtual std::unique_ptr<Buffer> import_buffer(std::uint64_t /*size*/, std::string_view /*label*/,
                                                const ExternalMemory&) {
    return nullptr;
  }

  /// With `Adapter::render`. A texture's `levels` and `layers` are resolved, and any texture may be a target.
  virtual std::unique_ptr<Texture> create_texture(const TextureDesc&) { return nullptr; }
  /// How textures are read.
  virtual std::unique_ptr<Sampler> create_sampler(const SamplerDesc&) { return nullptr; }
  /// Compiles and links two shaders.
  virtual std::unique_ptr<Pipeline> create_pipeline(const PipelineDesc&) { return nullptr; }
  /// What `Present` shows its pictures on.
  virtual std::unique_ptr<Surface> create_surface(const SurfaceDesc&) { return nullptr; }

  /// With `Capabilities::native_handles`, from version 2. The API's object of that type for the buffer or the texture
  /// or, if both are null, for the device. Nothing if there is none. No submitted work is running.
  virtual std::optional<std::uint64_t> native_handle(std::string_view /*type*/, Buffer*, Texture*) { return {}; }
};

/// What a back end's library gives the hal. GIMBAL_BACKEND fills it in.
struct Module {
  std::uint32_t version = interface_version;
  const char* name = nullptr;  ///< Lower case.
  int priority = 0;  ///< Breaks ties between adapters of one kind, highest first. "auto" skips a negative one.
  /// The adapters in index order. Throws ErrorCode::unavailable, with the reason, if there are none.
  std::vector<Adapter> (*list)() = nullptr;
  /// Opens one of those adapters.
  std::unique_ptr<Device> (*open)(const Options&) = nullptr;
};

/// Adds a back end that is linked into the program. `module` must live for good.
void register_module(const Module& module);

/// Returns what `compile` returned for this key in an earlier run, or calls it and stores the result on disk. The key
/// must hold all that the result depends on. A damaged or read-only cache only costs time.
std::vector<std::byte> cached(std::string_view key, const std::function<std::vector<std::byte>()>& compile);

}  // namespace gimbal::hal::backend

#ifdef _WIN32
#define GIMBAL_BACKEND_EXPORT __declspec(dllexport)
#else
#define GIMBAL_BACKEND_EXPORT GIMBAL_DETAIL_VISIBLE
#endif

/// Defines the one entry point of the module file `gimbal_backend_NAME`. A program that has the back end compiled in
/// calls `register_module(*gimbal_backend_NAME())`.
#define GIMBAL_BACKEND(NAME, PRIORITY, LIST, OPEN)                                                                   \
  extern "C" GIMBAL_BACKEND_EXPORT const gimbal::hal::backend::Module* gimbal_backend_##NAME() {                     \
    static const gimbal::hal::backend::Module module{gimbal::hal::backend::interface_version, #NAME, PRIORITY, LIST, \
                                                     OPEN};                                                          \
    return &module;                                                                                                  \
  }
