#include "surface.hpp"

#include <algorithm>

namespace gimbal::hal::backend::vulkan {
namespace {

constexpr std::uint64_t acquire_nanoseconds = 1'000'000'000;  // A hidden window may never return an image.

/// Every window system's create info has this layout, so none of their headers is needed.
struct WindowInfo {
  VkStructureType sType;
  const void* pNext;
  VkFlags flags;
  std::uintptr_t first;
  std::uintptr_t second;
};

Unique<VkSurfaceKHR, VkInstance> make_surface(const Gpu& gpu, const SurfaceDesc& desc) {
  const WindowExtension extension = window_extension(desc.system);
  if (!gpu.presents || !gpu.instance.enabled(extension.name))
    fail(ErrorCode::unsupported, "{} cannot show this window: its driver lacks {}", gpu.chip.info.name,
         gpu.presents ? extension.name : VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  const bool has_display = desc.system != WindowSystem::metal_layer && desc.system != WindowSystem::android;
  const WindowInfo info{extension.type, nullptr, 0,
                        has_display ? reinterpret_cast<std::uintptr_t>(desc.display) : desc.window, desc.window};
  using Create = VkResult(VKAPI_PTR*)(VkInstance, const WindowInfo*, const VkAllocationCallbacks*, VkSurfaceKHR*);
  VkSurfaceKHR surface{};
  check(reinterpret_cast<Create>(gpu.instance.find(extension.function))(gpu.instance.handle, &info, nullptr, &surface),
        "create a surface");
  return {gpu.instance.handle, surface, gpu.vk.DestroySurfaceKHR};
}

/// A blit keeps the bytes only between formats that are both sRGB, or both not.
bool keeps_bytes(const VkSurfaceFormatKHR& offer, bool srgb) {
  constexpr std::array plain{VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_A8B8G8R8_UNORM_PACK32};
  constexpr std::array encoded{VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_A8B8G8R8_SRGB_PACK32};
  return offer.colorSpace == VK_COLOR_SPACE_SRGB_NONLINEAR_KHR &&
         std::ranges::count(srgb ? encoded : plain, offer.format) != 0;
}

}  // namespace

Surface::Surface(const Gpu& gpu, const SurfaceDesc& desc) : gpu_(gpu), surface_(make_surface(gpu, desc)) {
  const VkSurfaceKHR surface = surface_;
  VkBool32 supported = VK_FALSE;
  check(gpu.vk.GetPhysicalDeviceSurfaceSupportKHR(gpu.chip.handle, gpu.chip.queue_family, surface, &supported),
        "ask about a window");
  if (!supported)
    throw Error(ErrorCode::unsupported, gpu.chip.info.name + " cannot show this window; choose the display's device");
  formats_ = enumerate<VkSurfaceFormatKHR>("list a window's formats", gpu.vk.GetPhysicalDeviceSurfaceFormatsKHR,
                                           gpu.chip.handle, surface);
  const auto modes = enumerate<VkPresentModeKHR>(
      "list a window's modes", gpu.vk.GetPhysicalDeviceSurfacePresentModesKHR, gpu.chip.handle, surface);
  for (const VkPresentModeKHR mode : {VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_IMMEDIATE_KHR})
    if (!desc.vsync && std::ranges::count(modes, mode) != 0) mode_ = mode;
}

std::optional<Surface::Frame> Surface::draw(const Recording& recording, const Texture& texture, std::uint64_t ticket) {
  survives(std::exchange(last_present_, VK_SUCCESS), "show the last frame");
  Frame frame;
  VkResult result = VK_ERROR_OUT_OF_DATE_KHR;
  // The window may change between being measured and being asked for an image.
  for (int attempt = 0; attempt < 2 && result == VK_ERROR_OUT_OF_DATE_KHR; ++attempt) {
    if (lost_ || !fit_swapchain(texture)) return std::nullopt;
    frame.acquired = acquired_[ticket % max_in_flight];
    result =
        gpu_.vk.AcquireNextImageKHR(gpu_.device, swapchain_, acquire_nanoseconds, frame.acquired, {}, &frame.index);
    survives(result, "take a window's next image");
  }
  if (result != VK_SUCCESS && result != VK_SUBOPTIMAL_KHR) return std::nullopt;
  frame.drawn = drawn_[frame.index];
  stale_ = true;  // Until `show`: if the submission fails, the image and its semaphore cannot be used again.

  const VkImage image = images_[frame.index];
  const VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  const VkImageSubresourceLayers layer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  const VkImageBlit blit{
      .srcSubresource = layer,
      .srcOffsets = {{}, texture.corner(0)},
      .dstSubresource = layer,
      .dstOffsets = {{}, {static_cast<std::int32_t>(extent_.width), static_cast<std::int32_t>(extent_.height), 1}}};
  const bool scaled = extent_.width != texture.desc.width || extent_.height != texture.desc.height;
  constexpr VkImageLayout target = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  recording.change_layout(image, whole, VK_IMAGE_LAYOUT_UNDEFINED, target, transfer_scope, transfer_scope);
  gpu_.vk.CmdBlitImage(recording.commands(), texture.handle, image_layout, image, target, 1, &blit,
                       scaled ? VK_FILTER_LINEAR : VK_FILTER_NEAREST);
  // This also holds back later submissions, which may write the texture.
  recording.change_layout(image, whole, target, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, transfer_scope,
                          {device_scope.stages, 0});
  return frame;
}

bool Surface::show(const Frame& frame) noexcept {
  const VkPresentInfoKHR info{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                              .waitSemaphoreCount = 1,
                              .pWaitSemaphores = &frame.drawn,
                              .swapchainCount = 1,
                              .pSwapchains = swapchain_.address(),
                              .pImageIndices = &frame.index};
  // The ticket is spent, so a failure is left for the next frame to report.
  last_present_ = gpu_.vk.QueuePresentKHR(gpu_.queue, &info);
  stale_ = last_present_ < 0;
  return !stale_;
}

bool Surface::fit_swapchain(const Texture& texture) {
  VkSurfaceCapabilitiesKHR window{};
  if (!survives(gpu_.vk.GetPhysicalDeviceSurfaceCapabilitiesKHR(gpu_.chip.handle, surface_, &window),
                "measure a window"))
    return false;
  VkExtent2D extent = window.currentExtent;
  if (extent.width == ~0U)  // As on Wayland, where the window takes the size of what it shows.
    extent = {std::min(std::max(texture.desc.width, window.minImageExtent.width), window.maxImageExtent.width),
              std::min(std::max(texture.desc.height, window.minImageExtent.height), window.maxImageExtent.height)};
  if (extent.width == 0 || extent.height == 0) return false;
  const bool srgb = texture.desc.format == Format::rgba8_srgb;
  if (!stale_ && extent.width == extent_.width && extent.height == extent_.height && srgb == srgb_) return true;
  return make_swapchain(window, extent, srgb);
}

bool Surface::make_swapchain(const VkSurfaceCapabilitiesKHR& window, VkExtent2D extent, bool srgb) {
  const auto format = std::ranges::find_if(formats_, [&](const auto& offer) { return keeps_bytes(offer, srgb); });
  if (format == formats_.end() || (window.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT) == 0)
    fail(ErrorCode::unsupported, "this window cannot show a texture of format {}", srgb ? "rgba8_srgb" : "rgba8");
  drop_swapchain();
  const VkCompositeAlphaFlagsKHR alphas = window.supportedCompositeAlpha;
  const bool upright = (window.supportedTransforms & VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR) != 0;
  const VkSwapchainCreateInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
      .surface = surface_,
      .minImageCount =
          std::min(std::max(window.minImageCount, 3U), window.maxImageCount != 0 ? window.maxImageCount : ~0U),
      .imageFormat = format->format,
      .imageColorSpace = format->colorSpace,
      .imageExtent = extent,
      .imageArrayLayers = 1,
      .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
      .preTransform = upright ? VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR : window.currentTransform,
      .compositeAlpha = static_cast<VkCompositeAlphaFlagBitsKHR>(alphas & (~alphas + 1)),  // The lowest bit is opaque.
      .presentMode = mode_,
      .clipped = VK_TRUE};
  VkSwapchainKHR swapchain{};
  if (!survives(gpu_.vk.CreateSwapchainKHR(gpu_.device, &info, nullptr, &swapchain), "create a swapchain"))
    return false;
  swapchain_ = {gpu_.device, swapchain, gpu_.vk.DestroySwapchainKHR};
  images_ = enumerate<VkImage>("list a window's images", gpu_.vk.GetSwapchainImagesKHR, gpu_.device, swapchain);
  const auto add_semaphores = [&](std::vector<Unique<VkSemaphore>>& semaphores, std::size_t count) {
    const VkSemaphoreCreateInfo plain{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    while (semaphores.size() < count)
      semaphores.push_back(gpu_.make(gpu_.vk.CreateSemaphore, gpu_.vk.DestroySemaphore, plain, "create a semaphore"));
  };
  add_semaphores(acquired_, max_in_flight);
  add_semaphores(drawn_, images_.size());
  extent_ = extent;
  srgb_ = srgb;
  stale_ = false;
  return true;
}

void Surface::drop_swapchain() noexcept {
  stale_ = true;
  if (!swapchain_) return;
  gpu_.vk.QueueWaitIdle(gpu_.queue);  // Vulkan 1.1 has no other way to learn that a present is done.
  swapchain_ = {};
  acquired_.clear();
  drawn_.clear();
}

/// False if the window changed or went away. Any other failure throws.
bool Surface::survives(VkResult result, std::string_view action) {
  if (result >= 0) return true;
  stale_ = true;
  lost_ = result == VK_ERROR_SURFACE_LOST_KHR;
  if (!lost_ && result != VK_ERROR_OUT_OF_DATE_KHR) fail(result, action);
  return false;
}

}  // namespace gimbal::hal::backend::vulkan
