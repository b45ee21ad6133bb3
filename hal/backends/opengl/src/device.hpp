#pragma once

#include "objects.hpp"

namespace gimbal::hal::backend::opengl {

/// What lives from one submission to the next. No binding is remembered here, so none can go stale.
struct Workspace {
  Name vertex_array;
  Name draw_framebuffer;
  Name read_framebuffer;
  Name fill_program;  ///< These stand in for calls that are missing or slow, and are built at first use.
  Name pack_program;
  Name copy_program;
  std::uint32_t storage_alignment = 1;
  std::uint32_t longest_message = 0;
  std::uint64_t clock_breaks = 0;

  /// On ES, sleep or a change of speed spoils the times since the last query, and the query clears the flag.
  std::uint64_t count_clock_breaks(const Context& gl) {
    return clock_breaks += gl.es() && integer(gl, GL_GPU_DISJOINT_EXT) != 0 ? 1 : 0;
  }
};

class GlDevice final : public Device {
public:
  GlDevice(const ContextDesc& desc, const Options& options);
  ~GlDevice() override;

  Context& context() { return gl_; }

  std::unique_ptr<Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view label) override;
  std::unique_ptr<Buffer> import_buffer(std::uint64_t size, std::string_view label, const ExternalMemory&) override;
  std::byte* map(Buffer& buffer) override;
  std::unique_ptr<Texture> create_texture(const TextureDesc& desc) override;
  std::unique_ptr<Sampler> create_sampler(const SamplerDesc& desc) override;
  std::unique_ptr<Timer> create_timer() override;
  double seconds(Timer& timer) override;

  std::unique_ptr<Kernel> create_kernel(const KernelSource& source) override;
  std::unique_ptr<Pipeline> create_pipeline(const PipelineDesc& desc) override;
  std::unique_ptr<Surface> create_surface(const SurfaceDesc& desc) override;

  std::unique_ptr<Replay> create_replay(const CommandList& list) override;
  void submit(const CommandList& list, Replay* replay, std::span<const Patch> patches, std::uint64_t ticket) override;
  std::uint64_t completed() override;
  void wait(std::uint64_t ticket) override;
  std::optional<std::uint64_t> native_handle(std::string_view type, Buffer* buffer, Texture* texture) override;

private:
  void report_to_log();
  void set_conventions();
  void upload(GlReplay& uniforms, std::span<const std::byte> data);
  void patch(const GlReplay& uniforms, std::span<const std::byte> data, std::span<const Patch> patches);
  bool retire_next(GLuint64 nanoseconds);

  std::function<void(std::string_view)> log_;
  Context gl_;
  Workspace workspace_;
  std::array<GlReplay, max_in_flight> uniforms_;
  std::array<GLsync, max_in_flight> fences_{};
  std::uint64_t submitted_ = 0;
  std::uint64_t completed_ = 0;
};

/// 0 if the context has no timers.
GLint timestamp_bits(const Context& gl);
/// What a current context can do. Throws ErrorCode::unavailable if that is below the hal's floor.
DeviceInfo describe(const Context& gl, bool subgroups);

}  // namespace gimbal::hal::backend::opengl
