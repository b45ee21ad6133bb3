#include "recording.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace gimbal::hal::backend::vulkan {
namespace {

constexpr Scope kernel_scope{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                             VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
constexpr Scope pass_scope{
    VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_VERTEX_INPUT_BIT | VK_PIPELINE_STAGE_VERTEX_SHADER_BIT |
        VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT |
        VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
    VK_ACCESS_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_INDEX_READ_BIT | VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT |
        VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT |
        VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT};
constexpr Scope uniform_scope{VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_ACCESS_UNIFORM_READ_BIT};
constexpr Scope afterwards{device_scope.stages | VK_PIPELINE_STAGE_HOST_BIT,
                           device_scope.access | VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT};
constexpr VkAccessFlags write_access = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT |
                                       VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT |
                                       VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

constexpr std::uint64_t transfer_bytes = 1U << 30;  // Some drivers hold the size of one transfer in 32 bits.
constexpr std::uint64_t copier_bytes = 1U << 27;    // The largest view that every device takes.
constexpr std::uint32_t update_bytes = 65536;       // The most that vkCmdUpdateBuffer takes.

/// NVIDIA's copy engine moves a fifth of what a kernel does within the device's own memory.
bool copies_by_kernel(const Chip& chip, const Copy& copy) {
  const std::uint64_t step = std::max(chip.info.limits.view_alignment, 16U);
  return chip.info.kind == DeviceKind::discrete_gpu && copy.from.size >= 1U << 20 && copy.from.size % 16 == 0 &&
         copy.from.offset % step == 0 && copy.to.offset % step == 0 && !copy.from.buffer->mappable &&
         !copy.to.buffer->mappable;
}

Scope scope_of(const Chip& chip, const Command& command) {
  const auto& operation = command.operation;
  if (const auto* copy = std::get_if<Copy>(&operation); copy && copies_by_kernel(chip, *copy)) return kernel_scope;
  if (std::holds_alternative<Dispatch>(operation)) return kernel_scope;
  if (std::holds_alternative<Timestamp>(operation)) return {VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0};
  if (std::holds_alternative<BeginPass>(operation)) return pass_scope;
  if (std::holds_alternative<Draw>(operation)) return {};
  return transfer_scope;  // The end of a pass too, which may resolve.
}

const Buffer& buffer_of(const Range& range) { return static_cast<const Buffer&>(*range.buffer); }
const Texture& texture_of(const Image& image) { return static_cast<const Texture&>(*image.texture); }
const Program& program_of(const Dispatch& dispatch) { return static_cast<const Kernel&>(*dispatch.kernel).program; }
const Program& program_of(const Draw& draw) { return static_cast<const Pipeline&>(*draw.pipeline).program; }

/// What a list needs before it can be recorded.
struct Survey {
  void operator()(const Dispatch& dispatch) { count(program_of(dispatch)); }
  void operator()(const Copy& copy) {
    note(copy.from);
    note(copy.to);
    if (!copies_by_kernel(context.gpu.chip, copy)) return;
    if (!context.copier) context.copier = make_copier(context.gpu);
    for (std::uint64_t done = 0; done < copy.from.size; done += copier_bytes) count(*context.copier);
  }
  void operator()(const Fill& fill) { note(fill.range); }
  void operator()(const Draw& draw) {
    count(program_of(draw));
    for (const Range& range : draw.vertices) note(range);
    note(draw.indices);
    note(draw.indirect);
  }
  void operator()(const auto&) {}

  void count(const Program& program) {
    sets += program.bindings.empty() ? 0 : 1;
    for (const VkDescriptorSetLayoutBinding& binding : program.bindings)
      ++std::ranges::find(descriptors, binding.descriptorType, &VkDescriptorPoolSize::type)->descriptorCount;
  }
  void note(const Range& range) {
    if (!range.buffer || !buffer_of(range).shared) return;
    const VkBuffer buffer = buffer_of(range).handle;
    if (std::ranges::count(handovers, buffer, &VkBufferMemoryBarrier::buffer) == 0)
      handovers.push_back({.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER, .buffer = buffer, .size = VK_WHOLE_SIZE});
  }

  Context& context;
  std::vector<VkBufferMemoryBarrier>& handovers;
  std::uint32_t sets = 0;
  std::array<VkDescriptorPoolSize, 3> descriptors{{{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0},
                                                   {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 0},
                                                   {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 0}}};
};

}  // namespace

InTransfer::InTransfer(const Recording& recording, const Image& of, Role role)
    : image(texture_of(of).handle),
      layout(role == source ? VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL),
      layers{texture_of(of).aspect, of.level, of.layer, 1},
      recording_(recording) {
  change(role == whole_target ? VK_IMAGE_LAYOUT_UNDEFINED : resting_layout, layout);
}

InTransfer::~InTransfer() { change(layout, resting_layout); }

/// The barriers around a transfer command order the other stages with this one.
void InTransfer::change(VkImageLayout from, VkImageLayout to) const {
  recording_.change_layout(image, {layers.aspectMask, layers.mipLevel, 1, layers.baseArrayLayer, 1}, from, to,
                           transfer_scope, transfer_scope);
}

/// Turns each of the hal's commands into Vulkan's.
class Recording::Translator {
public:
  Translator(Recording& recording, const CommandList& list)
      : recording_(recording),
        gpu_(recording.context_.gpu),
        vk_(gpu_.vk),
        commands_(recording.commands_),
        list_(list) {}

