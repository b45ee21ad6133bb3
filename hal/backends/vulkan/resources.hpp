#pragma once

#include "memory.hpp"

namespace gimbal::hal::backend::vulkan {

struct Context;

/// Every image is in this layout between commands, so a replayed command buffer is right whatever ran before it. A pass
/// or a transfer takes the levels that it uses into its own layout, and brings them back.
inline constexpr VkImageLayout resting_layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;

struct Buffer final : backend::Buffer {
  struct Desc {
    std::uint64_t size = 0;
    Place place = Place::device;
    std::string_view label;
    bool shared = false;  ///< With another API: imported if `import` is set, else ready for export.
    Import* import = nullptr;
  };
  Buffer(Context& context, const Desc& desc);
  ExternalMemory export_memory(const Gpu& gpu) const;

  std::uint64_t size;
  bool shared;
  bool dedicated = false;
  std::optional<Allocator::Lease> memory;
  Unique<VkBuffer> handle;
};

VkFormat format_of(Format format);
VkCompareOp compare_of(Compare compare);
/// The limits of such a texture. Throws if the device has none.
VkImageFormatProperties require_format(const Gpu& gpu, Format format, std::uint32_t samples,
                                       VkImageCreateFlags flags = 0);

class Texture final : public backend::Texture {
public:
  Texture(Context& context, const TextureDesc& wanted);
  ~Texture() override;
  /// The view of one level of one layer, as a target.
  VkImageView target(std::uint32_t level, std::uint32_t layer);
  VkImageSubresourceRange whole() const { return {aspect, 0, desc.levels, 0, desc.layers}; }
  /// The far corner of a level.
  VkOffset3D corner(std::uint32_t level) const;

  TextureDesc desc;  ///< Without its label.
  VkImageAspectFlags aspect;
  std::uint64_t layout_ticket = 0;  ///< The submission that brings it into `resting_layout`.
  std::optional<Allocator::Lease> memory;
  Unique<VkImage> handle;
  Unique<VkImageView> sampled;

private:
  Unique<VkImageView> make_view(VkImageViewType type, const VkImageSubresourceRange& range) const;
  Context& context_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Unique<VkImageView>> targets_;
};

struct Sampler final : backend::Sampler {
  Sampler(Context& context, const SamplerDesc& desc);
  ~Sampler() override { --in_use; }
  Unique<VkSampler> handle;
  std::uint32_t& in_use;
};

struct Timer final : backend::Timer {
  explicit Timer(const Gpu& gpu);
  double seconds(const Gpu& gpu) const;
  Unique<VkQueryPool> queries;  ///< The start, then the stop.
};

/// A pipeline with its one descriptor set.
struct Program {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  Unique<VkDescriptorSetLayout> set_layout;
  Unique<VkPipelineLayout> layout;
  Unique<VkPipeline> pipeline;

  /// Makes both layouts from `bindings`.
  void lay_out(const Gpu& gpu);
};

/// Copies the view at binding 0 to that at binding 1, `copier_group_bytes` in each group.
Program make_copier(const Gpu& gpu);
inline constexpr std::uint32_t copier_group_bytes = 256 * 16;

Unique<VkShaderModule> make_shader(const Gpu& gpu, std::span<const std::uint32_t> spirv);

struct Kernel final : backend::Kernel {
  Kernel(const Gpu& gpu, const KernelSource& source);
  /// An override, which takes only views and always runs that many groups.
  Kernel(const Gpu& gpu, const std::string& text, std::uint32_t views, std::uint32_t groups);
  Program program;
  std::uint32_t own_groups = 0;
};

/// The override for large products of halves. Null for any other operation, and on a chip that cannot.
std::unique_ptr<Kernel> create_half_gemm(const Gpu& gpu, std::string_view operation,
                                         std::span<const std::byte> description);

struct Pipeline final : backend::Pipeline {
  /// By default, for the hal's passes into the targets that `desc` names.
  Pipeline(Context& context, const PipelineDesc& desc, VkRenderPass pass = {});
  Program program;
};

/// Render passes and framebuffers, made on first use.
class Passes {
public:
  struct Layout {
    std::array<Format, max_color_targets> colors{};
    Format depth = Format::none;
    std::uint32_t samples = 1;
    // Masks as in BeginPass. None of them matters to a pipeline.
    std::uint32_t clear = 0;
    std::uint32_t skip_load = 0;
    std::uint32_t skip_store = 0;
    std::uint32_t resolve = 0;
    auto operator<=>(const Layout&) const = default;
  };

  explicit Passes(const Gpu& gpu) : gpu_(gpu) {}
  VkRenderPass render_pass(const Layout& layout);
  void begin(VkCommandBuffer commands, const BeginPass& pass);
  /// Whether the pass itself resolves this target. Lavapipe does that only into the first level and layer.
  static bool resolves_inside(const BeginPass::Color& color) {
    return color.resolve.texture && color.resolve.level == 0 && color.resolve.layer == 0;
  }
  /// Destroys the framebuffers that hold this view.
  void forget(VkImageView view);

private:
  static constexpr std::size_t max_attachments = 2 * max_color_targets + 1;  ///< Colours, depth, then resolves.
  using Attachments = std::array<VkImageView, max_attachments>;

  const Gpu& gpu_;
  std::map<Layout, Unique<VkRenderPass>> passes_;
  std::map<std::pair<Layout, Attachments>, Unique<VkFramebuffer>> framebuffers_;
};

/// What a device's resources share.
struct Context {
  explicit Context(const Options& options) : gpu(options), allocator(gpu), passes(gpu) {}
  Gpu gpu;
  Allocator allocator;
  Passes passes;
  std::optional<Program> copier;    ///< Made on first use.
  std::uint64_t completed = 0;      ///< The last ticket that was seen to finish.
  std::uint32_t samplers = 0;       ///< Past its limit, a driver need not report an error.
  std::set<Texture*> new_textures;  ///< The next submission brings them into `resting_layout`.
};

}  // namespace gimbal::hal::backend::vulkan
