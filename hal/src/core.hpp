#pragma once

#include <gimbal/hal/device.hpp>

#include "device_tracer.hpp"

namespace gimbal::hal::detail {

/// An open device: its back end, its resources and its one queue.
class Core {
public:
  Core(std::unique_ptr<backend::Device> backend, bool overrides, bool validate);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  backend::Device& backend() const { return *backend_; }
  const DeviceInfo& info() const { return backend_->info; }
  /// Such as "vulkan (llvmpipe)".
  std::string name() const;
  Resources& resources() { return resources_; }
  bool validates() const { return validates_; }

  // The queue.
  /// Submits the waiting transfers and then `list`.
  std::uint64_t submit(const backend::CommandList& list, backend::Replay* replay = nullptr,
                       std::span<const backend::Patch> patches = {});
  bool finished(std::uint64_t ticket);
  void wait(std::uint64_t ticket);
  void wait_for_all();
  std::uint64_t submitted() const { return submitted_; }
  /// Waits until another device that shares the slot's memory is out of the way.
  static void wait_for_peer(const Slot& slot, bool write);
  /// Deletes the object once `ticket` has finished.
  void retire(std::unique_ptr<backend::Object> object, std::uint64_t ticket);
  void destroy(Slot& slot);

  // Memory.
  /// Calls `create`, and again after freeing what is retired if memory was short. `what` opens any error's message.
  std::unique_ptr<backend::Object> allocate(const std::function<std::unique_ptr<backend::Object>()>& create,
                                            const std::function<std::string()>& what);
  void check_buffer_size(std::uint64_t size, std::string_view label) const;
  /// Zeroes a buffer from a multiple of four bytes to its padded end.
  void zero(Slot& buffer, std::uint64_t from);
  /// Stands in for an empty view, which no API can bind.
  Extent spare();

  // Transfers. They gather in a list of their own, which goes ahead of the next submission.
  void write(Extent to, const std::byte* data);
  /// Hands the bytes to `take(offset, bytes)`, in pieces that are valid during that call.
  template <class Take> void read(Extent from, Take take) {
    const Trace::Span span("read");
    for (std::uint64_t done = 0; done < from.size;) {
      const std::span<const std::byte> piece = fetch(from.part(done, from.size - done));
      take(done, piece);
      done += piece.size();
    }
  }
  std::byte* map(Extent extent);
  void write_pixels(const Plane& plane, const std::byte* pixels);
  void read_pixels(const Plane& plane, std::byte* pixels);

  // Kernels live as long as the device.
  backend::Kernel& kernel(const KernelSource& source);
  /// Null if the back end has none. The slot stands for the override's scratch memory.
  Slot* find_override(std::string_view operation, std::span<const std::byte> description);

private:
  struct Retired {
    std::unique_ptr<backend::Object> object;
    std::uint64_t ticket;
  };
  struct Staged {
    Extent extent;
    std::byte* bytes;  ///< Valid up to the next submission.
  };

  std::uint64_t enqueue(const backend::CommandList& list, backend::Replay* replay,
                        std::span<const backend::Patch> patches);
  void wait_on_backend(std::uint64_t ticket);
  void flush_transfers();
  void collect();
  Slot& internal_buffer(std::uint64_t size, bool mapped, std::string_view label);
  /// Notes that the waiting transfers use the slot.
  void claim(Slot& slot, bool write);
  /// Staging memory for `size` bytes, at most one chunk.
  Staged stage(std::uint64_t size);
  /// As much of the start of `from` as can be shown to the host at once.
  std::span<const std::byte> fetch(Extent from);
  void add_copy(Extent from, Extent to);
  Staged add_rows(const Plane& plane, std::uint32_t first_row, bool to_image);

  // Declared first, so that it outlives every object.
  std::unique_ptr<backend::Device> backend_;
  Resources resources_;
  std::vector<Retired> retired_;
  std::unordered_map<std::uint64_t, std::unique_ptr<backend::Kernel>> kernels_;
  std::unordered_map<std::string, Slot> overrides_;
  bool use_overrides_;
  bool validates_;
  KernelNames kernel_names_;
  std::optional<DeviceTracer> tracer_;  // From the first submission that is traced.

  std::uint64_t submitted_ = 0;
  std::uint64_t completed_ = 0;

  ListBuilder transfers_;
  std::vector<Slot*> chunks_;
  std::size_t chunk_ = 0;
  std::uint64_t chunk_used_ = 0;  // 0 when no chunk is being filled.
  Slot* spare_ = nullptr;
};

/// Throws unless it has the handles that its window system needs.
void check_surface(const SurfaceDesc& desc);

/// As memcpy. One core moves less than a bus does, so a large copy is shared among a few.
void copy_on_host(std::byte* to, const std::byte* from, std::size_t size);

}  // namespace gimbal::hal::detail