  void operator()(const Dispatch& dispatch) {
    bind(VK_PIPELINE_BIND_POINT_COMPUTE, program_of(dispatch), [&](std::uint32_t binding, Descriptor& descriptor) {
      if (binding == dispatch.views.size) {
        descriptor.buffer = uniforms(dispatch.data);
      } else {
        const Range& view = list_.views[dispatch.views.offset + binding];
        descriptor.buffer = {buffer_of(view).handle, view.offset, view.size};
      }
    });
    const std::uint32_t own_groups = static_cast<const Kernel&>(*dispatch.kernel).own_groups;
    vk_.CmdDispatch(commands_, own_groups != 0 ? own_groups : dispatch.groups, 1, 1);
  }

  void operator()(const Copy& copy) {
    if (copies_by_kernel(gpu_.chip, copy)) return run_copier(copy);
    for (std::uint64_t done = 0; done < copy.from.size; done += transfer_bytes) {
      const VkBufferCopy region{copy.from.offset + done, copy.to.offset + done,
                                std::min(copy.from.size - done, transfer_bytes)};
      vk_.CmdCopyBuffer(commands_, buffer_of(copy.from).handle, buffer_of(copy.to).handle, 1, &region);
    }
  }

  void operator()(const Fill& fill) const {
    for (std::uint64_t done = 0; done < fill.range.size; done += transfer_bytes)
      vk_.CmdFillBuffer(commands_, buffer_of(fill.range).handle, fill.range.offset + done,
                        std::min(fill.range.size - done, transfer_bytes), fill.pattern);
  }

  void operator()(const Timestamp& timestamp) const {
    const VkQueryPool queries = static_cast<const Timer&>(*timestamp.timer).queries;
    const std::uint32_t query = timestamp.stop ? 1 : 0;
    vk_.CmdResetQueryPool(commands_, queries, query, 1);
    vk_.CmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries, query);
  }

  void operator()(const CopyRows& copy) const {
    const InTransfer held(recording_, copy.image, copy.to_image ? InTransfer::target : InTransfer::source);
    const VkBuffer buffer = buffer_of(copy.range).handle;
    const VkBufferImageCopy region{.bufferOffset = copy.range.offset,
                                   .imageSubresource = held.layers,
                                   .imageOffset = {0, static_cast<std::int32_t>(copy.first_row), 0},
                                   .imageExtent = {copy.width, copy.rows, 1}};
    if (copy.to_image)
      vk_.CmdCopyBufferToImage(commands_, buffer, held.image, held.layout, 1, &region);
    else
      vk_.CmdCopyImageToBuffer(commands_, held.image, held.layout, buffer, 1, &region);
  }

  void operator()(const GenerateMipmaps& mipmaps) const {
    const auto& texture = static_cast<const Texture&>(*mipmaps.texture);
    for (std::uint32_t level = 1; level < texture.desc.levels; ++level) {
      for (std::uint32_t layer = 0; layer < texture.desc.layers; ++layer) {
        const InTransfer from(recording_, {mipmaps.texture, level - 1, layer}, InTransfer::source);
        const InTransfer to(recording_, {mipmaps.texture, level, layer}, InTransfer::whole_target);
        const VkImageBlit blit{from.layers, {{}, texture.corner(level - 1)}, to.layers, {{}, texture.corner(level)}};
        vk_.CmdBlitImage(commands_, from.image, from.layout, to.image, to.layout, 1, &blit, VK_FILTER_LINEAR);
      }
    }
  }

