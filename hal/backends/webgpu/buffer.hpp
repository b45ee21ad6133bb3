#pragma once

#include "gpu.hpp"

namespace gimbal::hal::backend::webgpu {

/// Memory on the device.
///
/// WebGPU maps a buffer only if no kernel can use it, and in one direction. So a mapped buffer is the host's own memory
/// beside an ordinary buffer: its pages go up before a command first uses them, and those that were written come back
/// when it is next mapped.
class Buffer final : public backend::Buffer {
public:
  Buffer(Gpu& gpu, std::uint64_t bytes, bool mapped, std::string_view label);
  ~Buffer() override;

  /// The host's bytes, made current. The host may then change any of them.
  std::byte* map();
  /// The host's bytes of the range, or null if the device has newer ones or the buffer is not mapped.
  const std::byte* host_bytes(const Range& range);
  /// For a mapped buffer, before a command reads the range, writes some of it, or `replaces` it all.
  void send(const Range& range, bool replaces);
  /// For a mapped buffer, after a command wrote the range.
  void note_written(const Range& range);
  /// Records the copy of what was written to where the host can reach it.
  void record_return(WGPUCommandEncoder commands);

  const std::uint64_t id;
  const std::uint64_t size;
  const Unique<WGPUBuffer> handle;

private:
  /// Which side has a page's newest bytes.
  enum class Page : std::uint8_t {
    host,
    both,
    device,
    returning  ///< The device, and `readable_` once the submitted work is done.
  };
  std::span<Page> pages_of(const Range& range);
  /// Gives each run of pages in the state `from` the state `to`, after calling `visit(offset, size)` for it.
  template <class Visit> void change_runs(std::span<Page> pages, Page from, Page to, Visit visit);

  Gpu& gpu_;
  std::vector<std::byte> host_;
  std::vector<Page> pages_;
  Unique<WGPUBuffer> readable_;
};

inline Buffer& buffer_of(const Range& range) { return static_cast<Buffer&>(*range.buffer); }

}  // namespace gimbal::hal::backend::webgpu
