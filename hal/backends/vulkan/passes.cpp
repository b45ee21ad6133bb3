#include "resources.hpp"

#include <algorithm>

namespace gimbal::hal::backend::vulkan {
namespace {

constexpr VkPipelineStageFlags attachment_stages = VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT |
                                                   VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT |
                                                   VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
constexpr VkAccessFlags attachment_writes =
    VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
constexpr VkAccessFlags attachment_access =
    attachment_writes | VK_ACCESS_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT;

/// These put the changes of layout between the pass and the barriers on its two sides, which order all else.
constexpr std::array<VkSubpassDependency, 2> pass_dependencies{
    {{VK_SUBPASS_EXTERNAL, 0, attachment_stages, attachment_stages, attachment_writes, attachment_access},
     {0, VK_SUBPASS_EXTERNAL, attachment_stages, attachment_stages, attachment_writes, attachment_access}}};

VkAttachmentLoadOp load_of(const Passes::Layout& layout, std::uint32_t bit) {
  if ((layout.clear & bit) != 0) return VK_ATTACHMENT_LOAD_OP_CLEAR;
  return (layout.skip_load & bit) != 0 ? VK_ATTACHMENT_LOAD_OP_DONT_CARE : VK_ATTACHMENT_LOAD_OP_LOAD;
}

}  // namespace

VkRenderPass Passes::render_pass(const Layout& layout) {
  if (const auto found = passes_.find(layout); found != passes_.end()) return found->second;

  std::vector<VkAttachmentDescription> attachments;
  const auto attach = [&](Format format, std::uint32_t samples, VkAttachmentLoadOp load, bool store) {
    require_format(gpu_, format, samples);
    attachments.push_back(
        {.format = format_of(format),
         .samples = static_cast<VkSampleCountFlagBits>(samples),
         .loadOp = load,
         .storeOp = store ? VK_ATTACHMENT_STORE_OP_STORE : VK_ATTACHMENT_STORE_OP_DONT_CARE,
         .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
         .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
         .initialLayout = load == VK_ATTACHMENT_LOAD_OP_LOAD ? resting_layout : VK_IMAGE_LAYOUT_UNDEFINED,
         .finalLayout = resting_layout});
    return VkAttachmentReference{count_of(attachments) - 1, format == Format::depth32f
                                                                ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
                                                                : VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  };
  const auto attach_target = [&](Format format, std::uint32_t bit) {
    return attach(format, layout.samples, load_of(layout, bit), (layout.skip_store & bit) == 0);
  };

  std::vector<VkAttachmentReference> colors;
  for (std::size_t i = 0; i < max_color_targets && layout.colors[i] != Format::none; ++i)
    colors.push_back(attach_target(layout.colors[i], 1U << i));
  const bool has_depth = layout.depth != Format::none;
  const auto depth = has_depth ? attach_target(layout.depth, BeginPass::depth_bit) : VkAttachmentReference{};
  std::vector<VkAttachmentReference> resolves(colors.size(), {VK_ATTACHMENT_UNUSED});
  for (std::size_t i = 0; i < colors.size(); ++i)
    if ((layout.resolve & (1U << i)) != 0)
      resolves[i] = attach(layout.colors[i], 1, VK_ATTACHMENT_LOAD_OP_DONT_CARE, true);

  const VkSubpassDescription subpass{.pipelineBindPoint = VK_PIPELINE_BIND_POINT_GRAPHICS,
                                     .colorAttachmentCount = count_of(colors),
                                     .pColorAttachments = colors.data(),
                                     .pResolveAttachments = layout.resolve != 0 ? resolves.data() : nullptr,
                                     .pDepthStencilAttachment = has_depth ? &depth : nullptr};
  const VkRenderPassCreateInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                    .attachmentCount = count_of(attachments),
                                    .pAttachments = attachments.data(),
                                    .subpassCount = 1,
                                    .pSubpasses = &subpass,
                                    .dependencyCount = count_of(pass_dependencies),
                                    .pDependencies = pass_dependencies.data()};
  return passes_[layout] = gpu_.make(gpu_.vk.CreateRenderPass, gpu_.vk.DestroyRenderPass, info, "create a pass");
}

void Passes::begin(VkCommandBuffer commands, const BeginPass& pass) {
  Layout layout{.skip_load = pass.skip_load, .skip_store = pass.skip_store};
  Attachments views{};
  std::array<VkClearValue, max_attachments> clears{};
  std::uint32_t count = 0;
  const auto attach = [&](const Image& image) -> const TextureDesc& {
    auto& texture = static_cast<Texture&>(*image.texture);
    views[count++] = texture.target(image.level, image.layer);
    layout.samples = std::max(layout.samples, texture.desc.samples);
    return texture.desc;
  };

  for (std::uint32_t i = 0; i < pass.color_count; ++i) {
    const BeginPass::Color& color = pass.colors[i];
    if (color.clear) {
      std::ranges::copy(*color.clear, clears[count].color.float32);
      layout.clear |= 1U << i;
    }
    layout.colors[i] = attach(color.image).format;
  }

  if (pass.depth.texture) {
    if (pass.clear_depth) {
      clears[count].depthStencil = {*pass.clear_depth, 0};
      layout.clear |= BeginPass::depth_bit;
    }
    layout.depth = attach(pass.depth).format;
  }

  for (std::uint32_t i = 0; i < pass.color_count; ++i) {
    if (resolves_inside(pass.colors[i])) {
      attach(pass.colors[i].resolve);
      layout.resolve |= 1U << i;
    } else if (pass.colors[i].resolve.texture) {
      layout.skip_store &= ~(1U << i);  // A resolve after the pass reads what was stored.
    }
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
