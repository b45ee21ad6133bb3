#include "gpu.hpp"

#include <algorithm>

namespace gimbal::hal::backend::vulkan {
namespace {

constexpr std::uint64_t whole_vectors = ~std::uint64_t{15};

DeviceKind kind_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return DeviceKind::discrete_gpu;
  return type == VK_PHYSICAL_DEVICE_TYPE_CPU ? DeviceKind::software : DeviceKind::integrated_gpu;
}

template <class T> T query_properties(const Api& vk, const Chip& chip, VkStructureType type) {
  T wanted{.sType = type};
  VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &wanted};
  vk.GetPhysicalDeviceProperties2(chip.handle, &properties);
  return wanted;
}

template <class T> T query_features(const Api& vk, const Chip& chip, VkStructureType type) {
  T wanted{.sType = type};
  VkPhysicalDeviceFeatures2 features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &wanted};
  vk.GetPhysicalDeviceFeatures2(chip.handle, &features);
  return wanted;
}

/// Takes the first family that draws and computes, or else one that computes.
void choose_queue(const Api& vk, Chip& chip) {
  std::uint32_t count = 0;
  vk.GetPhysicalDeviceQueueFamilyProperties(chip.handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vk.GetPhysicalDeviceQueueFamilyProperties(chip.handle, &count, families.data());
  for (std::uint32_t i = 0; i < count && !chip.info.render; ++i) {
    const bool draws = (families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT) != 0;
    if ((families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0 || (chip.info.compute && !draws)) continue;
    chip.queue_family = i;
    chip.timestamp_bits = families[i].timestampValidBits;
    chip.info.compute = true;
    chip.info.render = draws;
  }
}

void read_memory(const Api& vk, Chip& chip) {
  vk.GetPhysicalDeviceMemoryProperties(chip.handle, &chip.memory);
  for (const VkMemoryHeap& heap : std::span(chip.memory.memoryHeaps, chip.memory.memoryHeapCount))
    if (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT)
      chip.info.memory_bytes = std::max<std::uint64_t>(chip.info.memory_bytes, heap.size);

  std::uint64_t largest = query_properties<VkPhysicalDeviceMaintenance3Properties>(
                              vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
                              .maxMemoryAllocationSize;
  if (chip.has(VK_KHR_MAINTENANCE_4_EXTENSION_NAME))
    largest = std::min<std::uint64_t>(largest, query_properties<VkPhysicalDeviceMaintenance4Properties>(
                                                   vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES)
                                                   .maxBufferSize);
  chip.info.limits.buffer_bytes = std::min(largest, chip.info.memory_bytes) & whole_vectors;
}

void read_limits(const Api& vk, Chip& chip) {
  const VkPhysicalDeviceLimits& has = chip.limits;
  Limits& limits = chip.info.limits;
  // glslang compiles no larger group.
  limits.lanes = std::min({has.maxComputeWorkGroupInvocations, has.maxComputeWorkGroupSize[0], 1024U});
  limits.views = std::min({has.maxPerStageDescriptorStorageBuffers, has.maxDescriptorSetStorageBuffers,
                           has.maxPerStageResources - 1, max_views});
  limits.shared_bytes = has.maxComputeSharedMemorySize;
  limits.argument_bytes = 4096;  // With the hal's own words, well within the smallest uniform range.
  limits.groups = has.maxComputeWorkGroupCount[0];
  limits.view_bytes = std::min<std::uint64_t>(has.maxStorageBufferRange, limits.buffer_bytes) & whole_vectors;
  limits.view_alignment = static_cast<std::uint32_t>(has.minStorageBufferOffsetAlignment);
  if (chip.info.name.starts_with("llvmpipe")) limits.loop_iterations = 65535;
  limits.texture_size =
      std::min({has.maxImageDimension2D, has.maxImageDimensionCube, has.maxFramebufferWidth, has.maxFramebufferHeight});
  limits.texture_layers = has.maxImageArrayLayers;
  if (chip.has(VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME))
    chip.vertex_stride_step = query_properties<VkPhysicalDevicePortabilitySubsetPropertiesKHR>(
                                  vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_PROPERTIES_KHR)
                                  .minVertexInputBindingStrideAlignment;
}

/// The collectives need every lane of a subgroup to be live, which only the size control extension promises.
std::uint32_t full_subgroup_lanes(const Api& vk, const Chip& chip) {
  if (!chip.has(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) return 0;
  const auto control = query_features<VkPhysicalDeviceSubgroupSizeControlFeatures>(
      vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES);
  const auto subgroup = query_properties<VkPhysicalDeviceSubgroupProperties>(
      vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  constexpr VkSubgroupFeatureFlags needed =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  const bool usable = control.computeFullSubgroups && (subgroup.supportedOperations & needed) == needed &&
                      (subgroup.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) && subgroup.subgroupSize > 1;
  return usable ? subgroup.subgroupSize : 0;
}

std::uint32_t widest_chosen_subgroup(const Api& vk, const Chip& chip) {
  const auto control = query_features<VkPhysicalDeviceSubgroupSizeControlFeatures>(
      vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES);
  const auto sizes = query_properties<VkPhysicalDeviceSubgroupSizeControlProperties>(
      vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES);
  const bool varies = sizes.minSubgroupSize > 1 && sizes.minSubgroupSize < sizes.maxSubgroupSize;
  return control.subgroupSizeControl && varies ? sizes.maxSubgroupSize : 0;
}

void read_capabilities(const Api& vk, Chip& chip) {
  VkPhysicalDeviceFeatures2 features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  vk.GetPhysicalDeviceFeatures2(chip.handle, &features);
  chip.features = features.features;
  Capabilities& can = chip.info.capabilities;
  can.doubles = chip.features.shaderFloat64;
  can.int64 = chip.features.shaderInt64;
  can.timers = chip.timestamp_bits != 0;
  can.subgroup_lanes = full_subgroup_lanes(vk, chip);
  if (can.subgroup_lanes != 0) chip.widest_chosen_subgroup = widest_chosen_subgroup(vk, chip);
  if (!chip.has(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME)) return;

  const VkPhysicalDeviceExternalBufferInfo buffer{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
                                                  .usage = buffer_usage,
                                                  .handleType = shared_handle_type};
  VkExternalBufferProperties external{.sType = VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
  vk.GetPhysicalDeviceExternalBufferProperties(chip.handle, &buffer, &external);

  const VkExternalMemoryFeatureFlags sharing = external.externalMemoryProperties.externalMemoryFeatures;
  can.export_memory = sharing & VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT;
  can.import_memory = sharing & VK_EXTERNAL_MEMORY_FEATURE_IMPORTABLE_BIT;
  chip.shares_only_dedicated = sharing & VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT;
}

/// By NVIDIA's extension, since the common one needs a newer glslang than Debian 12 has. Every chip with it has that
/// shape, and subgroups of 32.
bool multiplies_halves(const Api& vk, const Chip& chip) {
  return chip.has(VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME) && chip.has(VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME) &&
         chip.has(VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME) && chip.info.limits.view_alignment <= 16 &&
         query_features<VkPhysicalDeviceCooperativeMatrixFeaturesNV>(
             vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV)
             .cooperativeMatrix;
}

void read_identity(const Api& vk, Chip& chip) {
  const auto id =
      query_properties<VkPhysicalDeviceIDProperties>(vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
  std::ranges::copy(id.deviceUUID, chip.info.uuid.begin());
  std::ranges::copy(id.driverUUID, chip.driver_uuid.begin());
  chip.info.native_language = "glsl";
  if (chip.has(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    chip.info.compute_units = query_properties<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
                                  vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
                                  .shaderSMCount;
  if (chip.has(VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME))
    chip.info.compute_units = query_properties<VkPhysicalDeviceShaderCoreProperties2AMD>(
                                  vk, chip, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD)
                                  .activeComputeUnitCount;
}

/// Returns what the chip lacks, or null.
const char* examine(const Api& vk, Chip& chip) {
  VkPhysicalDeviceProperties properties{};
  vk.GetPhysicalDeviceProperties(chip.handle, &properties);
  chip.info.name = properties.deviceName;
  chip.info.kind = kind_of(properties.deviceType);
  chip.limits = properties.limits;
  if (properties.apiVersion < VK_API_VERSION_1_1) return "Vulkan 1.1";
  choose_queue(vk, chip);
  if (!chip.info.compute) return "a compute queue";
  chip.extensions = enumerate<VkExtensionProperties>("list a device's extensions",
                                                     vk.EnumerateDeviceExtensionProperties, chip.handle, nullptr);
  read_memory(vk, chip);
  read_limits(vk, chip);
  read_capabilities(vk, chip);
  chip.info.capabilities.few_registers = properties.vendorID == intel_vendor;
  chip.info.capabilities.only_small_points = chip.features.largePoints == VK_FALSE;
  chip.multiplies_halves = multiplies_halves(vk, chip);
  read_identity(vk, chip);
  if (chip.info.limits.lanes < Limits{}.lanes) return "groups of 256 lanes";
  return chip.info.limits.views < Limits{}.views ? "8 storage buffers in one kernel" : nullptr;
}

Chip choose_chip(const Instance& instance, const Options& options) {
  std::vector<Chip> chips = find_chips(instance);
  if (options.index >= chips.size())
    fail(ErrorCode::unavailable, "Vulkan has no device {}: it has {}", options.index, chips.size());
  Chip& chip = chips[options.index];
  if (options.render && !chip.info.render)
    throw Error(ErrorCode::unavailable, chip.info.name + " has no queue that both draws and computes");
  if (!options.subgroups) chip.info.capabilities.subgroup_lanes = 0;
  if (!options.render) chip.info.limits.texture_size = chip.info.limits.texture_layers = 0;
  return std::move(chip);
}

}  // namespace

std::vector<Chip> find_chips(const Instance& instance) {
  const Api& vk = instance.api;
  std::vector<Chip> chips;
  std::string reason = "the installed Vulkan drivers found no usable device";

  // With no device at all, the loader fails instead of counting none.
  if (std::uint32_t count = 0; vk.EnumeratePhysicalDevices(instance.handle, &count, nullptr) < 0)
    throw Error(ErrorCode::unavailable, reason);
  for (VkPhysicalDevice handle :
       enumerate<VkPhysicalDevice>("list its devices", vk.EnumeratePhysicalDevices, instance.handle)) {
    Chip chip{.handle = handle};
    chip.info.index = count_of(chips);
    if (const char* lack = examine(vk, chip))
      reason += fmt::format("; {} lacks {}", chip.info.name, lack);
    else
      chips.push_back(std::move(chip));
  }

  if (chips.empty()) throw Error(ErrorCode::unavailable, reason);
  // The loader unloads a driver with its last instance, and drivers leak, or fail to load, when that happens often.
  // Volatile, or the compiler drops the pointer and leak checkers report it.
  [[maybe_unused]] static const Instance* volatile keeps_drivers_loaded = new Instance({});
  return chips;
}

Gpu::Gpu(const Options& options)
    : instance(options),
      chip(choose_chip(instance, options)),
      vk(instance.api),
      labels(instance.enabled(VK_EXT_DEBUG_UTILS_EXTENSION_NAME)),
      presents(instance.enabled(VK_KHR_SURFACE_EXTENSION_NAME) && chip.has(VK_KHR_SWAPCHAIN_EXTENSION_NAME)) {
  // Robust buffer access stays off: it would put a bounds check on every access of every kernel.
  const VkPhysicalDeviceFeatures features{.fullDrawIndexUint32 = options.render && chip.features.fullDrawIndexUint32,
                                          .largePoints = options.render && chip.features.largePoints,
                                          .samplerAnisotropy = options.render && chip.features.samplerAnisotropy,
                                          .shaderFloat64 = chip.features.shaderFloat64,
                                          .shaderInt64 = chip.features.shaderInt64};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue_info{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = chip.queue_family,
                                           .queueCount = 1,
                                           .pQueuePriorities = &priority};
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queue_info,
                          .pEnabledFeatures = &features};
  std::vector<const char*> extensions;
  if (presents) extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  if (chip.info.capabilities.export_memory || chip.info.capabilities.import_memory)
    extensions.push_back(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);

  VkPhysicalDeviceSubgroupSizeControlFeatures subgroups{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES,
      .subgroupSizeControl = chip.widest_chosen_subgroup != 0,
      .computeFullSubgroups = VK_TRUE};
  if (chip.info.capabilities.subgroup_lanes != 0) {
    extensions.push_back(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
    chain(info, subgroups);
  }

  VkPhysicalDeviceCooperativeMatrixFeaturesNV matrices{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV, .cooperativeMatrix = VK_TRUE};
  VkPhysicalDeviceVulkanMemoryModelFeatures memory_model{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES,
      .vulkanMemoryModel = VK_TRUE,
      .vulkanMemoryModelDeviceScope = VK_TRUE};
  VkPhysicalDeviceShaderFloat16Int8Features halves{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, .shaderFloat16 = VK_TRUE};
  if (chip.multiplies_halves) {
    extensions.insert(extensions.end(),
                      {VK_NV_COOPERATIVE_MATRIX_EXTENSION_NAME, VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME,
                       VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME});
    chain(info, matrices);
    chain(info, memory_model);
    chain(info, halves);
  }

  // Of what the subset leaves out, the hal offers only comparing samplers.
  VkPhysicalDevicePortabilitySubsetFeaturesKHR subset{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR};
  if (chip.has(VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME);
    compares_in_samplers = query_features<decltype(subset)>(vk, chip, subset.sType).mutableComparisonSamplers;
    subset.mutableComparisonSamplers = options.render && compares_in_samplers;
    chain(info, subset);
  }

  info.enabledExtensionCount = count_of(extensions);
  info.ppEnabledExtensionNames = extensions.data();
  check(vk.CreateDevice(chip.handle, &info, nullptr, &device), "open " + chip.info.name);

#define GIMBAL_LOAD(name) vk.name = reinterpret_cast<PFN_vk##name>(vk.GetDeviceProcAddr(device, "vk" #name));
  GIMBAL_VULKAN_DEVICE_FUNCTIONS(GIMBAL_LOAD)
#undef GIMBAL_LOAD
  vk.GetDeviceQueue(device, chip.queue_family, 0, &queue);
}

void Gpu::name(VkObjectType type, std::uint64_t object, std::string_view label) const {
  if (!labels || label.empty()) return;
  const std::string text(label);
  const VkDebugUtilsObjectNameInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                           .objectType = type,
                                           .objectHandle = object,
                                           .pObjectName = text.c_str()};
  vk.SetDebugUtilsObjectNameEXT(device, &info);
}

}  // namespace gimbal::hal::backend::vulkan
