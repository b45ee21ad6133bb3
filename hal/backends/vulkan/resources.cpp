#include "resources.hpp"

#include <algorithm>

namespace gimbal::hal::backend::vulkan {
namespace {

VkImageUsageFlags image_usage(Format format) {
  return VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
         (format == Format::depth32f ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                                     : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
}

constexpr std::array address_modes{VK_SAMPLER_ADDRESS_MODE_REPEAT, VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT,
                                   VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};

}  // namespace

Buffer::Buffer(Context& context, const Desc& desc) : size(desc.size), shared(desc.shared) {
  const Gpu& gpu = context.gpu;
  VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = buffer_usage};
  VkExternalMemoryBufferCreateInfo external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                            .handleTypes = shared_handle_type};
  if (shared) chain(info, external);
  handle = gpu.make(gpu.vk.CreateBuffer, gpu.vk.DestroyBuffer, info, "create a buffer");
  gpu.name(VK_OBJECT_TYPE_BUFFER, handle, desc.label);

  const VkBufferMemoryRequirementsInfo2 query{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_REQUIREMENTS_INFO_2,
                                              .buffer = handle};
  VkMemoryDedicatedRequirements wishes{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS};
  VkMemoryRequirements2 needs{.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2, .pNext = &wishes};
  gpu.vk.GetBufferMemoryRequirements2(gpu.device, &query, &needs);
  dedicated = wishes.requiresDedicatedAllocation || (shared && gpu.chip.shares_only_dedicated);

  const void* first_link = nullptr;
  VkExportMemoryAllocateInfo exported{.sType = VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                      .handleTypes = shared_handle_type};
  VkImportMemoryFdInfoKHR imported{.sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR,
                                   .handleType = shared_handle_type};
  if (desc.import) {
    const ExternalMemory& from = desc.import->memory;
    if (from.size < needs.memoryRequirements.size)
      throw Error(ErrorCode::invalid_argument, "the imported memory is smaller than its buffer");
    needs.memoryRequirements.size = from.size;
    dedicated = from.dedicated;
    imported.fd = desc.import->descriptor();
    first_link = &imported;
  } else if (shared) {
    first_link = &exported;
  }

  const VkMemoryDedicatedAllocateInfo owner{
      .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .pNext = first_link, .buffer = handle};
  memory.emplace(context.allocator, MemoryRequest{.needs = needs.memoryRequirements,
                                                  .place = desc.place,
                                                  .alone = dedicated || shared || desc.place == Place::uniforms,
                                                  .links = dedicated ? &owner : first_link});
  if (desc.import) desc.import->taken();
  check(gpu.vk.BindBufferMemory(gpu.device, handle, memory->memory(), memory->offset()), "give a buffer its memory");
  mappable = desc.place != Place::device;
}

ExternalMemory Buffer::export_memory(const Gpu& gpu) const {
  const VkMemoryGetFdInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, .memory = memory->memory(), .handleType = shared_handle_type};
  int descriptor = -1;
  check(gpu.vk.GetMemoryFdKHR(gpu.device, &info, &descriptor), "export a buffer's memory");
  return {.handle = descriptor, .size = memory->size(), .dedicated = dedicated, .driver = gpu.chip.driver_uuid};
}

VkFormat format_of(Format format) {
  return translate(format, std::array{VK_FORMAT_UNDEFINED, VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM,
                                      VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R16_SFLOAT,
                                      VK_FORMAT_R16G16_SFLOAT, VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R32_SFLOAT,
                                      VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_D32_SFLOAT});
}

VkCompareOp compare_of(Compare compare) {
  return translate(compare, std::array{VK_COMPARE_OP_ALWAYS, VK_COMPARE_OP_NEVER, VK_COMPARE_OP_LESS,
                                       VK_COMPARE_OP_LESS_OR_EQUAL, VK_COMPARE_OP_EQUAL, VK_COMPARE_OP_NOT_EQUAL,
                                       VK_COMPARE_OP_GREATER_OR_EQUAL, VK_COMPARE_OP_GREATER});
}

