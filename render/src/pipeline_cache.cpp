#include "pipeline_cache.hpp"

#include <gimbal/render/pass.hpp>

#include <tuple>

#include "fullscreen.vert.hpp"

namespace gimbal::render {
namespace detail {

namespace {

bool same_pipeline(const hal::PipelineDesc& a, const hal::PipelineDesc& b) {
  const auto state = [](const hal::PipelineDesc& d) {
    return std::tie(d.fragment, d.vertex, d.primitive, d.cull, d.blend, d.colors, d.depth, d.samples, d.depth_test,
                    d.depth_write, d.depth_bias, d.depth_slope_bias);
  };
  const auto same_buffer = [](const hal::VertexBuffer& x, const hal::VertexBuffer& y) {
    return x.stride == y.stride && x.per_instance == y.per_instance;
  };
  const auto same_attribute = [](const hal::Attribute& x, const hal::Attribute& y) {
    return x.format == y.format && x.offset == y.offset && x.buffer == y.buffer;
  };
  return state(a) == state(b) && std::equal(a.buffers.begin(), a.buffers.end(), b.buffers.begin(), same_buffer) &&
         std::equal(a.attributes.begin(), a.attributes.end(), b.attributes.begin(), same_attribute);
}

}  // namespace

hal::Pipeline PipelineCache::get(hal::PipelineDesc desc) {
  if (desc.vertex == nullptr) desc.vertex = &shaders::fullscreen_vert;
  for (const auto& [known, pipeline] : pipelines_)
    if (same_pipeline(known, desc)) return pipeline;
  if (desc.label.empty() && desc.fragment != nullptr) desc.label = desc.fragment->name;
  return pipelines_.emplace_back(desc, device_.own(device_.create_pipeline(desc))).second;
}

hal::Pipeline PipelineCache::get(hal::PipelineDesc desc, const TargetFormat& format) {
  desc.colors = {format.color};
  desc.depth = format.depth;
  desc.samples = format.samples;
  if (desc.depth_test == hal::PipelineDesc{}.depth_test) desc.depth_test = hal::Compare::greater_equal;
  return get(desc);
}

hal::Sampler PipelineCache::sampler(const hal::SamplerDesc& desc) {
  const auto state = [](const hal::SamplerDesc& d) {
    return std::tie(d.filter, d.wrap_u, d.wrap_v, d.compare, d.anisotropy);
  };
  for (const auto& [known, sampler] : samplers_)
    if (state(known) == state(desc)) return sampler;
  return samplers_.emplace_back(desc, device_.own(device_.create_sampler(desc))).second;
}

}  // namespace detail

hal::Pipeline PassContext::pipeline(hal::PipelineDesc desc) const {
  // A triangle over the picture lies at infinity, where a depth test would leave it only the sky.
  if (desc.vertex == nullptr && desc.depth_test == hal::PipelineDesc{}.depth_test) {
    desc.depth_test = hal::Compare::always;
    desc.depth_write = false;
  }
  return cache.get(desc, cache.user_format);
}

hal::Pipeline PassContext::offscreen_pipeline(const hal::PipelineDesc& desc) const { return cache.get(desc); }

}  // namespace gimbal::render
