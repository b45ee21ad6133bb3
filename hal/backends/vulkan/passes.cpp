#include "resources.hpp"

#include <algorithm>

namespace gimbal::hal::backend::vulkan {

VkRenderPass Passes::render_pass(const Layout& layout) {
  if (const auto found = passes_.find(layout); found != passes_.end()) return found->second;
  std::vector<VkAttachmentDescription> attachments;
  const auto attach = [&](Format format, bool clear) {
    require_format(gpu_, format, layout.samples);
    attachments.push_back({.format = format_of(format),
                           .samples = static_cast<VkSampleCountFlagBits>(layout.samples),
                           .loadOp = clear ? VK_ATTACHMENT_LOAD_OP_CLEAR : VK_ATTACHMENT_LOAD_OP_LOAD,
                           .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
                           .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                           .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
                           .initialLayout = image_layout,
                           .finalLayout = image_layout});
    return VkAttachmentReference{count_of(attachments) - 1, image_layout};
  };
  std::vector<VkAttachmentReference> colors;
  for (std::size_t i = 0; i < max_color_targets && layout.colors[i] != Format::none; ++i)
    colors.push_back(attach(layout.colors[i], layout.clear[i]));
  const bool has_depth = layout.depth != Format::none;
  const VkAttachmentReference depth = has_depth ? attach(layout.depth, layout.clear_depth) : VkAttachmentReference{};

  // No layout changes, so the barriers around the pass are all the ordering that it needs.
  const VkSubpassDescription subpass{.pipelineBindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS,
                                     .colorAttachmentCount = count_of(colors),
                                     .pColorAttachments = colors.data(),
                                     .pDepthStencilAttachment = has_depth ? &depth : nullptr};
  const VkRenderPassCreateInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                    .attachmentCount = count_of(attachments),
                                    .pAttachments = attachments.data(),
                                    .subpassCount = 1,
                                    .pSubpasses = &subpass};
  return passes_[layout] = gpu_.make(gpu_.vk.CreateRenderPass, gpu_.vk.DestroyRenderPass, info, "create a pass");
}

void Passes::begin(VkCommandBuffer commands, const BeginPass& pass) {
  Layout layout;
  Attachments views{};
  std::array<VkClearValue, max_attachments> clears{};
  std::uint32_t count = 0;
  const auto attach = [&](const Image& image) -> const TextureDesc& {
    auto& texture = static_cast<Texture&>(*image.texture);
    views[count++] = texture.target(image.level, image.layer);
    layout.samples = texture.desc.samples;
    return texture.desc;
  };
  for (std::uint32_t i = 0; i < pass.color_count; ++i) {
    const BeginPass::Color& color = pass.colors[i];
    if (color.clear) std::ranges::copy(*color.clear, clears[count].color.float32);
    layout.colors[i] = attach(color.image).format;
    layout.clear[i] = color.clear.has_value();
  }
  if (pass.depth.texture) {
    clears[count].depthStencil = {pass.clear_depth.value_or(1), 0};
    layout.depth = attach(pass.depth).format;
    layout.clear_depth = pass.clear_depth.has_value();
  }

  const VkRenderPass handle = render_pass(layout);
  Unique<VkFramebuffer>& framebuffer = framebuffers_[{layout, views}];
  if (!framebuffer) {
    const VkFramebufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                       .renderPass = handle,
                                       .attachmentCount = count,
                                       .pAttachments = views.data(),
                                       .width = pass.width,
                                       .height = pass.height,
                                       .layers = 1};
    framebuffer = gpu_.make(gpu_.vk.CreateFramebuffer, gpu_.vk.DestroyFramebuffer, info, "create a framebuffer");
  }
  const VkRenderPassBeginInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   .renderPass = handle,
                                   .framebuffer = framebuffer,
                                   .renderArea = {{0, 0}, {pass.width, pass.height}},
                                   .clearValueCount = count,
                                   .pClearValues = clears.data()};
  gpu_.vk.CmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE);
}

void Passes::forget(VkImageView view) {
  std::erase_if(framebuffers_, [&](const auto& entry) { return std::ranges::count(entry.first.second, view) != 0; });
}

}  // namespace gimbal::hal::backend::vulkan
