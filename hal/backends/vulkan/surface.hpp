#pragma once

#include "recording.hpp"

namespace gimbal::hal::backend::vulkan {

/// A window with its swapchain, which follows the window's size.
class Surface final : public backend::Surface {
public:
  /// A swapchain image on its way to the window. Its submission waits for `acquired` and signals `drawn`.
  struct Frame {
    std::uint32_t index = 0;
    VkSemaphore acquired{};
    VkSemaphore drawn{};
  };

  Surface(const Gpu& gpu, const SurfaceDesc& desc);
  ~Surface() override { drop_swapchain(); }
  /// Records the copy of a texture to the window's next image. Returns nothing if the window cannot take one now.
  std::optional<Frame> draw(const Recording& recording, const Texture& texture, std::uint64_t ticket);
  /// Follows the submission of what `draw` recorded.
  bool show(const Frame& frame) noexcept;

private:
  bool fit_swapchain(const Texture& texture);
  bool make_swapchain(const VkSurfaceCapabilitiesKHR& window, VkExtent2D extent, bool srgb);
  void drop_swapchain() noexcept;
  bool survives(VkResult result, std::string_view action);

  const Gpu& gpu_;
  Unique<VkSurfaceKHR, VkInstance> surface_;
  std::vector<VkSurfaceFormatKHR> formats_;
  VkPresentModeKHR mode_ = VK_PRESENT_MODE_FIFO_KHR;
  std::vector<Unique<VkSemaphore>> acquired_;  ///< By ticket: one is free again when its submission has finished.
  std::vector<Unique<VkSemaphore>> drawn_;     ///< By image: one is free again when its image comes back.
  Unique<VkSwapchainKHR> swapchain_;
  std::vector<VkImage> images_;
  VkExtent2D extent_{};
  VkResult last_present_ = VK_SUCCESS;
  bool srgb_ = false;
  bool stale_ = true;
  bool lost_ = false;
};

}  // namespace gimbal::hal::backend::vulkan