VkImageFormatProperties require_format(const Gpu& gpu, Format format, std::uint32_t samples, VkImageCreateFlags flags) {
  VkImageFormatProperties most{};
  const VkResult result = gpu.vk.GetPhysicalDeviceImageFormatProperties(
      gpu.chip.handle, format_of(format), VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_OPTIMAL, image_usage(format), flags, &most);

  // Of the hal's formats, this is the only one that a device need not draw to.
  if (result == VK_ERROR_FORMAT_NOT_SUPPORTED && format == Format::depth32f)
    fail(ErrorCode::unsupported, "{} cannot draw to depth32f through Vulkan; render with OpenGL or OpenGL ES",
         gpu.chip.info.name);
  check(result, "draw to this format");
  if ((most.sampleCounts & samples) == 0)
    fail(ErrorCode::unsupported, "the device cannot draw to this format with {} samples a pixel", samples);
  return most;
}

Texture::Texture(Context& context, const TextureDesc& wanted)
    : desc(wanted),
      aspect(desc.format == Format::depth32f ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT),
      context_(context) {
  const Gpu& gpu = context.gpu;
  const bool cube = desc.kind == TextureKind::cube;
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .flags = cube ? VkImageCreateFlags{VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT} : 0,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = format_of(desc.format),
                               .extent = {desc.width, desc.height, 1},
                               .mipLevels = desc.levels,
                               .arrayLayers = desc.layers,
                               .samples = static_cast<VkSampleCountFlagBits>(desc.samples),
                               .tiling = VK_IMAGE_TILING_OPTIMAL,
                               .usage = image_usage(desc.format)};
  const VkImageFormatProperties most = require_format(gpu, desc.format, desc.samples, info.flags);
  if (desc.width > most.maxExtent.width || desc.height > most.maxExtent.height || desc.levels > most.maxMipLevels ||
      desc.layers > most.maxArrayLayers)
    fail(ErrorCode::limit_exceeded, "a texture of this format has at most {}x{} pixels, {} levels and {} layers",
         most.maxExtent.width, most.maxExtent.height, most.maxMipLevels, most.maxArrayLayers);
  handle = gpu.make(gpu.vk.CreateImage, gpu.vk.DestroyImage, info, "create a texture");
  gpu.name(VK_OBJECT_TYPE_IMAGE, handle, std::exchange(desc.label, {}));

  const VkImageMemoryRequirementsInfo2 query{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2,
                                             .image = handle};
  VkMemoryDedicatedRequirements wishes{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS};
  VkMemoryRequirements2 needs{.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2, .pNext = &wishes};
  gpu.vk.GetImageMemoryRequirements2(gpu.device, &query, &needs);

  // Any texture may be a target, so a driver may wish for an allocation for each. Only the large ones get it.
  const bool dedicated = wishes.requiresDedicatedAllocation ||
                         (wishes.prefersDedicatedAllocation && needs.memoryRequirements.size >= 4U << 20);
  const VkMemoryDedicatedAllocateInfo owner{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .image = handle};
  memory.emplace(context.allocator,
                 MemoryRequest{.needs = needs.memoryRequirements, .image = true, .alone = dedicated, .links = &owner});
  check(gpu.vk.BindImageMemory(gpu.device, handle, memory->memory(), memory->offset()), "give a texture its memory");

  const auto flat = desc.kind == TextureKind::array ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
  sampled = make_view(cube ? VK_IMAGE_VIEW_TYPE_CUBE : flat, whole());
  context.new_textures.insert(this);
}

Texture::~Texture() {
  context_.new_textures.erase(this);
  // The hal deletes a texture that it never used at once, while the change of layout may still be running.
  if (layout_ticket > context_.completed) context_.gpu.vk.QueueWaitIdle(context_.gpu.queue);
  for (const auto& [image, view] : targets_) context_.passes.forget(view);
}

VkImageView Texture::target(std::uint32_t level, std::uint32_t layer) {
  auto found = targets_.find({level, layer});
  if (found == targets_.end())
    found =
        targets_.emplace(std::pair{level, layer}, make_view(VK_IMAGE_VIEW_TYPE_2D, {aspect, level, 1, layer, 1})).first;
  return found->second;
}

