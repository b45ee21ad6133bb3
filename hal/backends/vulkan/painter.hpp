#pragma once

#include "resources.hpp"

namespace gimbal::hal::backend::vulkan {

/// Draws a texture over a swapchain's images, where their format takes no blit.
class Painter {
public:
  Painter(Context& context, VkFormat format, VkExtent2D extent, std::span<const VkImage> images);

  /// The image must be in the layout of a colour attachment, and stays in it.
  void paint(VkCommandBuffer commands, const Texture& picture, std::uint32_t image, std::uint64_t ticket) const;

private:
  const Gpu& gpu_;
  VkExtent2D extent_;
  Unique<VkRenderPass> pass_;
  Pipeline pipeline_;
  Sampler sampler_;
  Unique<VkDescriptorPool> pool_;
  std::array<VkDescriptorSet, max_in_flight> sets_{};  ///< By ticket.
  std::vector<Unique<VkImageView>> views_;
  std::vector<Unique<VkFramebuffer>> framebuffers_;
};

}  // namespace gimbal::hal::backend::vulkan
