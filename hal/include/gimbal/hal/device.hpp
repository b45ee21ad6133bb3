#pragma once

#include <gimbal/hal/commands.hpp>
#include <gimbal/hal/error.hpp>
#include <gimbal/hal/info.hpp>

#include <functional>
#include <utility>

namespace gimbal::hal {

namespace detail {
class Core;
class Sharer;
template <class V> using ElementOf = typename V::Element;
}  // namespace detail

/// Which device to open, and for what.
struct DeviceDesc {
  /// "auto", a name in any letter case, or "name:index". Empty reads GIMBAL_RENDER or GIMBAL_COMPUTE, else is "auto".
  std::string_view backend;
  bool render = false;                        ///< The device must draw as well as compute.
  bool validate = false;                      ///< Turns on the API's own validation, which reports to `log`.
  bool overrides = true;                      ///< False keeps to the portable kernels.
  bool subgroups = true;                      ///< False runs the collectives through shared memory.
  std::uint64_t buffer_limit = rest;          ///< Lowers the buffer and view limits, to test for a smaller device.
  std::function<void(std::string_view)> log;  ///< Takes the driver's warnings. Unset, they go to standard error.
  /// The window that it will draw to, if that is open already. A device that cannot show it is passed over, and one may
  /// reach it faster for knowing. The window's display must then stay open until the device closes.
  std::optional<SurfaceDesc> window;
};

/// A buffer's size and first contents.
template <class T> struct BufferDesc {
  std::uint64_t count = 0;  ///< 0 takes the size of `data`.
  std::span<const T> data;  ///< The first elements. The others start as zero.
  bool mapped = false;      ///< In host memory that the device can reach, for `Device::map`.
  std::string_view label;
};

template <class H> class Owned;

/// A reference to an open device, which closes with its last copy. Use a device, its recordings and its resources on
/// the thread that opened it; different devices may be on different threads.
class Device {
public:
  Device() = default;
  /// Throws ErrorCode::unknown_backend or unavailable, with the reason. A named back end is never swapped for another.
  static Device open(const DeviceDesc& desc = {});
  explicit operator bool() const { return core_ != nullptr; }
  bool operator==(const Device&) const = default;

  /// Its name, limits and capabilities.
  const DeviceInfo& info() const;
  /// Bytes in the buffers and textures that exist now.
  std::uint64_t allocated_bytes() const;

  /// Throws ErrorCode::out_of_memory if the device has no room.
  template <class T> Buffer<T> create_buffer(const BufferDesc<T>& desc) const {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::uint64_t count = desc.count != 0 ? desc.count : desc.data.size();
    return {create_bytes(detail::byte_size(count, sizeof(T)), std::as_bytes(desc.data), desc.mapped, desc.label)};
  }
  /// Its pixels are undefined until written or cleared.
  Texture create_texture(const TextureDesc& desc) const;
  /// Whether such a texture can be made: for example, in that format with four samples. Memory may still be short.
  bool supports(const TextureDesc& desc) const;
  /// Needs a device that was opened to render, as do the next two.
  Sampler create_sampler(const SamplerDesc& desc = {}) const;
  /// Compiles the shaders, so make pipelines once and not each frame.
  Pipeline create_pipeline(const PipelineDesc& desc) const;
  /// The window must outlive the surface.
  Surface create_surface(const SurfaceDesc& desc) const;
  /// For `Commands::start` and `stop`.
  Timer create_timer(std::string_view label = {}) const;
  /// Safe while submitted work still uses it. A null handle is ignored.
  template <class H> void destroy(H handle) const { destroy_bits(handle.bits); }
  /// Wraps a handle so that it is destroyed on scope exit.
  template <class H> Owned<H> own(H handle) const { return {*this, handle}; }

  /// The elements in a buffer or view.
  template <class V> std::uint64_t count(const V& view) const { return size_of(view) / sizeof(detail::ElementOf<V>); }
  /// With `levels` and `layers` as they came out.
  TextureDesc describe(Texture texture) const;

