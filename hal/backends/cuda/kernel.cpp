#include "kernel.hpp"

#include <gimbal/backend_kit/languages.hpp>
#include "memory.hpp"

#include <fmt/format.h>
#include <gimbal/support/rounding.hpp>

namespace gimbal::hal::cuda {

CompiledKernel::CompiledKernel(const Context& context, const Compiler& compiler, const backend::KernelSource& source,
                               bool subgroups)
    : name_(source.name), module_(context) {
  if (source.lanes != 0) lanes = source.lanes;
  const bool native = !source.native_language.empty();
  starts_early = !native && compiler.awaits_on_entry();
  const std::string text =
      native ? std::string(source.body) : kit::cuda_kernel(source, {.subgroups = subgroups, .item_lanes = lanes});
  const Binary binary = compiler.compile(text, native ? name_ : "gimbal_" + name_, name_, source.fast_math);
  check(driver().cuModuleLoadData(module_.out(), binary.image.data()), "load kernel", name_);
  check(driver().cuModuleGetFunction(&function_, module_, binary.symbol.c_str()), "find kernel", name_);

  int most_lanes = 0;
  check(driver().cuFuncGetAttribute(&most_lanes, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function_), "query kernel",
        name_);
  if (lanes > static_cast<std::uint32_t>(most_lanes))
    fail(ErrorCode::limit_exceeded,
         "kernel '{}' has {} lanes, but its registers or launch bounds allow {}; use smaller groups", name_, lanes,
         most_lanes);

  for (const backend::Parameter& parameter : source.parameters)
    slots_.push_back({.is_view = parameter.access != backend::Access::plain, .offset = parameter.offset});
  if (native) {
    check_signature(source);
  } else {
    const std::uint32_t count_offset = round_up(source.argument_bytes, 16);
    slots_.push_back({.offset = count_offset});
    slots_.push_back({.offset = count_offset + 4});
  }
  arguments_.resize(slots_.size());
}

// The driver reads as many arguments as the source declares, whatever it is given.
void CompiledKernel::check_signature(const backend::KernelSource& source) const {
  std::size_t index = 0;
  for (std::size_t offset = 0, size = 0; driver().cuFuncGetParamInfo(function_, index, &offset, &size) == CUDA_SUCCESS;
       ++index) {
    if (index >= slots_.size()) continue;
    const std::size_t given = slots_[index].is_view ? sizeof(CUdeviceptr) : source.parameters[index].size;
    if (size != given)
      fail(ErrorCode::invalid_argument,
           "parameter {} of kernel '{}' takes {} bytes in its source, but {} in its signature", index + 1, name_, size,
           given);
  }

  if (index != slots_.size())
    fail(ErrorCode::invalid_argument, "kernel '{}' has {} parameters in its source, but {} in its signature", name_,
         index, slots_.size());
}

void** CompiledKernel::bind(const backend::CommandList& list, const backend::Dispatch& dispatch) {
  auto* data = const_cast<std::byte*>(list.data.data()) + dispatch.data.offset;
  std::uint32_t view = dispatch.views.offset;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    if (slot.is_view) slot.address = address(list.views[view++]);
    arguments_[i] = slot.is_view ? static_cast<void*>(&slot.address) : data + slot.offset;
  }
  return arguments_.data();
}

void CompiledKernel::launch(const backend::CommandList& list, const backend::Dispatch& dispatch, CUstream stream) {
  check(
      driver().cuLaunchKernel(function_, dispatch.groups, 1, 1, lanes, 1, 1, 0, stream, bind(list, dispatch), nullptr),
      "launch kernel", name_);
}

void CompiledKernel::update(const backend::CommandList& list, const backend::Dispatch& dispatch, CUgraphExec graph,
                            CUgraphNode node) {
  const CUDA_KERNEL_NODE_PARAMS launch{function_, dispatch.groups, 1, 1, lanes, 1, 1, 0, bind(list, dispatch)};
  check(driver().cuGraphExecKernelNodeSetParams(graph, node, &launch), "change the arguments of kernel", name_);
}

}  // namespace gimbal::hal::cuda
