#include "resources.hpp"

namespace gimbal::hal::backend::webgpu {

Kernel::Kernel(Gpu& gpu, const KernelSource& source)
    : data_bytes(wgsl::data_bytes(source.parameters)), gpu_(gpu), name_(source.name) {
  for (const Parameter& parameter : source.parameters) {
    parameters_.push_back({{}, {}, parameter.access, parameter.size, parameter.offset});
    if (parameter.access == Access::plain) continue;
    if (parameter.access != Access::read) writes |= std::uint64_t{1} << element_bytes.size();
    element_bytes.push_back(parameter.size);
  }

  if (source.lanes != 0) lanes = source.lanes;
  if (source.native_language.empty())
    tree_ = kit::read_kernel(source);
  else
    native_text_ = source.body;

  std::size_t view = 0;
  for (const kit::Variable* each : tree_.parameters) {
    if (each->access == Access::read && each->type.width == 4) quads |= std::uint64_t{1} << view;
    view += each->access != Access::plain ? 1 : 0;
  }
  variant({writes});
}

const Program<WGPUComputePipeline>& Kernel::variant(const wgsl::Variant& bound) {
  if (const auto found = variants_.find(bound); found != variants_.end()) return found->second;

  std::vector<WGPUBindGroupLayoutEntry> entries;
  for (std::uint32_t i = 0; i <= element_bytes.size(); ++i) {
    const auto storage =
        (bound.writable >> i & 1) != 0 ? WGPUBufferBindingType_Storage : WGPUBufferBindingType_ReadOnlyStorage;
    entries.push_back({.binding = i, .visibility = WGPUShaderStage_Compute, .buffer = {.type = storage}});
  }
  entries.back().buffer = {.type = WGPUBufferBindingType_Uniform, .hasDynamicOffset = 1, .minBindingSize = data_bytes};

  const std::string code = has_variants() ? wgsl::kernel_text(tree_, parameters_, lanes, bound) : native_text_;
  auto program = gpu_.checked(ErrorCode::compile_failed, [&] {
    Layout layout(gpu_, entries);
    const Unique<WGPUShaderModule> module = gpu_.compile(code, name_, true);
    const WGPUComputePipelineDescriptor desc{
        .label = text(name_.c_str()),
        .layout = layout.pipeline.get(),
        .compute = {.module = module.get(), .entryPoint = text(has_variants() ? "main" : name_.c_str())}};
    return Program<WGPUComputePipeline>{std::move(layout),
                                        own(wgpuDeviceCreateComputePipeline(gpu_.device.get(), &desc))};
  });
  return variants_.emplace(bound, std::move(program)).first->second;
}

}  // namespace gimbal::hal::backend::webgpu
