#include "surface.hpp"

#include <algorithm>

namespace gimbal::hal::backend::vulkan {
namespace {

constexpr std::uint64_t acquire_nanoseconds = 1'000'000'000;  // A hidden window may never return an image.
constexpr std::uint64_t frames_between_rebuilds = 60;         // For a swapchain that works, but could be better.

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

constexpr std::array srgb_formats{VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_A8B8G8R8_SRGB_PACK32};
/// Best first. The later ones are of screens with 30, 16 and 15 bits.
constexpr std::array plain_formats{VK_FORMAT_B8G8R8A8_UNORM,           VK_FORMAT_R8G8B8A8_UNORM,
                                   VK_FORMAT_A8B8G8R8_UNORM_PACK32,    VK_FORMAT_A2R10G10B10_UNORM_PACK32,
                                   VK_FORMAT_A2B10G10R10_UNORM_PACK32, VK_FORMAT_R5G6B5_UNORM_PACK16,
                                   VK_FORMAT_B5G6R5_UNORM_PACK16,      VK_FORMAT_A1R5G5B5_UNORM_PACK16};
constexpr std::size_t formats_of_24_bits = 3;
constexpr std::size_t formats_of_4_bytes = 5;

/// Mesa's software driver offers formats that leave an X window black: it sends every pixel as four bytes and, before
/// Mesa 24.1, as 24 bits deep. Those versions do not tell their number, but their Vulkan headers do.
std::span<const VkFormat> formats_that_show(const Gpu& gpu) {
  if (gpu.chip.info.kind != DeviceKind::software) return plain_formats;
  VkPhysicalDeviceProperties properties{};
  gpu.vk.GetPhysicalDeviceProperties(gpu.chip.handle, &properties);
  const bool old = properties.apiVersion < VK_MAKE_API_VERSION(0, 1, 3, 278);
  return std::span(plain_formats).first(old ? formats_of_24_bits : formats_of_4_bytes);
}

}  // namespace

Surface::Surface(Context& context, const SurfaceDesc& desc)
    : context_(context), gpu_(context.gpu), surface_(make_surface(gpu_, desc)), pacer_(WaylandPacer::for_window(desc)) {
  const Gpu& gpu = gpu_;
  const VkSurfaceKHR surface = surface_;
  VkBool32 supported = VK_FALSE;
  check(gpu.vk.GetPhysicalDeviceSurfaceSupportKHR(gpu.chip.handle, gpu.chip.queue_family, surface, &supported),
        "ask about a window");
  if (!supported)
    throw Error(ErrorCode::unsupported, gpu.chip.info.name + " cannot show this window; choose the display's device");
  choose_format(false);  // Refuses a window with no format of use now, while another device can still be chosen.

  const auto modes = enumerate<VkPresentModeKHR>(
      "list a window's modes", gpu.vk.GetPhysicalDeviceSurfacePresentModesKHR, gpu.chip.handle, surface);
  for (const VkPresentModeKHR mode : {VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_IMMEDIATE_KHR})
    if (!desc.vsync && std::ranges::count(modes, mode) != 0) mode_ = mode;
  if (pacer_ && std::ranges::count(modes, VK_PRESENT_MODE_MAILBOX_KHR) != 0) mode_ = VK_PRESENT_MODE_MAILBOX_KHR;
}

std::optional<Surface::Frame> Surface::draw(const Recording& recording, Texture& texture, std::uint64_t ticket) {
  survives(std::exchange(last_present_, VK_SUCCESS), "show the last frame");
  if (pacer_ && !lost_ && !pacer_->wait_for_turn()) return std::nullopt;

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
  suboptimal_ = result == VK_SUBOPTIMAL_KHR;
  stale_ = true;  // Until `show`: if the submission fails, the image and its semaphore cannot be used again.

  const VkImage image = images_[frame.index];
  const VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  const auto layout = painter_ ? VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  const Scope scope = painter_ ? device_scope : transfer_scope;
  Texture& picture = in_window_encoding(recording, texture);
  recording.change_layout(image, whole, VK_IMAGE_LAYOUT_UNDEFINED, layout, transfer_scope, scope);
  if (painter_) {
    recording.barrier(transfer_scope, device_scope);
    painter_->paint(recording.commands(), picture, frame.index, ticket);
  } else {
    blit(recording, picture, image);
  }

  recording.barrier(scope, device_scope);  // For later submissions, which may use the texture.
  recording.change_layout(image, whole, layout, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR, scope, {device_scope.stages, 0});
  return frame;
}

void Surface::blit(const Recording& recording, Texture& picture, VkImage image) const {
  const InTransfer from(recording, {&picture}, InTransfer::source);
  const VkOffset3D corner{static_cast<std::int32_t>(extent_.width), static_cast<std::int32_t>(extent_.height), 1};
  const VkImageBlit region{from.layers, {{}, picture.corner(0)}, from.layers, {{}, corner}};
  const bool scaled = extent_.width != picture.desc.width || extent_.height != picture.desc.height;
  gpu_.vk.CmdBlitImage(recording.commands(), from.image, from.layout, image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1,
                       &region, scaled ? VK_FILTER_LINEAR : VK_FILTER_NEAREST);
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
  suboptimal_ = suboptimal_ || last_present_ == VK_SUBOPTIMAL_KHR;
  rebuilt_in_vain_ = rebuilt_in_vain_ && suboptimal_;
  ++frames_since_rebuild_;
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
  if (!stale_ && extent.width == extent_.width && extent.height == extent_.height && srgb == srgb_) {
    if (!worth_rebuilding(window)) return true;
    rebuilt_in_vain_ = true;  // Until a frame shows otherwise.
  }
  return make_swapchain(window, extent, srgb);
}

/// A rotation or a move to another display leaves a swapchain that works, but slowly. Some drivers call every swapchain
/// suboptimal, as Android's does while the compositor rotates it, so one try has to do until something changes.
bool Surface::worth_rebuilding(const VkSurfaceCapabilitiesKHR& window) const {
  return suboptimal_ && frames_since_rebuild_ >= frames_between_rebuilds &&
         (!rebuilt_in_vain_ || window.currentTransform != transform_);
}

/// Asks each time, since another display may have other formats.
VkSurfaceFormatKHR Surface::choose_format(bool srgb) const {
  const auto offers =
      enumerate<VkSurfaceFormatKHR>("list a window's formats", gpu_.vk.GetPhysicalDeviceSurfaceFormatsKHR,
                                    gpu_.chip.handle, static_cast<VkSurfaceKHR>(surface_));
  const std::span<const VkFormat> plain = formats_that_show(gpu_);
  std::vector<VkFormat> wanted(plain.begin(), plain.end());
  wanted.insert(srgb ? wanted.begin() : wanted.end(), srgb_formats.begin(), srgb_formats.end());

  for (const VkFormat format : wanted)
    for (const VkSurfaceFormatKHR& offer : offers)
      if (offer.format == format && offer.colorSpace == VK_COLOR_SPACE_SRGB_NONLINEAR_KHR) return offer;
  fail(ErrorCode::unsupported, "{} offers no format that can show this window", gpu_.chip.info.name);
}

/// A blit or a draw keeps the values only between formats that are both sRGB, or both not. A copy always does.
Texture& Surface::in_window_encoding(const Recording& recording, Texture& texture) {
  if (srgb_ == window_srgb_) return texture;

  const TextureDesc& desc = texture.desc;
  if (!twin_ || twin_->desc.width != desc.width || twin_->desc.height != desc.height) {
    gpu_.vk.QueueWaitIdle(gpu_.queue);
    const Format format = window_srgb_ ? Format::rgba8_srgb : Format::rgba8;
    twin_ = std::make_unique<Texture>(context_, TextureDesc{desc.width, desc.height, format});
  }

  const InTransfer from(recording, {&texture}, InTransfer::source);
  const InTransfer to(recording, {twin_.get()}, InTransfer::whole_target);
  const VkImageCopy region{from.layers, {}, to.layers, {}, {desc.width, desc.height, 1}};
  gpu_.vk.CmdCopyImage(recording.commands(), from.image, from.layout, to.image, to.layout, 1, &region);
  return *twin_;
}

bool Surface::make_swapchain(const VkSurfaceCapabilitiesKHR& window, VkExtent2D extent, bool srgb) {
  const VkSurfaceFormatKHR format = choose_format(srgb);
  VkFormatProperties can{};
  gpu_.vk.GetPhysicalDeviceFormatProperties(gpu_.chip.handle, format.format, &can);
  const bool blits = (can.optimalTilingFeatures & VK_FORMAT_FEATURE_BLIT_DST_BIT) != 0 &&
                     (window.supportedUsageFlags & VK_IMAGE_USAGE_TRANSFER_DST_BIT) != 0;

  drop_swapchain();
  const VkCompositeAlphaFlagsKHR alphas = window.supportedCompositeAlpha;
  const bool upright = (window.supportedTransforms & VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR) != 0;
  const VkSwapchainCreateInfoKHR info{
      .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
      .surface = surface_,
      .minImageCount =
          std::min(std::max(window.minImageCount, 3U), window.maxImageCount != 0 ? window.maxImageCount : ~0U),
      .imageFormat = format.format,
      .imageColorSpace = format.colorSpace,
      .imageExtent = extent,
      .imageArrayLayers = 1,
      .imageUsage = blits ? VK_IMAGE_USAGE_TRANSFER_DST_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
      .preTransform = upright ? VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR : window.currentTransform,
      .compositeAlpha = static_cast<VkCompositeAlphaFlagBitsKHR>(alphas & (~alphas + 1)),  // The lowest bit is opaque.
      .presentMode = mode_,
      .clipped = VK_TRUE};
  VkSwapchainKHR swapchain{};
  if (!survives(gpu_.vk.CreateSwapchainKHR(gpu_.device, &info, nullptr, &swapchain), "create a swapchain"))
    return false;
  swapchain_ = {gpu_.device, swapchain, gpu_.vk.DestroySwapchainKHR};
  images_ = enumerate<VkImage>("list a window's images", gpu_.vk.GetSwapchainImagesKHR, gpu_.device, swapchain);
  if (!blits) painter_.emplace(context_, format.format, extent, images_);

  const auto add_semaphores = [&](std::vector<Unique<VkSemaphore>>& semaphores, std::size_t count) {
    const VkSemaphoreCreateInfo plain{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    while (semaphores.size() < count)
      semaphores.push_back(gpu_.make(gpu_.vk.CreateSemaphore, gpu_.vk.DestroySemaphore, plain, "create a semaphore"));
  };
  add_semaphores(acquired_, max_in_flight);
  add_semaphores(drawn_, images_.size());
  extent_ = extent;
  srgb_ = srgb;
  window_srgb_ = std::ranges::count(srgb_formats, format.format) != 0;
  transform_ = window.currentTransform;
  frames_since_rebuild_ = 0;
  stale_ = false;
  return true;
}

void Surface::drop_swapchain() noexcept {
  stale_ = true;
  if (!swapchain_) return;
  gpu_.vk.QueueWaitIdle(gpu_.queue);  // Vulkan 1.1 has no other way to learn that a present is done.
  painter_.reset();
  swapchain_ = {};
  twin_ = {};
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
