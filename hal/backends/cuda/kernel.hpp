#pragma once

#include "compiler.hpp"
#include "driver.hpp"

// Everything here needs its context to be current.
namespace gimbal::hal::cuda {

/// What a Dispatch runs: a compiled kernel, or an override that calls a library.
struct Kernel : backend::Kernel {
  /// Enqueues the work on `stream` and nowhere else. The stream may be capturing, so this must not wait for it.
  virtual void launch(const backend::CommandList& list, const backend::Dispatch& dispatch, CUstream stream) = 0;

  /// It is one node, which waits by itself for the kernels before it, and so may be started before they end.
  bool starts_early = false;
};

/// A kernel made from text. It is the only kind that takes plain arguments, and captures as exactly one node.
class CompiledKernel final : public Kernel {
public:
  CompiledKernel(const Context& context, const Compiler& compiler, const backend::KernelSource& source, bool subgroups);

  void launch(const backend::CommandList& list, const backend::Dispatch& dispatch, CUstream stream) override;
  /// Gives `node` the dispatch's present arguments. Launches that are already enqueued keep theirs.
  void update(const backend::CommandList& list, const backend::Dispatch& dispatch, CUgraphExec graph, CUgraphNode node);

private:
  struct Slot {
    bool is_view = false;
    std::uint32_t offset = 0;  ///< In the dispatch's data.
    CUdeviceptr address = 0;   ///< Of a view, for the driver to read.
  };
  void check_signature(const backend::KernelSource& source) const;
  void** bind(const backend::CommandList& list, const backend::Dispatch& dispatch);

  std::string name_;
  Held<CUmodule, &Driver::cuModuleUnload> module_;
  CUfunction function_ = nullptr;
  std::vector<Slot> slots_;
  std::vector<void*> arguments_;
};

}  // namespace gimbal::hal::cuda
