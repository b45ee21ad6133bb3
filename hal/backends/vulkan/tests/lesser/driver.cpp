#include "driver.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace gimbal::test {
namespace {

LesserDriver state;

template <class Function> Function* mesa(const char* name) {
  static void* const library = dlopen("libvulkan_lvp.so", RTLD_NOW | RTLD_LOCAL);
  return library ? reinterpret_cast<Function*>(dlsym(library, name)) : nullptr;
}

/// Mesa's function. No two that are replaced have the same type.
template <class Pointer> Pointer real = nullptr;

template <class T> T* find_link(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link && link->sType != type) link = link->pNext;
  return reinterpret_cast<T*>(const_cast<VkBaseInStructure*>(link));
}

bool runs_out(int& count) { return count > 0 && --count == 0; }

template <class... Arguments> VkResult may_fail(Arguments... arguments) {
  if (runs_out(state.calls_to_failure)) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return real<VkResult (*)(Arguments...)>(arguments...);
}

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* work, VkFence fence) {
  if (runs_out(state.submissions_to_failure)) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  return real<PFN_vkQueueSubmit>(queue, count, work, fence);
}

/// The work still ends, as it does on a lost device.
template <class... Arguments> VkResult may_be_lost(Arguments... arguments) {
  const VkResult result = real<VkResult (*)(Arguments...)>(arguments...);
  return state.lost ? VK_ERROR_DEVICE_LOST : result;
}

void lessen(VkPhysicalDeviceProperties& properties) {
  properties.apiVersion = VK_API_VERSION_1_1;
  properties.vendorID = state.vendor;
  properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  VkPhysicalDeviceLimits& limits = properties.limits;
  limits.maxMemoryAllocationCount = state.allocations;
  limits.maxSamplerAllocationCount = state.samplers;
  limits.bufferImageGranularity = 131072;
  limits.minStorageBufferOffsetAlignment = limits.minUniformBufferOffsetAlignment = 256;
  limits.maxUniformBufferRange = limits.maxComputeSharedMemorySize = 16384;
  limits.maxPerStageDescriptorStorageBuffers = 8;
  limits.maxPerStageDescriptorSamplers = limits.maxPerStageDescriptorSampledImages = 16;
  limits.maxComputeWorkGroupInvocations = limits.maxComputeWorkGroupSize[0] = limits.maxComputeWorkGroupSize[1] = 256;
  limits.maxComputeWorkGroupSize[2] = 64;
  limits.maxImageDimension2D = limits.maxImageDimensionCube = 4096;
  limits.maxFramebufferWidth = limits.maxFramebufferHeight = 4096;
  limits.maxViewportDimensions[0] = limits.maxViewportDimensions[1] = 4096;
  limits.viewportBoundsRange[0] = -8192;
  limits.viewportBoundsRange[1] = 8191;
  limits.maxImageArrayLayers = 256;
  limits.maxColorAttachments = 4;
  limits.maxSamplerAnisotropy = 1;
}

void properties(VkPhysicalDevice chip, VkPhysicalDeviceProperties* answer) {
  real<PFN_vkGetPhysicalDeviceProperties>(chip, answer);
  lessen(*answer);
}

void more_properties(VkPhysicalDevice chip, VkPhysicalDeviceProperties2* answer) {
  real<PFN_vkGetPhysicalDeviceProperties2>(chip, answer);
  lessen(answer->properties);
  if (auto* subset = find_link<VkPhysicalDevicePortabilitySubsetPropertiesKHR>(
          answer->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_PROPERTIES_KHR))
    subset->minVertexInputBindingStrideAlignment = state.stride_step;
  if (auto* id =
          find_link<VkPhysicalDeviceIDProperties>(answer->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES)) {
    id->deviceUUID[0] = 1;
    id->driverUUID[0] = state.driver_uuid;
  }
}

/// The conformance cases draw large points. Nothing needs the others.
void features(VkPhysicalDevice, VkPhysicalDeviceFeatures2* answer) {
  answer->features = {.robustBufferAccess = VK_TRUE, .largePoints = VK_TRUE};
  if (auto* subset = find_link<VkPhysicalDevicePortabilitySubsetFeaturesKHR>(
          answer->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR))
    *subset = {.sType = subset->sType,
               .pNext = subset->pNext,
               .events = VK_TRUE,
               .mutableComparisonSamplers = state.compares_in_samplers};
}

VkResult extensions(VkPhysicalDevice, const char*, std::uint32_t* count, VkExtensionProperties* answer) {
  constexpr std::array<VkExtensionProperties, 3> all{{{VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME, 1},
                                                      {VK_KHR_SWAPCHAIN_EXTENSION_NAME, 70},
                                                      {VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME, 1}}};
  *count = answer ? std::min<std::uint32_t>(*count, all.size()) : all.size();
  if (answer) std::copy_n(all.begin(), *count, answer);
  return *count == all.size() ? VK_SUCCESS : VK_INCOMPLETE;
}

