#pragma once

#include "bind_groups.hpp"
#include "painter.hpp"

namespace gimbal::hal::backend::webgpu {

/// Turns the hal's commands into WebGPU's, and submits them. WebGPU places its own barriers.
class Encoder {
public:
  explicit Encoder(Gpu& gpu) : gpu_(gpu), groups_(gpu), painter_(gpu) {}
  void run(const CommandList& list);

private:
  /// The `Move` of programs/mover.wgsl, less what `move_bytes` works out.
  struct Move {
    std::uint32_t origin = 0;
    std::uint32_t row = 0;
    std::uint32_t pitch = 0;
    std::uint32_t pattern = 0;
  };

  // encoder.cpp
  /// The encoder, with no pass open.
  WGPUCommandEncoder commands();
  void flush();
  /// A buffer of the encoder's own, whose contents are undefined. Each number has one.
  Range scratch(std::size_t number, std::uint64_t size);
  /// Each precedes a command's use of a range, for the sake of mapped buffers.
  static void will_read(const Range& range);
  void will_write(const Range& range, bool replaces);
  void encode(const Dispatch& dispatch);
  void launch(Kernel& kernel, std::span<const Range> views, const wgsl::Variant& variant, std::uint32_t data,
              std::uint32_t groups);
  void encode(const Timestamp& timestamp);

  // encoder_transfers.cpp
  void encode(const Copy& copy);
  void encode(const Fill& fill);
  void encode(const CopyRows& copy);
  void encode(const GenerateMipmaps& mipmaps);
  void copy_words(const Range& from, const Range& to);
  void move_bytes(const Range& from, const Range& to, const Move& move);
  void upload(const CopyRows& copy);

  // encoder_draws.cpp
  void encode(const BeginPass& pass);
  Image resolve_target(const Image& wanted, const BeginPass& pass);
  void encode(const EndPass& end);
  void encode(const Draw& draw);
  void encode(const Present& present);

  /// The mover's arguments stand after the list's data, with room for this many between two flushes.
  static constexpr std::uint32_t most_moves = 256;

  Gpu& gpu_;
  BindGroups groups_;
  Painter painter_;
  std::optional<Kernel> mover_;
  std::optional<Buffer> data_;
  std::vector<std::unique_ptr<Buffer>> scratch_;
  std::vector<Range> views_;  ///< Of the dispatch being encoded.

  // All since the last flush.
  const CommandList* list_ = nullptr;
  Unique<WGPUCommandEncoder> commands_;
  Unique<WGPUComputePassEncoder> compute_pass_;
  Unique<WGPURenderPassEncoder> render_pass_;
  const void* bound_ = nullptr;  ///< The open pass's pipeline.
  std::uint32_t moves_ = 0;
  std::vector<Buffer*> written_;  ///< Those that are mapped.
  std::vector<Timer*> stopped_;
  std::vector<std::pair<Image, Image>> resolves_;  ///< The copies that follow the open pass.
  std::vector<std::unique_ptr<backend::Object>>
      temporaries_;  ///< They may be destroyed once their commands are submitted.
};

}  // namespace gimbal::hal::backend::webgpu
