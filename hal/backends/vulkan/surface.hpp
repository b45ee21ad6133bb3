#pragma once

#include "painter.hpp"
#include "recording.hpp"

#include <wayland_pacer.hpp>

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

  Surface(Context& context, const SurfaceDesc& desc);
  ~Surface() override { drop_swapchain(); }
  /// Records the copy of a texture to the window's next image. Returns nothing if the window cannot take one now.
  std::optional<Frame> draw(const Recording& recording, Texture& texture, std::uint64_t ticket);
  /// Follows the submission of what `draw` recorded.
  bool show(const Frame& frame) noexcept;

private:
  bool fit_swapchain(const Texture& texture);
  bool worth_rebuilding(const VkSurfaceCapabilitiesKHR& window) const;
  VkSurfaceFormatKHR choose_format(bool srgb) const;
  void blit(const Recording& recording, Texture& picture, VkImage image) const;
  Texture& in_window_encoding(const Recording& recording, Texture& texture);
  bool make_swapchain(const VkSurfaceCapabilitiesKHR& window, VkExtent2D extent, bool srgb);
  void drop_swapchain() noexcept;
  bool survives(VkResult result, std::string_view action);

  Context& context_;
  const Gpu& gpu_;
  Unique<VkSurfaceKHR, VkInstance> surface_;
  std::unique_ptr<WaylandPacer> pacer_;
  VkPresentModeKHR mode_ = VK_PRESENT_MODE_FIFO_KHR;
  std::vector<Unique<VkSemaphore>> acquired_;  ///< By ticket: one is free again when its submission has finished.
  std::vector<Unique<VkSemaphore>> drawn_;     ///< By image: one is free again when its image comes back.
  Unique<VkSwapchainKHR> swapchain_;
  std::vector<VkImage> images_;
  std::optional<Painter> painter_;  ///< Set if the images take no blit.
  VkExtent2D extent_{};
  VkResult last_present_ = VK_SUCCESS;
  VkSurfaceTransformFlagsKHR transform_ = 0;  ///< The display's rotation when the swapchain was made.
  std::uint64_t frames_since_rebuild_ = 0;
  bool suboptimal_ = false;        ///< The driver said so of the last frame.
  bool rebuilt_in_vain_ = false;   ///< It has said so of every frame since the swapchain was made for that reason.
  std::unique_ptr<Texture> twin_;  ///< Holds a frame's bytes in the window's encoding, where that is not the frame's.
  bool srgb_ = false;              ///< Of the frames that the swapchain was made for.
  bool window_srgb_ = false;
  bool stale_ = true;
  bool lost_ = false;
};

}  // namespace gimbal::hal::backend::vulkan