VkResult image_limits(VkPhysicalDevice chip, VkFormat format, VkImageType type, VkImageTiling tiling,
                      VkImageUsageFlags usage, VkImageCreateFlags flags, VkImageFormatProperties* answer) {
  if (format == VK_FORMAT_D32_SFLOAT && !state.draws_to_depth32f) return VK_ERROR_FORMAT_NOT_SUPPORTED;
  const VkResult result =
      real<PFN_vkGetPhysicalDeviceImageFormatProperties>(chip, format, type, tiling, usage, flags, answer);
  if (format == VK_FORMAT_R32G32B32A32_SFLOAT) answer->sampleCounts = VK_SAMPLE_COUNT_1_BIT;
  return result;
}

// The host cannot reach the first type, and the second needs flushes, so using it is a fault.
constexpr std::uint32_t incoherent_type = 1;

void memory_types(VkPhysicalDevice, VkPhysicalDeviceMemoryProperties* answer) {
  *answer = {.memoryTypeCount = 3,
             .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
                             {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, 1},
                             {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 1}},
             .memoryHeapCount = 2,
             .memoryHeaps = {{1U << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {1U << 30, 0}}};
}

void lessen(VkMemoryRequirements& needs) {
  needs.memoryTypeBits = 0b111;
  needs.alignment = 4096;
}
void lessen(VkMemoryRequirements2& needs) { lessen(needs.memoryRequirements); }

template <class Object, class Needs> void memory_needs(VkDevice device, Object object, Needs* answer) {
  real<void (*)(VkDevice, Object, Needs*)>(device, object, answer);
  lessen(*answer);
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* host,
                  VkDeviceMemory* memory) {
  if (info->memoryTypeIndex == incoherent_type) return VK_ERROR_UNKNOWN;
  if (info->allocationSize > state.largest_allocation) return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  VkMemoryAllocateInfo plain = *info;
  plain.memoryTypeIndex = 0;
  return may_fail(device, &std::as_const(plain), host, memory);
}

VkResult create_device(VkPhysicalDevice chip, const VkDeviceCreateInfo* info, const VkAllocationCallbacks* host,
                       VkDevice* device) {
  state.features = *info->pEnabledFeatures;
  const auto* subset = find_link<VkPhysicalDevicePortabilitySubsetFeaturesKHR>(
      info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PORTABILITY_SUBSET_FEATURES_KHR);
  state.subset = subset ? *subset : VkPhysicalDevicePortabilitySubsetFeaturesKHR{};
  std::vector<const char*> names(info->ppEnabledExtensionNames,
                                 info->ppEnabledExtensionNames + info->enabledExtensionCount);
  state.extensions.assign(names.begin(), names.end());
  std::erase(names, std::string_view(VK_KHR_PORTABILITY_SUBSET_EXTENSION_NAME));
  VkDeviceCreateInfo known = *info;
  known.enabledExtensionCount = names.size();
  known.ppEnabledExtensionNames = names.data();
  return may_fail(chip, &std::as_const(known), host, device);
}

VkResult next_of(std::vector<VkResult>& script) {
  if (script.empty()) return VK_SUCCESS;
  const VkResult result = script.back();
  script.pop_back();
  return result;
}

VkResult acquire(VkDevice device, VkSwapchainKHR swapchain, std::uint64_t timeout, VkSemaphore semaphore, VkFence fence,
                 std::uint32_t* index) {
  const VkResult result = next_of(state.acquires);
  if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) return result;
  const VkResult actual = real<PFN_vkAcquireNextImageKHR>(device, swapchain, timeout, semaphore, fence, index);
  return actual != VK_SUCCESS ? actual : result;
}

VkResult present(VkQueue queue, const VkPresentInfoKHR* info) {
  const VkResult actual = real<PFN_vkQueuePresentKHR>(queue, info);
  return actual != VK_SUCCESS ? actual : next_of(state.presents);
}

VkResult window_support(VkPhysicalDevice, std::uint32_t, VkSurfaceKHR, VkBool32* supported) {
  *supported = state.has_display ? VK_TRUE : VK_FALSE;
  return VK_SUCCESS;
}

VkResult window_abilities(VkPhysicalDevice chip, VkSurfaceKHR surface, VkSurfaceCapabilitiesKHR* abilities) {
  const VkResult result = real<PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR>(chip, surface, abilities);
  if (!state.window_takes_blits) abilities->supportedUsageFlags = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  return result;
}

