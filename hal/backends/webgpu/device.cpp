// The WebGPU back end's entry points.
#include "encoder.hpp"
#include "surface.hpp"

namespace gimbal::hal::backend::webgpu {
namespace {

class Device final : public backend::Device {
public:
  explicit Device(const Options& options) : gpu_(options), encoder_(gpu_) { info = gpu_.info; }

  std::unique_ptr<backend::Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view label) override {
    return std::make_unique<Buffer>(gpu_, size, mapped, label);
  }
  std::byte* map(backend::Buffer& buffer) override { return static_cast<Buffer&>(buffer).map(); }
  std::unique_ptr<backend::Kernel> create_kernel(const KernelSource& source) override {
    return std::make_unique<Kernel>(gpu_, source);
  }

  // WebGPU uses a command buffer once, so there are no replays.
  void submit(const CommandList& list, Replay*, std::span<const Patch>, std::uint64_t ticket) override {
    encoder_.run(list);
    running_[ticket % max_in_flight] = gpu_.when_done();
    submitted_ = ticket;
  }

  std::uint64_t completed() override {
    gpu_.poll();
    gpu_.check();
    while (completed_ < submitted_ && running_[(completed_ + 1) % max_in_flight]->arrived) ++completed_;
    return completed_;
  }

  void wait(std::uint64_t ticket) override {
    if (ticket <= completed_) return;
    gpu_.wait(running_[ticket % max_in_flight]);
    completed_ = ticket;
  }

  std::unique_ptr<backend::Timer> create_timer() override { return std::make_unique<Timer>(gpu_, queries_); }
  double seconds(backend::Timer& timer) override { return static_cast<Timer&>(timer).seconds(); }

  std::unique_ptr<backend::Texture> create_texture(const TextureDesc& desc) override {
    return std::make_unique<Texture>(gpu_, desc);
  }
  std::unique_ptr<backend::Sampler> create_sampler(const SamplerDesc& desc) override {
    return std::make_unique<Sampler>(gpu_, desc);
  }
  std::unique_ptr<backend::Pipeline> create_pipeline(const PipelineDesc& desc) override {
    return std::make_unique<Pipeline>(gpu_, desc);
  }
  std::unique_ptr<backend::Surface> create_surface(const SurfaceDesc& desc) override {
    return std::make_unique<Surface>(gpu_, desc);
  }

  std::optional<std::uint64_t> native_handle(std::string_view type, backend::Buffer* buffer,
                                             backend::Texture* texture) override {
    if (buffer && type == "WGPUBuffer" && !buffer->mappable)
      return handle_bits(static_cast<Buffer*>(buffer)->handle.get());
    if (texture && type == "WGPUTexture") return handle_bits(static_cast<Texture*>(texture)->handle.get());
    if (buffer || texture) return std::nullopt;

    if (type == "WGPUDevice") return handle_bits(gpu_.device.get());
    if (type == "WGPUQueue") return handle_bits(gpu_.queue.get());
    return std::nullopt;
  }

private:
  Gpu gpu_;
  Encoder encoder_;
  Queries queries_;
  std::array<Request, max_in_flight> running_;  ///< By ticket.
  std::uint64_t submitted_ = 0;
  std::uint64_t completed_ = 0;
};

std::unique_ptr<backend::Device> open_device(const Options& options) { return std::make_unique<Device>(options); }

}  // namespace

// Where another back end reaches the same chip, that one has a layer less.
GIMBAL_BACKEND(webgpu, 5, Gpu::list, open_device)

}  // namespace gimbal::hal::backend::webgpu
