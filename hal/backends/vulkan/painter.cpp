#include "painter.hpp"

#include <spirv.hpp>

namespace gimbal::hal::backend::vulkan {
namespace {

Unique<VkRenderPass> make_window_pass(const Gpu& gpu, VkFormat format) {
  constexpr VkImageLayout layout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
  const VkAttachmentDescription attachment{.format = format,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                           .initialLayout = layout,
                                           .finalLayout = layout};
  const VkAttachmentReference color{0, layout};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
  const VkRenderPassCreateInfo info{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                    .attachmentCount = 1,
                                    .pAttachments = &attachment,
                                    .subpassCount = 1,
                                    .pSubpasses = &subpass};
  return gpu.make(gpu.vk.CreateRenderPass, gpu.vk.DestroyRenderPass, info, "create a window's pass");
}

Pipeline make_window_pipeline(Context& context, VkRenderPass pass) {
  constexpr std::string_view one_triangle = R"(#version 450
layout(location = 0) out vec2 at;
void main() {
  at = vec2(gl_VertexIndex & 2, (gl_VertexIndex & 1) * 2);
  gl_Position = vec4(2.0 * at - 1.0, 0.0, 1.0);
})";
  constexpr std::string_view sampled = R"(#version 450
layout(binding = 4) uniform sampler2D picture;
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 color;
void main() { color = textureLod(picture, at, 0.0); })";

  const auto vertex_code = compile_spirv(std::string(one_triangle), ShaderKind::vertex);
  const auto fragment_code = compile_spirv(std::string(sampled), ShaderKind::fragment);
  const Shader vertex{.name = "window", .spirv = vertex_code};
  const Shader fragment{.stage = ShaderStage::fragment, .spirv = fragment_code, .texture_mask = 1};
  return {context, {.vertex = &vertex, .fragment = &fragment}, pass};
}

}  // namespace

Painter::Painter(Context& context, VkFormat format, VkExtent2D extent, std::span<const VkImage> images)
    : gpu_(context.gpu),
      extent_(extent),
      pass_(make_window_pass(gpu_, format)),
      pipeline_(make_window_pipeline(context, pass_)),
      sampler_(context, {.wrap_u = Wrap::clamp, .wrap_v = Wrap::clamp}) {
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, max_in_flight};
  const VkDescriptorPoolCreateInfo pool{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, {}, 0, max_in_flight, 1, &size};
  pool_ = gpu_.make(gpu_.vk.CreateDescriptorPool, gpu_.vk.DestroyDescriptorPool, pool, "make room for descriptors");
  const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool_, 1,
                                        pipeline_.program.set_layout.address()};
  for (VkDescriptorSet& set : sets_)
    check(gpu_.vk.AllocateDescriptorSets(gpu_.device, &one, &set), "allocate descriptors");

  for (const VkImage image : images) {
    const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .image = image,
                                     .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                     .format = format,
                                     .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    views_.push_back(gpu_.make(gpu_.vk.CreateImageView, gpu_.vk.DestroyImageView, view, "view a window's image"));
    const VkFramebufferCreateInfo framebuffer{.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                              .renderPass = pass_,
                                              .attachmentCount = 1,
                                              .pAttachments = views_.back().address(),
                                              .width = extent.width,
                                              .height = extent.height,
                                              .layers = 1};
    framebuffers_.push_back(
        gpu_.make(gpu_.vk.CreateFramebuffer, gpu_.vk.DestroyFramebuffer, framebuffer, "create a window's framebuffer"));
  }
}

void Painter::paint(VkCommandBuffer commands, const Texture& picture, std::uint32_t image, std::uint64_t ticket) const {
  const Api& vk = gpu_.vk;
  const VkDescriptorImageInfo source{sampler_.handle, picture.sampled, resting_layout};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = sets_[ticket % max_in_flight],
                                   .dstBinding = max_uniform_blocks,
                                   .descriptorCount = 1,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                   .pImageInfo = &source};
  vk.UpdateDescriptorSets(gpu_.device, 1, &write, 0, nullptr);

  const VkRenderPassBeginInfo begin{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass_, framebuffers_[image], {{}, extent_}};
  const VkViewport viewport{0, 0, static_cast<float>(extent_.width), static_cast<float>(extent_.height), 0, 1};
  const Program& program = pipeline_.program;
  vk.CmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
  vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, program.pipeline);
  vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, program.layout, 0, 1, &write.dstSet, 0, nullptr);
  vk.CmdSetViewport(commands, 0, 1, &viewport);
  vk.CmdSetScissor(commands, 0, 1, &begin.renderArea);
  vk.CmdDraw(commands, 3, 1, 0, 0);
  vk.CmdEndRenderPass(commands);
}

}  // namespace gimbal::hal::backend::vulkan