  void operator()(const BeginPass& pass) {
    pass_ = &pass;
    if (labelled()) {
      const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                       .pLabelName = reinterpret_cast<const char*>(&list_.data[pass.label.offset])};
      vk_.CmdBeginDebugUtilsLabelEXT(commands_, &label);
    }
    recording_.context_.passes.begin(commands_, pass);
    bound_ = nullptr;
  }

  void operator()(const EndPass&) const {
    vk_.CmdEndRenderPass(commands_);
    for (const BeginPass::Color& color : std::span(pass_->colors).first(pass_->color_count))
      if (color.resolve.texture && !Passes::resolves_inside(color)) resolve(color.image, color.resolve);
    if (labelled()) vk_.CmdEndDebugUtilsLabelEXT(commands_);
  }

  void operator()(const Draw& draw) {
    bind(VK_PIPELINE_BIND_POINT_GRAPHICS, program_of(draw), [&](std::uint32_t binding, Descriptor& descriptor) {
      if (binding < max_uniform_blocks) {
        descriptor.buffer = uniforms(draw.uniforms[binding]);
      } else {
        const Draw::Sampled& sampled = draw.textures[binding - max_uniform_blocks];
        descriptor.image = {static_cast<const Sampler&>(*sampled.sampler).handle,
                            static_cast<const Texture&>(*sampled.texture).sampled, resting_layout};
      }
    });

    set_rectangles(draw.viewport, draw.scissor);
    for (std::uint32_t slot = 0; slot < max_vertex_buffers; ++slot) {
      const Range& range = draw.vertices[slot];
      const VkDeviceSize offset = range.offset;
      if (range.buffer) vk_.CmdBindVertexBuffers(commands_, slot, 1, buffer_of(range).handle.address(), &offset);
    }

    const bool indexed = draw.indices.buffer != nullptr;
    if (indexed)
      vk_.CmdBindIndexBuffer(commands_, buffer_of(draw.indices).handle, draw.indices.offset, VK_INDEX_TYPE_UINT32);
    if (draw.indirect.buffer)
      (indexed ? vk_.CmdDrawIndexedIndirect : vk_.CmdDrawIndirect)(commands_, buffer_of(draw.indirect).handle,
                                                                   draw.indirect.offset, 1, 0);
    else if (indexed)
      vk_.CmdDrawIndexed(commands_, draw.count, draw.instances, 0, 0, 0);
    else
      vk_.CmdDraw(commands_, draw.count, draw.instances, 0, 0);
  }

  void operator()(const Present&) const {}  // The device hands it to the surface instead.