VkResult window_formats(VkPhysicalDevice chip, VkSurfaceKHR surface, std::uint32_t* count,
                        VkSurfaceFormatKHR* formats) {
  if (state.only_window_format == VK_FORMAT_UNDEFINED)
    return real<PFN_vkGetPhysicalDeviceSurfaceFormatsKHR>(chip, surface, count, formats);
  *count = 1;
  if (formats) *formats = {state.only_window_format, VK_COLOR_SPACE_SRGB_NONLINEAR_KHR};
  return VK_SUCCESS;
}

template <class... Arguments> VkResult create_swapchain(Arguments... arguments) {
  ++state.swapchains;
  return may_fail(arguments...);
}

PFN_vkVoidFunction replace(std::string_view name, PFN_vkVoidFunction original);

PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
  return replace(name, real<PFN_vkGetDeviceProcAddr>(device, name));
}

template <class Pointer> PFN_vkVoidFunction stand_in(PFN_vkVoidFunction original, Pointer replacement) {
  real<Pointer> = reinterpret_cast<Pointer>(original);
  return reinterpret_cast<PFN_vkVoidFunction>(replacement);
}

PFN_vkVoidFunction replace(std::string_view name, PFN_vkVoidFunction original) {
  if (!original) return nullptr;
#define REPLACE(function, replacement) \
  if (name == #function) return stand_in<PFN_##function>(original, replacement)
  REPLACE(vkGetDeviceProcAddr, device_function);
  REPLACE(vkGetPhysicalDeviceProperties, properties);
  REPLACE(vkGetPhysicalDeviceProperties2, more_properties);
  REPLACE(vkGetPhysicalDeviceFeatures2, features);
  REPLACE(vkEnumerateDeviceExtensionProperties, extensions);
  REPLACE(vkGetPhysicalDeviceImageFormatProperties, image_limits);
  REPLACE(vkGetPhysicalDeviceMemoryProperties, memory_types);
  REPLACE(vkGetBufferMemoryRequirements, memory_needs);
  REPLACE(vkGetBufferMemoryRequirements2, memory_needs);
  REPLACE(vkGetImageMemoryRequirements, memory_needs);
  REPLACE(vkGetImageMemoryRequirements2, memory_needs);
  REPLACE(vkAllocateMemory, allocate);
  REPLACE(vkCreateDevice, create_device);
  REPLACE(vkGetPhysicalDeviceSurfaceSupportKHR, window_support);
  REPLACE(vkGetPhysicalDeviceSurfaceCapabilitiesKHR, window_abilities);
  REPLACE(vkGetPhysicalDeviceSurfaceFormatsKHR, window_formats);
  REPLACE(vkCreateSwapchainKHR, create_swapchain);
  REPLACE(vkAcquireNextImageKHR, acquire);
  REPLACE(vkQueuePresentKHR, present);
  REPLACE(vkWaitForFences, may_be_lost);
  REPLACE(vkGetFenceStatus, may_be_lost);
  REPLACE(vkAllocateCommandBuffers, may_fail);
  REPLACE(vkAllocateDescriptorSets, may_fail);
  REPLACE(vkBindBufferMemory, may_fail);
  REPLACE(vkBindImageMemory, may_fail);
  REPLACE(vkCreateBuffer, may_fail);
  REPLACE(vkCreateCommandPool, may_fail);
  REPLACE(vkCreateComputePipelines, may_fail);
  REPLACE(vkCreateDescriptorPool, may_fail);
  REPLACE(vkCreateDescriptorSetLayout, may_fail);
  REPLACE(vkCreateFence, may_fail);
  REPLACE(vkCreateFramebuffer, may_fail);
  REPLACE(vkCreateGraphicsPipelines, may_fail);
  REPLACE(vkCreateImage, may_fail);
  REPLACE(vkCreateImageView, may_fail);
  REPLACE(vkCreatePipelineLayout, may_fail);
  REPLACE(vkCreateQueryPool, may_fail);
  REPLACE(vkCreateRenderPass, may_fail);
  REPLACE(vkCreateSampler, may_fail);
  REPLACE(vkCreateShaderModule, may_fail);
  REPLACE(vkMapMemory, may_fail);
  REPLACE(vkQueueSubmit, submit);
#undef REPLACE
  return original;
}

}  // namespace

LesserDriver* use_lesser_driver() {
  for (const char* variable : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES"}) setenv(variable, GIMBAL_LESSER_MANIFEST, 1);
  state = {};
  return mesa<void()>("vk_icdGetInstanceProcAddr") ? &state : nullptr;
}

// What the loader calls.
extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* version) {
  return mesa<VkResult(std::uint32_t*)>("vk_icdNegotiateLoaderICDInterfaceVersion")(version);
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
  return replace(name, mesa<PFN_vkVoidFunction(VkInstance, const char*)>("vk_icdGetInstanceProcAddr")(instance, name));
}

}  // namespace gimbal::test
