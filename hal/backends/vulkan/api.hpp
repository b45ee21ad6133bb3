#pragma once

#define VK_NO_PROTOTYPES
#define VK_ENABLE_BETA_EXTENSIONS  // For the portability subset.
#include <vulkan/vulkan.h>
#include <driver_support.hpp>
#include <gimbal/support/fail.hpp>

#include <utility>

// clang-format off
#define GIMBAL_VULKAN_INSTANCE_FUNCTIONS(X) \
  X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) X(CreateDevice) \
  X(GetDeviceProcAddr) X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties)  \
  X(GetPhysicalDeviceFormatProperties) \
  X(GetPhysicalDeviceImageFormatProperties) X(GetPhysicalDeviceExternalBufferProperties) \
  X(CreateDebugUtilsMessengerEXT) X(DestroyDebugUtilsMessengerEXT) X(SetDebugUtilsObjectNameEXT) \
  X(CmdBeginDebugUtilsLabelEXT) X(CmdEndDebugUtilsLabelEXT) \
  X(DestroySurfaceKHR) X(GetPhysicalDeviceSurfaceSupportKHR) X(GetPhysicalDeviceSurfaceCapabilitiesKHR) \
  X(GetPhysicalDeviceSurfaceFormatsKHR) X(GetPhysicalDeviceSurfacePresentModesKHR)

#define GIMBAL_VULKAN_DEVICE_FUNCTIONS(X) \
  X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit) X(QueueWaitIdle) \
  X(CreateFence) X(DestroyFence) X(ResetFences) X(GetFenceStatus) X(WaitForFences) \
  X(CreateSemaphore) X(DestroySemaphore) X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults) \
  X(AllocateMemory) X(FreeMemory) X(MapMemory) X(GetMemoryFdKHR) \
  X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements2) X(BindBufferMemory) \
  X(CreateImage) X(DestroyImage) X(GetImageMemoryRequirements2) X(BindImageMemory) \
  X(CreateImageView) X(DestroyImageView) X(CreateSampler) X(DestroySampler) \
  X(CreateRenderPass) X(DestroyRenderPass) X(CreateFramebuffer) X(DestroyFramebuffer) \
  X(CreateShaderModule) X(DestroyShaderModule) X(CreatePipelineLayout) X(DestroyPipelineLayout) \
  X(CreateComputePipelines) X(CreateGraphicsPipelines) X(DestroyPipeline) \
  X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) X(CreateDescriptorPool) X(DestroyDescriptorPool) \
  X(ResetDescriptorPool) X(AllocateDescriptorSets) X(UpdateDescriptorSets) \
  X(CreateCommandPool) X(DestroyCommandPool) X(ResetCommandPool) X(AllocateCommandBuffers) \
  X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdPipelineBarrier) X(CmdBindPipeline) X(CmdBindDescriptorSets) \
  X(CmdDispatch) X(CmdCopyBuffer) X(CmdCopyImage) X(CmdFillBuffer) X(CmdUpdateBuffer) X(CmdResetQueryPool) X(CmdWriteTimestamp) \
  X(CmdCopyBufferToImage) X(CmdCopyImageToBuffer) X(CmdBlitImage) X(CmdResolveImage) X(CmdBeginRenderPass) \
  X(CmdEndRenderPass) X(CmdSetViewport) X(CmdSetScissor) X(CmdBindVertexBuffers) X(CmdBindIndexBuffer) \
  X(CmdDraw) X(CmdDrawIndexed) X(CmdDrawIndirect) X(CmdDrawIndexedIndirect) \
  X(CreateSwapchainKHR) X(DestroySwapchainKHR) X(GetSwapchainImagesKHR) X(AcquireNextImageKHR) X(QueuePresentKHR)
// clang-format on

namespace gimbal::hal::backend::vulkan {

/// A function is null if its extension is off.
struct Api {
#define GIMBAL_DECLARE(name) PFN_vk##name name = nullptr;
  GIMBAL_VULKAN_INSTANCE_FUNCTIONS(GIMBAL_DECLARE)
  GIMBAL_VULKAN_DEVICE_FUNCTIONS(GIMBAL_DECLARE)
#undef GIMBAL_DECLARE
};

/// Throws "Vulkan could not ACTION: why", with the code that fits.
[[noreturn]] void fail(VkResult result, std::string_view action);

inline void check(VkResult result, std::string_view action) {
  if (result < 0) fail(result, action);
}

template <class Range> std::uint32_t count_of(const Range& range) { return static_cast<std::uint32_t>(range.size()); }

/// Vulkan's way of returning a list: one call for the count and one for the items.
template <class T, class Function, class... Arguments>
std::vector<T> enumerate(std::string_view action, Function function, Arguments... arguments) {
  std::uint32_t count = 0;
  check(function(arguments..., &count, nullptr), action);
  std::vector<T> items(count);
  check(function(arguments..., &count, items.data()), action);
  items.resize(count);
  return items;
}

/// Puts `link` into the structure chain of `head`.
template <class Head, class Link> void chain(Head& head, Link& link) {
  link.pNext = const_cast<void*>(head.pNext);
  head.pNext = &link;
}

bool has_extension(std::span<const VkExtensionProperties> extensions, std::string_view name);

/// Owns a handle that its parent destroys.
template <class T, class Parent = VkDevice> class Unique {
public:
  using Destroy = void(VKAPI_PTR*)(Parent, T, const VkAllocationCallbacks*);
  Unique() = default;
  Unique(Parent parent, T handle, Destroy destroy) : parent_(parent), handle_(handle), destroy_(destroy) {}
  Unique(Unique&& other) noexcept
      : parent_(other.parent_), handle_(std::exchange(other.handle_, T{})), destroy_(other.destroy_) {}
  Unique& operator=(Unique other) noexcept {
    std::swap(parent_, other.parent_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Unique() {
    if (handle_) destroy_(parent_, handle_, nullptr);
  }
  operator T() const { return handle_; }
  const T* address() const { return &handle_; }

private:
  Parent parent_{};
  T handle_{};
  Destroy destroy_ = nullptr;
};

/// How one window system makes a surface.
struct WindowExtension {
  const char* name;
  const char* function;
  VkStructureType type;
};

WindowExtension window_extension(WindowSystem system);

/// Each device has its own, so that validation and its messages belong to one device.
class Instance {
public:
  explicit Instance(const Options& options);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();
  PFN_vkVoidFunction find(const char* function) const;
  bool enabled(std::string_view extension) const;

  VkInstance handle{};
  Api api;

private:
  std::function<void(std::string_view)> log_;
  std::vector<const char*> extensions_;
  VkDebugUtilsMessengerEXT messenger_{};
};

}  // namespace gimbal::hal::backend::vulkan