private:
  struct Descriptor {
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
  };

  void run_copier(const Copy& copy) {
    for (std::uint64_t done = 0; done < copy.from.size; done += copier_bytes) {
      const std::uint64_t size = std::min(copy.from.size - done, copier_bytes);
      bind(VK_PIPELINE_BIND_POINT_COMPUTE, *recording_.context_.copier,
           [&](std::uint32_t binding, Descriptor& descriptor) {
             const Range& range = binding == 0 ? copy.from : copy.to;
             descriptor.buffer = {buffer_of(range).handle, range.offset + done, size};
           });
      vk_.CmdDispatch(commands_, static_cast<std::uint32_t>((size - 1) / copier_group_bytes + 1), 1, 1);
    }
  }

  bool labelled() const { return gpu_.labels && pass_->label.size != 0; }

  void resolve(const Image& samples, const Image& means) const {
    recording_.barrier(pass_scope, transfer_scope);
    const InTransfer from(recording_, samples, InTransfer::source);
    const InTransfer to(recording_, means, InTransfer::whole_target);
    const VkImageResolve region{from.layers, {}, to.layers, {}, {pass_->width, pass_->height, 1}};
    vk_.CmdResolveImage(commands_, from.image, from.layout, to.image, to.layout, 1, &region);
  }

  VkDescriptorBufferInfo uniforms(Slice slice) const { return {recording_.data_->handle, slice.offset, slice.size}; }

  template <class Describe> void bind(VkPipelineBindPoint point, const Program& program, const Describe& describe) {
    if (std::exchange(bound_, &program) != &program) vk_.CmdBindPipeline(commands_, point, program.pipeline);
    if (program.bindings.empty()) return;
    const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                           .descriptorPool = recording_.descriptors_,
                                           .descriptorSetCount = 1,
                                           .pSetLayouts = program.set_layout.address()};
    VkDescriptorSet set{};
    check(vk_.AllocateDescriptorSets(gpu_.device, &info, &set), "allocate descriptors");

    std::array<Descriptor, max_views + 1> descriptors;
    std::array<VkWriteDescriptorSet, max_views + 1> writes;
    for (std::size_t i = 0; i < program.bindings.size(); ++i) {
      describe(program.bindings[i].binding, descriptors[i]);
      const bool image = program.bindings[i].descriptorType == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
      writes[i] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                   .dstSet = set,
                   .dstBinding = program.bindings[i].binding,
                   .descriptorCount = 1,
                   .descriptorType = program.bindings[i].descriptorType,
                   .pImageInfo = image ? &descriptors[i].image : nullptr,
                   .pBufferInfo = image ? nullptr : &descriptors[i].buffer};
    }
    vk_.UpdateDescriptorSets(gpu_.device, count_of(program.bindings), writes.data(), 0, nullptr);
    vk_.CmdBindDescriptorSets(commands_, point, program.layout, 0, 1, &set, 0, nullptr);
  }

  /// A negative height turns clip y upwards.
  void set_rectangles(const Rect& view, const Rect& clip) const {
    const auto height = static_cast<float>(view.height);
    const VkViewport viewport{
        static_cast<float>(view.x), static_cast<float>(view.y) + height, static_cast<float>(view.width), -height, 0, 1};
    const VkRect2D scissor{{clip.x, clip.y},
                           {static_cast<std::uint32_t>(clip.width), static_cast<std::uint32_t>(clip.height)}};
    vk_.CmdSetViewport(commands_, 0, 1, &viewport);
    vk_.CmdSetScissor(commands_, 0, 1, &scissor);
  }

  Recording& recording_;
  const Gpu& gpu_;
  const Api& vk_;
  VkCommandBuffer commands_;
  const CommandList& list_;
  const Program* bound_ = nullptr;
  const BeginPass* pass_ = nullptr;
};

Recording::Recording(Context& context, bool replayable)
    : context_(context), vk_(context.gpu.vk), replayable_(replayable) {
  const Gpu& gpu = context.gpu;
  const VkCommandPoolCreateInfo pool_info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = gpu.chip.queue_family};
  pool_ = gpu.make(vk_.CreateCommandPool, vk_.DestroyCommandPool, pool_info, "create a command pool");
  const VkCommandBufferAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  check(vk_.AllocateCommandBuffers(gpu.device, &info, &commands_), "create a command buffer");
}

void Recording::begin() {
  check(vk_.ResetCommandPool(context_.gpu.device, pool_, 0), "reset a command buffer");
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = replayable_ ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                                                           : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vk_.BeginCommandBuffer(commands_, &info), "begin a command buffer");
}

void Recording::end() const { check(vk_.EndCommandBuffer(commands_), "record a command buffer"); }

void Recording::record(const CommandList& list) {
  handovers_.clear();
  Survey survey{context_, handovers_};
  for (const Range& view : list.views) survey.note(view);
  for (const Command& command : list.commands) std::visit(survey, command.operation);
  if (survey.sets != 0) {
    reserve_descriptors(survey.sets, survey.descriptors);
    store(list.data);
  }

  // Between submissions, memory that another API shares belongs to that API.
  const auto hand_over = [&](std::uint32_t from, std::uint32_t to) {
    if (handovers_.empty()) return;
    for (VkBufferMemoryBarrier& handover : handovers_) {
      handover.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
      handover.dstAccessMask = device_scope.access;
      handover.srcQueueFamilyIndex = from;
      handover.dstQueueFamilyIndex = to;
    }
    vk_.CmdPipelineBarrier(commands_, device_scope.stages, device_scope.stages, 0, 0, nullptr, count_of(handovers_),
                           handovers_.data(), 0, nullptr);
  };
  hand_over(VK_QUEUE_FAMILY_EXTERNAL, context_.gpu.chip.queue_family);

  // A barrier names only the stages of the commands on its two sides. Earlier ones are ordered through the chain.
  Translator translator(*this, list);
  Scope before;
  for (auto first = list.commands.begin(); first != list.commands.end();) {
    const std::span<const Command> run(first,
                                       std::ranges::find(first + 1, list.commands.end(), true, &Command::barrier));
    Scope after;
    for (const Command& command : run) {
      const Scope scope = scope_of(context_.gpu.chip, command);
      after = {after.stages | scope.stages, after.access | scope.access};
    }
    if (before.stages != 0) barrier(before, after);
    for (const Command& command : run) std::visit(translator, command.operation);
    before = after;
    first += std::ssize(run);
  }
  barrier(before, afterwards);
  hand_over(context_.gpu.chip.queue_family, VK_QUEUE_FAMILY_EXTERNAL);
}

