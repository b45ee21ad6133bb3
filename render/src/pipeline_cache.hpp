#pragma once

#include <gimbal/hal/device.hpp>

namespace gimbal::render::detail {

/// What a pipeline must know of the pass that it draws in.
struct TargetFormat {
  hal::Format color = hal::Format::rgba8;
  hal::Format depth = hal::Format::none;
  std::uint32_t samples = 1;
};

/// Pipelines and samplers, made when first asked for.
class PipelineCache {
public:
  explicit PipelineCache(hal::Device device) : device_(std::move(device)) {}

  hal::Pipeline get(hal::PipelineDesc desc);
  /// Fills in the formats, and the depth test for reversed depth.
  hal::Pipeline get(hal::PipelineDesc desc, const TargetFormat& format);
  hal::Sampler sampler(const hal::SamplerDesc& desc);
  hal::Sampler clamped(hal::Filter filter) { return sampler({filter, hal::Wrap::clamp, hal::Wrap::clamp}); }

  TargetFormat user_format;  ///< Of the target of the user's pass that is being recorded.

private:
  hal::Device device_;
  std::vector<std::pair<hal::PipelineDesc, hal::Owned<hal::Pipeline>>> pipelines_;
  std::vector<std::pair<hal::SamplerDesc, hal::Owned<hal::Sampler>>> samplers_;
};

}  // namespace gimbal::render::detail