VkOffset3D Texture::corner(std::uint32_t level) const {
  const auto shrunk = [&](std::uint32_t side) { return static_cast<std::int32_t>(std::max(side >> level, 1U)); };
  return {shrunk(desc.width), shrunk(desc.height), 1};
}

Unique<VkImageView> Texture::make_view(VkImageViewType type, const VkImageSubresourceRange& range) const {
  const Gpu& gpu = context_.gpu;
  const VkImageViewCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = handle,
                                   .viewType = type,
                                   .format = format_of(desc.format),
                                   .subresourceRange = range};
  return gpu.make(gpu.vk.CreateImageView, gpu.vk.DestroyImageView, info, "create a view of a texture");
}

Sampler::Sampler(Context& context, const SamplerDesc& desc) : in_use(context.samplers) {
  const Gpu& gpu = context.gpu;
  if (in_use >= gpu.chip.limits.maxSamplerAllocationCount)
    fail(VK_ERROR_TOO_MANY_OBJECTS, fmt::format("hold more than {} samplers", in_use));
  if (desc.compare && !gpu.compares_in_samplers)
    throw Error(ErrorCode::unsupported, gpu.chip.info.name + " has no shadow samplers");

  const bool linear = desc.filter == Filter::linear;
  const VkSamplerCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
      .magFilter = linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
      .minFilter = linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST,
      .mipmapMode = linear ? VK_SAMPLER_MIPMAP_MODE_LINEAR : VK_SAMPLER_MIPMAP_MODE_NEAREST,
      .addressModeU = translate(desc.wrap_u, address_modes),
      .addressModeV = translate(desc.wrap_v, address_modes),
      .addressModeW = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
      .anisotropyEnable = linear && desc.anisotropy > 1 && gpu.chip.features.samplerAnisotropy,
      .maxAnisotropy = std::min(desc.anisotropy, gpu.chip.limits.maxSamplerAnisotropy),
      .compareEnable = desc.compare.has_value(),
      .compareOp = compare_of(desc.compare.value_or(Compare::never)),
      .maxLod = VK_LOD_CLAMP_NONE};
  handle = gpu.make(gpu.vk.CreateSampler, gpu.vk.DestroySampler, info, "create a sampler");
  gpu.name(VK_OBJECT_TYPE_SAMPLER, handle, desc.label);
  ++in_use;
}

Timer::Timer(const Gpu& gpu) {
  const VkQueryPoolCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 2};
  queries = gpu.make(gpu.vk.CreateQueryPool, gpu.vk.DestroyQueryPool, info, "create a timer");
}

double Timer::seconds(const Gpu& gpu) const {
  std::array<std::uint64_t, 2> ticks{};
  check(gpu.vk.GetQueryPoolResults(gpu.device, queries, 0, 2, sizeof ticks, ticks.data(), sizeof ticks[0],
                                   VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read a timer");
  const std::uint64_t elapsed = (ticks[1] - ticks[0]) & (~std::uint64_t{0} >> (64 - gpu.chip.timestamp_bits));
  return static_cast<double>(elapsed) * gpu.chip.limits.timestampPeriod * 1e-9;
}

void Program::lay_out(const Gpu& gpu) {
  const VkDescriptorSetLayoutCreateInfo set_info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = count_of(bindings),
                                                 .pBindings = bindings.data()};
  set_layout = gpu.make(gpu.vk.CreateDescriptorSetLayout, gpu.vk.DestroyDescriptorSetLayout, set_info,
                        "lay out a shader's bindings");
  const VkPipelineLayoutCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = set_layout.address()};
  layout = gpu.make(gpu.vk.CreatePipelineLayout, gpu.vk.DestroyPipelineLayout, info, "lay out a shader's bindings");
}

Unique<VkShaderModule> make_shader(const Gpu& gpu, std::span<const std::uint32_t> spirv) {
  const VkShaderModuleCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = spirv.size_bytes(), .pCode = spirv.data()};
  return gpu.make(gpu.vk.CreateShaderModule, gpu.vk.DestroyShaderModule, info, "load a shader");
}

}  // namespace gimbal::hal::backend::vulkan
