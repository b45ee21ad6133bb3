#include "surface.hpp"

#include <deque>

namespace gimbal::hal::backend::vulkan {
namespace {

struct Replay final : backend::Replay {
  Replay(Context& context, const CommandList& list) : recording(context, true) {
    recording.begin();
    recording.record(list);
    recording.end();
  }
  Recording recording;
  bool has_data = false;  ///< Its first submission writes the data; later ones only patch it.
};

/// What one submission uses until it finishes.
struct Slot {
  explicit Slot(Context& context)
      : recording(context, false),
        fence(context.gpu.make(context.gpu.vk.CreateFence, context.gpu.vk.DestroyFence,
                               VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "create a fence")) {}
  Recording recording;
  Unique<VkFence> fence;
};

class Device final : public backend::Device {
public:
  explicit Device(const Options& options) : context_(options), gpu_(context_.gpu) {
    info = gpu_.chip.info;
    info.capabilities.native_handles = true;
    while (slots_.size() < max_in_flight) slots_.emplace_back(context_);
  }
  ~Device() override { gpu_.vk.QueueWaitIdle(gpu_.queue); }

  std::unique_ptr<backend::Buffer> create_buffer(std::uint64_t size, bool mapped, std::string_view label) override {
    return std::make_unique<Buffer>(context_, Buffer::Desc{size, mapped ? Place::host : Place::device, label});
  }
  std::byte* map(backend::Buffer& buffer) override { return static_cast<Buffer&>(buffer).memory->host(); }

  std::unique_ptr<backend::Buffer> export_buffer(std::uint64_t size, std::string_view label,
                                                 ExternalMemory& memory) override {
    auto buffer = std::make_unique<Buffer>(context_, Buffer::Desc{.size = size, .label = label, .shared = true});
    memory = buffer->export_memory(gpu_);
    return buffer;
  }

  std::unique_ptr<backend::Buffer> import_buffer(std::uint64_t size, std::string_view label,
                                                 const ExternalMemory& memory) override {
    Import import(memory);
    import.require_driver(gpu_.chip.driver_uuid);
    return std::make_unique<Buffer>(context_,
                                    Buffer::Desc{.size = size, .label = label, .shared = true, .import = &import});
  }

  std::unique_ptr<backend::Kernel> create_kernel(const KernelSource& source) override {
    return std::make_unique<Kernel>(gpu_, source);
  }
  std::unique_ptr<backend::Kernel> create_override(std::string_view operation,
                                                   std::span<const std::byte> description) override {
    return create_half_gemm(gpu_, operation, description);
  }
  std::unique_ptr<backend::Replay> create_replay(const CommandList& list) override {
    return std::make_unique<Replay>(context_, list);
  }
  std::unique_ptr<backend::Timer> create_timer() override { return std::make_unique<Timer>(gpu_); }
  double seconds(backend::Timer& timer) override { return static_cast<Timer&>(timer).seconds(gpu_); }
  std::unique_ptr<backend::Texture> create_texture(const TextureDesc& desc) override {
    return std::make_unique<Texture>(context_, desc);
  }
  std::unique_ptr<backend::Sampler> create_sampler(const SamplerDesc& desc) override {
    return std::make_unique<Sampler>(context_, desc);
  }
  std::unique_ptr<backend::Pipeline> create_pipeline(const PipelineDesc& desc) override {
    return std::make_unique<Pipeline>(context_, desc);
  }
  std::unique_ptr<backend::Surface> create_surface(const SurfaceDesc& desc) override {
    return std::make_unique<Surface>(context_, desc);
  }

  void submit(const CommandList& list, backend::Replay* replay, std::span<const Patch> patches,
              std::uint64_t ticket) override {
    if (replay) {
      submit_replay(static_cast<Replay&>(*replay), list, patches, ticket);
    } else if (std::holds_alternative<Present>(list.commands[0].operation)) {
      submit_present(std::get<Present>(list.commands[0].operation), ticket);
    } else {
      Recording& recording = begin(ticket);
      recording.record(list);
      recording.end();
      enqueue(std::array{recording.commands()}, ticket);
    }
  }

  std::optional<std::uint64_t> native_handle(std::string_view type, backend::Buffer* buffer,
                                             backend::Texture* texture) override {
    if (buffer && type == "VkBuffer") return handle_bits<VkBuffer>(static_cast<Buffer*>(buffer)->handle);
    if (texture && type == "VkImage") return handle_bits<VkImage>(laid_out(static_cast<Texture&>(*texture)).handle);
    if (buffer || texture) return std::nullopt;

    if (type == "VkInstance") return handle_bits(gpu_.instance.handle);
    if (type == "VkPhysicalDevice") return handle_bits(gpu_.chip.handle);
    if (type == "VkDevice") return handle_bits(gpu_.device);
    if (type == "VkQueue") return handle_bits(gpu_.queue);
    if (type == "queue_family") return gpu_.chip.queue_family;
    return std::nullopt;
  }