void Recording::upload(const Recording& replay, std::span<const std::byte> data) {
  if (!replay.data_) return;
  store(data);
  const VkBufferCopy region{0, 0, data.size()};
  vk_.CmdCopyBuffer(commands_, data_->handle, replay.data_->handle, 1, &region);
  barrier(transfer_scope, uniform_scope);
}

void Recording::patch(const Recording& replay, std::span<const std::byte> data, std::span<const Patch> patches) const {
  if (patches.empty()) return;
  for (const Patch& patch : patches)
    for (std::uint32_t done = 0; done < patch.data.size; done += update_bytes)
      vk_.CmdUpdateBuffer(commands_, replay.data_->handle, patch.data.offset + done,
                          std::min(patch.data.size - done, update_bytes), &data[patch.data.offset + done]);
  barrier(transfer_scope, uniform_scope);
}

void Recording::barrier(Scope before, Scope after) const {
  const VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = before.access & write_access,
                               .dstAccessMask = after.access};
  vk_.CmdPipelineBarrier(commands_, before.stages, after.stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void Recording::change_layout(VkImage image, const VkImageSubresourceRange& range, VkImageLayout from, VkImageLayout to,
                              Scope before, Scope after) const {
  const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = before.access & write_access,
                                    .dstAccessMask = after.access,
                                    .oldLayout = from,
                                    .newLayout = to,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = image,
                                    .subresourceRange = range};
  vk_.CmdPipelineBarrier(commands_, before.stages, after.stages, 0, 0, nullptr, 0, nullptr, 1, &change);
}

/// Makes room for the data and, unless that is out of the host's reach, writes it.
void Recording::store(std::span<const std::byte> data) {
  if (data.empty()) return;
  const std::uint64_t size = data.size();
  if (replayable_) {
    data_.emplace(context_, Buffer::Desc{.size = size});
    return;
  }

  if (!data_ || data_->size < size)
    data_.emplace(context_,
                  Buffer::Desc{.size = std::bit_ceil(std::max<std::uint64_t>(size, 65536)), .place = Place::uniforms});
  std::memcpy(data_->memory->host(), data.data(), data.size());
}

void Recording::reserve_descriptors(std::uint32_t sets, std::span<VkDescriptorPoolSize, 3> needed) {
  const Gpu& gpu = context_.gpu;
  if (sets <= set_capacity_ &&
      std::ranges::equal(needed, descriptor_capacity_, std::less_equal{}, &VkDescriptorPoolSize::descriptorCount)) {
    check(vk_.ResetDescriptorPool(gpu.device, descriptors_, 0), "reset descriptors");
    return;
  }

  const auto grown = [&](std::uint32_t need, std::uint32_t capacity) {
    return std::max({capacity, replayable_ ? need : std::bit_ceil(need), 16U});
  };
  for (std::size_t i = 0; i < needed.size(); ++i)
    needed[i].descriptorCount = grown(needed[i].descriptorCount, descriptor_capacity_[i]);

  const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = grown(sets, set_capacity_),
                                        .poolSizeCount = count_of(needed),
                                        .pPoolSizes = needed.data()};
  descriptors_ = gpu.make(vk_.CreateDescriptorPool, vk_.DestroyDescriptorPool, info, "make room for descriptors");
  set_capacity_ = info.maxSets;
  std::ranges::transform(needed, descriptor_capacity_.begin(), &VkDescriptorPoolSize::descriptorCount);
}

}  // namespace gimbal::hal::backend::vulkan