  /// Copies `data` to the start of a buffer or view, after all earlier submissions but without waiting for them.
  template <class V> void write(const V& view, std::span<const detail::ElementOf<V>> data) const {
    write_bytes(view, std::as_bytes(data));
  }
  /// Fills `data` from the start of a buffer or view, waiting for the work that writes it.
  template <class V> void read(const V& view, std::span<detail::ElementOf<V>> data) const {
    read_bytes(view, std::as_writable_bytes(data));
  }
  template <class V> std::vector<detail::ElementOf<V>> read(const V& view) const {
    std::vector<detail::ElementOf<V>> data(count(view));
    read(view, data);
    return data;
  }
  /// Waits for the work that uses a mapped buffer. Any thread may use the memory until the next call that names it.
  template <class V> std::span<detail::ElementOf<V>> map(const V& view) const {
    return {reinterpret_cast<detail::ElementOf<V>*>(map_bytes(view)), static_cast<std::size_t>(count(view))};
  }
  /// Pixels are tightly packed, top row first.
  void write_pixels(Image image, std::span<const std::byte> pixels) const;
  /// Waits for the work that draws it. The layout is that of `write_pixels`.
  std::vector<std::byte> read_pixels(Image image) const;

  /// An empty recording, which can be submitted any number of times.
  Commands record() const;
  /// Waits only when the queue is full. The second submit of a recording builds its replay; later ones allocate
  /// nothing.
  Ticket submit(Commands& commands) const;
  /// Whether that submission is done, without waiting.
  bool finished(Ticket ticket) const;
  /// Blocks until that submission is done.
  void wait(Ticket ticket) const;
  /// Waits for everything submitted or written.
  void wait() const;
  /// Device time from start to stop in the timer's last submission, which this waits for.
  double seconds(Timer timer) const;

  /// Shows the bytes of an rgba8 or rgba8_srgb texture as sRGB, filling the window. Returns false if the window cannot
  /// take a frame now, as when it is minimised or lost.
  bool present(Surface surface, Texture texture) const;

  /// One of the API's own objects behind this device, by the name of its type, for code that still calls that API.
  /// The manual lists them. Each call waits for all work so far. Throws ErrorCode::unsupported for any other name.
  std::uint64_t native_handle(std::string_view type) const;
  /// The same for the whole buffer that a view is of, and for a texture.
  std::uint64_t native_handle(ByteView buffer, std::string_view type) const;
  std::uint64_t native_handle(Texture texture, std::string_view type) const;

private:
  friend class Commands;
  friend class detail::Sharer;
  template <class> friend class Owned;
  explicit Device(std::shared_ptr<detail::Core> core) : core_(std::move(core)) {}
  detail::Core& core() const;
  std::uint64_t create_bytes(std::uint64_t size, std::span<const std::byte> data, bool mapped,
                             std::string_view label) const;
  void destroy_bits(std::uint64_t bits) const;
  void release(std::uint64_t bits) const noexcept;
  std::uint64_t size_of(ByteView view) const;
  void write_bytes(ByteView view, std::span<const std::byte> data) const;
  void read_bytes(ByteView view, std::span<std::byte> data) const;
  std::byte* map_bytes(ByteView view) const;

  std::shared_ptr<detail::Core> core_;
};

/// A handle that is destroyed on scope exit. It stands wherever the handle can, and keeps its device open.
template <class H> class Owned : public H {
public:
  Owned() = default;
  Owned(Owned&& other) noexcept : H{std::exchange(other.bits, 0)}, device_(std::move(other.device_)) {}
  Owned& operator=(Owned other) noexcept {
    std::swap(this->bits, other.bits);
    std::swap(device_, other.device_);
    return *this;
  }
  ~Owned() { device_.release(this->bits); }

  /// The plain handle, which this still owns.
  H get() const { return *this; }

private:
  friend class Device;
  Owned(Device device, H handle) : H(handle), device_(std::move(device)) {}

  Device device_;
};

}  // namespace gimbal::hal