  std::uint64_t completed() override {
    while (context_.completed < submitted_) {
      const VkResult status = gpu_.vk.GetFenceStatus(gpu_.device, slot(context_.completed + 1).fence);
      check(status, "ask about submitted work");
      if (status != VK_SUCCESS) break;
      ++context_.completed;
    }
    return context_.completed;
  }

  void wait(std::uint64_t ticket) override {
    // Each fence in turn, since only one that was seen signalled may be reset.
    for (; context_.completed < std::min(ticket, submitted_); ++context_.completed)
      check(gpu_.vk.WaitForFences(gpu_.device, 1, slot(context_.completed + 1).fence.address(), VK_TRUE, UINT64_MAX),
            "finish submitted work");
  }

private:
  Slot& slot(std::uint64_t ticket) { return slots_[ticket % max_in_flight]; }

  /// A new texture waits for the next submission to bring it into its layout, which the caller's own code will not.
  Texture& laid_out(Texture& texture) {
    if (!context_.new_textures.contains(&texture)) return texture;
    Recording& recording = begin(submitted_ + 1);
    recording.end();
    const VkCommandBuffer commands = recording.commands();
    const VkSubmitInfo submission{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    check(gpu_.vk.QueueSubmit(gpu_.queue, 1, &submission, {}), "submit work");
    check(gpu_.vk.QueueWaitIdle(gpu_.queue), "finish submitted work");
    context_.new_textures.clear();
    return texture;
  }

  Recording& begin(std::uint64_t ticket) {
    Recording& recording = slot(ticket).recording;
    recording.begin();
    for (const Texture* texture : context_.new_textures)
      recording.change_layout(texture->handle, texture->whole(), VK_IMAGE_LAYOUT_UNDEFINED, resting_layout,
                              {VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, 0}, device_scope);
    return recording;
  }

  void submit_replay(Replay& replay, const CommandList& list, std::span<const Patch> patches, std::uint64_t ticket) {
    if (replay.has_data && patches.empty() && context_.new_textures.empty()) {
      enqueue(std::array{replay.recording.commands()}, ticket);
      return;
    }

    // The data is written by the queue, after any run of the replay that still reads it.
    const bool had_data = std::exchange(replay.has_data, false);
    Recording& prelude = begin(ticket);
    if (had_data)
      prelude.patch(replay.recording, list.data, patches);
    else
      prelude.upload(replay.recording, list.data);
    prelude.end();
    enqueue(std::array{prelude.commands(), replay.recording.commands()}, ticket);
    replay.has_data = true;
  }

  void submit_present(const Present& present, std::uint64_t ticket) {
    auto& surface = static_cast<Surface&>(*present.surface);
    Recording& recording = begin(ticket);
    const auto frame = surface.draw(recording, static_cast<Texture&>(*present.texture), ticket);
    recording.end();
    enqueue(std::array{recording.commands()}, ticket, frame);
    *present.shown = frame && surface.show(*frame);
  }

  void enqueue(std::span<const VkCommandBuffer> commands, std::uint64_t ticket,
               const std::optional<Surface::Frame>& frame = std::nullopt) {
    VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = count_of(commands),
                            .pCommandBuffers = commands.data()};
    if (frame) {
      submission.waitSemaphoreCount = submission.signalSemaphoreCount = 1;
      submission.pWaitSemaphores = &frame->acquired;
      submission.pWaitDstStageMask = &transfer_scope.stages;
      submission.pSignalSemaphores = &frame->drawn;
    }

    const Unique<VkFence>& fence = slot(ticket).fence;
    check(gpu_.vk.ResetFences(gpu_.device, 1, fence.address()), "reset a fence");
    check(gpu_.vk.QueueSubmit(gpu_.queue, 1, &submission, fence), "submit work");
    submitted_ = ticket;
    for (Texture* texture : context_.new_textures) texture->layout_ticket = ticket;
    context_.new_textures.clear();
  }

  Context context_;
  const Gpu& gpu_;
  std::deque<Slot> slots_;
  std::uint64_t submitted_ = 0;
};

std::vector<Adapter> list_chips() {
  const Instance instance({});
  std::vector<Adapter> adapters;
  for (const Chip& chip : find_chips(instance)) adapters.push_back(chip.info);
  return adapters;
}

std::unique_ptr<backend::Device> open_chip(const Options& options) { return std::make_unique<Device>(options); }

}  // namespace

GIMBAL_BACKEND(vulkan, 30, list_chips, open_chip)

}  // namespace gimbal::hal::backend::vulkan
