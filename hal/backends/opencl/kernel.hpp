#pragma once

#include "context.hpp"

namespace gimbal::hal::opencl {

class Kernel;

/// A kernel object, which remembers the arguments that it was last given.
class Binding {
public:
  Binding() = default;
  explicit Binding(const Kernel& kernel);
  void set_views(const backend::CommandList& list, const backend::Dispatch& dispatch);
  void set_values(const backend::CommandList& list, const backend::Dispatch& dispatch) const;
  void enqueue(const backend::Dispatch& dispatch, cl_command_queue queue) const;
  /// Enqueued work keeps its own hold on them.
  void drop_sub_buffers() { sub_buffers_.clear(); }
  cl_kernel handle() const { return handle_.get(); }

private:
  void set(cl_uint index, std::size_t size, const void* value) const;

  const Kernel* kernel_ = nullptr;
  Held<cl_kernel> handle_;
  std::vector<Held<cl_mem>> sub_buffers_;  ///< How a native kernel's views get their offsets.
};

class Kernel : public backend::Kernel {
public:
  Kernel(const Context& context, const backend::KernelSource& source, bool subgroups);
  /// Runs a dispatch that is not part of a replay.
  void enqueue(const backend::CommandList& list, const backend::Dispatch& dispatch, cl_command_queue queue);

private:
  friend class Binding;
  struct Slot {
    cl_uint index = 0;         ///< Among the entry's parameters.
    std::uint32_t offset = 0;  ///< In the dispatch's data: of a value, or of the number of elements that a view skips.
    std::uint32_t size = 0;    ///< Of a value, or of a view's element.
  };
  /// Returns the most lanes that the result can run with.
  std::size_t compile(const Context& context, const backend::KernelSource& source, bool subgroups);
  cl_uint lay_out(const backend::KernelSource& source);

  std::string name_;
  std::string entry_;
  bool native_;
  std::vector<Slot> views_;
  std::vector<Slot> values_;
  Held<cl_program> program_;
  Binding binding_;
};

}  // namespace gimbal::hal::opencl
