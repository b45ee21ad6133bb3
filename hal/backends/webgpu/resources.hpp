#pragma once

#include <gimbal/backend_kit/tree.hpp>

#include <map>
#include <utility>

#include "buffer.hpp"
#include "wgsl.hpp"

namespace gimbal::hal::backend::webgpu {

/// The text of programs/NAME.wgsl.
std::string_view program_text(std::string_view name);

WGPUTextureFormat format_of(Format format);
WGPUCompareFunction compare_of(Compare compare);
WGPUPrimitiveState primitive_state(const PipelineDesc& desc);
WGPUDepthStencilState depth_state(const PipelineDesc& desc);
void set_rectangles(WGPURenderPassEncoder pass, const Rect& viewport, const Rect& scissor);

class Texture final : public backend::Texture {
public:
  Texture(Gpu& gpu, const TextureDesc& wanted);
  ~Texture() override { wgpuTextureDestroy(handle.get()); }
  /// One level of one layer. With `as_bytes`, an sRGB texture is not decoded.
  WGPUTextureView plane(std::uint32_t level, std::uint32_t layer, bool as_bytes = false);
  bool filters() const;

  const std::uint64_t id;
  TextureDesc desc;  ///< Without its label.
  Unique<WGPUTexture> handle;
  Unique<WGPUTextureView> whole;

private:
  std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, Unique<WGPUTextureView>> planes_;
};

inline Texture& texture_of(const Image& image) { return static_cast<Texture&>(*image.texture); }

/// Where in an image a copy starts.
inline WGPUTexelCopyTextureInfo rows_from(const Image& image, std::uint32_t row) {
  return {.texture = texture_of(image).handle.get(),
          .mipLevel = image.level,
          .origin = {0, row, image.layer},
          .aspect = WGPUTextureAspect_All};
}

struct Sampler final : backend::Sampler {
  Sampler(Gpu& gpu, const SamplerDesc& desc);
  const std::uint64_t id;
  Unique<WGPUSampler> handle;
};

/// The layouts of a pipeline with one bind group.
struct Layout {
  Layout(Gpu& gpu, std::span<const WGPUBindGroupLayoutEntry> entries);
  std::uint64_t id;
  Unique<WGPUBindGroupLayout> group;
  Unique<WGPUPipelineLayout> pipeline;
};

/// A pipeline of either kind.
template <class Handle> struct Program {
  Layout layout;
  Unique<Handle> pipeline;
};

class Kernel final : public backend::Kernel {
public:
  Kernel(Gpu& gpu, const KernelSource& source);
  /// Each is compiled on first use. Without `has_variants` there is only the one that binds `writes`.
  const Program<WGPUComputePipeline>& variant(const wgsl::Variant& bound);
  bool has_variants() const { return native_text_.empty(); }

  std::vector<std::uint32_t> element_bytes;  ///< Of each view.
  std::uint64_t writes = 0;                  ///< Bit i: view i is `Out` or `InOut`.
  std::uint64_t quads = 0;                   ///< Bit i: view i is `In`, and holds vectors of four.
  std::uint32_t data_bytes;

private:
  Gpu& gpu_;
  std::string name_;
  std::string native_text_;
  kit::Kernel tree_;
  std::vector<Parameter> parameters_;  ///< Without their names.
  std::map<wgsl::Variant, Program<WGPUComputePipeline>> variants_;
};

class Pipeline final : public backend::Pipeline {
public:
  /// The binding of a sampler is this much higher than its texture's.
  static constexpr std::uint32_t sampler_shift = 16;

  Pipeline(Gpu& gpu, const PipelineDesc& desc);
  /// Bit i says that texture i cannot be filtered, which WebGPU must know in advance. Each is compiled on first use.
  const Program<WGPURenderPipeline>& variant(std::uint32_t unfilterable);

  /// What the two stages use at one binding.
  struct Binding {
    std::uint32_t stages = 0;  ///< None if it is unused.
    std::uint32_t bytes = 0;   ///< Of a uniform block.
    WGPUTextureViewDimension dimension = WGPUTextureViewDimension_2D;
    bool compares = false;
    bool multisampled = false;
  };
  std::array<Binding, max_uniform_blocks> blocks;
  std::array<Binding, max_textures> textures;
  std::uint32_t vertex_buffers = 0;  ///< A bit for each that is read. They take WebGPU's slots in order, with no gaps.

private:
  void add_stage(const Shader& shader);
  std::vector<WGPUBindGroupLayoutEntry> entries(std::uint32_t unfilterable) const;
  Unique<WGPURenderPipeline> link(const Layout& layout) const;

  Gpu& gpu_;
  PipelineDesc desc_;  ///< Without its shaders, and with only the attributes that are read.
  std::string label_;
  std::array<Unique<WGPUShaderModule>, 2> modules_;
  std::map<std::uint32_t, Program<WGPURenderPipeline>> variants_;
};

/// Hands out timestamp queries from a few large sets, since Metal allows few sets.
struct Queries {
  /// Two for each of a timer's ends, which are empty passes: WebGPU takes the time only at a pass's edges.
  static constexpr std::uint32_t for_a_timer = 4;
  struct Slot {
    WGPUQuerySet set;
    std::uint32_t first;
  };
  std::vector<Unique<WGPUQuerySet>> sets;
  std::vector<Slot> free;
};

class Timer final : public backend::Timer {
public:
  Timer(const Gpu& gpu, Queries& queries);
  ~Timer() override { queries_.free.push_back(slot_); }
  void record(WGPUCommandEncoder commands, bool stop);
  /// Follows the submission of its stop, so that in a browser the reading is there by the time that it is wanted.
  void fetch();
  double seconds();

private:
  const Gpu& gpu_;
  Queries& queries_;
  Queries::Slot slot_{};
  Unique<WGPUBuffer> ticks_;
  Unique<WGPUBuffer> readable_;
  Request reading_;  ///< Set while `readable_` is mapped, or about to be.
  double seconds_ = 0;
};

}  // namespace gimbal::hal::backend::webgpu
