#pragma once

#include <gimbal/hal/graphics.hpp>
#include <gimbal/hal/kernel.hpp>

namespace gimbal::hal {

class Device;

namespace detail {

class Recording;
struct Internals;

struct OverrideView {
  ByteView view;  ///< May be null.
  Access access = Access::read;
};

}  // namespace detail

/// A recording that can be submitted any number of times. Commands act as if run in order, and the hal places the
/// barriers. A call that throws records nothing.
class Commands {
public:
  /// Takes over the other's commands.
  Commands(Commands&&) noexcept;
  Commands& operator=(Commands&&) noexcept;
  ~Commands();

  /// Runs `count` items, or `count` groups of a kernel that states its lanes.
  template <class... Parameters>
  void dispatch(const Kernel<Parameters...>& kernel, std::uint64_t count,
                const std::type_identity_t<Argument<Parameters>>&... arguments) {
    const std::array<detail::RawArgument, sizeof...(Parameters)> raw{arguments.raw()...};
    dispatch_raw(kernel.source, count, raw);
  }
  /// Runs `size.x * size.y * size.z` items or groups, with x running fastest.
  template <class... Parameters>
  void dispatch(const Kernel3<Parameters...>& kernel, Size3 size,
                const std::type_identity_t<Argument<Parameters>>&... arguments) {
    const uint4 axes{size.x, size.y, size.z, 0};
    const std::array<detail::RawArgument, sizeof...(Parameters) + 1> raw{arguments.raw()...,
                                                                         detail::RawArgument{{}, &axes, {}}};
    dispatch_raw(kernel.source, count_of(size), raw);
  }
  /// Runs as many items or groups as `count[0]` says when the command's turn comes, but no more than `most`. The views
  /// are checked against `most`, and the count takes one of the device's views and 16 bytes of its arguments. Each idle
  /// group costs a little, so keep `most` within reason.
  template <class... Parameters>
  void dispatch_indirect(const Kernel<Parameters...>& kernel, View<std::uint32_t> count, std::uint64_t most,
                         const std::type_identity_t<Argument<Parameters>>&... arguments) {
    std::array<detail::RawArgument, sizeof...(Parameters) + 2> raw{arguments.raw()...};
    dispatch_counted(kernel.source, count, most, raw);
  }
  /// The views must be of one size and must not overlap.
  void copy(ByteView from, ByteView to);
  /// Repeats four bytes through the view.
  void fill(ByteView view, std::uint32_t pattern = 0);

  /// Between these two, only draws can be recorded.
  void begin_pass(const PassDesc& pass);
  /// Ends the pass that was begun last.
  void end_pass();
  /// Throws if the draw does not fit its pipeline, its buffers or the pass.
  void draw(const Draw& draw);
  /// Fills every level of every layer from level 0.
  void generate_mipmaps(Texture texture);

  /// Each waits for the commands before it. A timer is started once in a recording.
  void start(Timer timer);
  /// Ends what `start` began. `Device::seconds` reads the time between them.
  void stop(Timer timer);

  /// A buffer for intermediate results, zero at first, that lives as long as what is recorded.
  template <class T> Buffer<T> scratch(std::uint64_t count, std::string_view label = "scratch") {
    return {scratch_bytes(detail::byte_size(count, sizeof(T)), label)};
  }
  /// Forgets the commands but keeps their memory, so that recording the next frame allocates nothing.
  void clear();
  /// The device that this records for.
  Device device() const;

private:
  friend class Device;
  friend struct detail::Internals;
  explicit Commands(std::unique_ptr<detail::Recording> recording);
  detail::Recording& recording() const;
  void dispatch_raw(const detail::KernelSource* source, std::uint64_t count,
                    std::span<const detail::RawArgument> arguments);
  /// `arguments` ends in two spare places.
  void dispatch_counted(const detail::KernelSource* source, View<std::uint32_t> count, std::uint64_t most,
                        std::span<detail::RawArgument> arguments);
  static std::uint64_t count_of(Size3 size);
  std::uint64_t scratch_bytes(std::uint64_t size, std::string_view label);

  std::unique_ptr<detail::Recording> recording_;
};

namespace detail {

/// The untyped calls that Gimbal's own libraries build on.
struct Internals {
  /// Dispatches a kernel that was described at run time.
  static void dispatch(Commands& commands, const KernelSource& source, std::uint64_t count,
                       std::span<const RawArgument> arguments) {
    commands.dispatch_raw(&source, count, arguments);
  }
  /// Records the back end's own version of an operation. Returns false, recording nothing, if it has none for this
  /// description or overrides are off.
  static bool try_override(Commands& commands, std::string_view operation, std::span<const std::byte> description,
                           std::span<const OverrideView> views);
  /// Whether `try_override` would succeed.
  static bool has_override(const Commands& commands, std::string_view operation,
                           std::span<const std::byte> description);
};

}  // namespace detail
}  // namespace gimbal::hal
