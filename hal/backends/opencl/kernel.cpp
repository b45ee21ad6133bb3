#include "kernel.hpp"

#include <gimbal/backend_kit/languages.hpp>
#include "memory.hpp"

#include <fmt/format.h>
#include <gimbal/support/rounding.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace gimbal::hal::opencl {
namespace {

std::string build_options(cl_device_id device, const backend::KernelSource& source) {
  std::string options = "-w";
  if (source.fast_math) return options + " -cl-mad-enable -cl-denorms-are-zero";
  if (query<cl_device_fp_config>(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
    options += " -cl-fp32-correctly-rounded-divide-sqrt";
  return options;
}

Held<cl_program> build_text(const Context& context, const std::string& text, const std::string& options,
                            std::string_view name) {
  const char* start = text.c_str();
  auto program = create("load kernel", name, clCreateProgramWithSource, context.handle.get(), 1, &start, nullptr);
  const cl_int status = clBuildProgram(program.get(), 1, &context.device, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY)
    throw Error(ErrorCode::compile_failed,
                query_text(clGetProgramBuildInfo, program.get(), context.device, CL_PROGRAM_BUILD_LOG));
  check(status, "compile kernel", name);
  return program;
}

/// Null if the driver will not have it.
Held<cl_program> build_binary(const Context& context, std::span<const std::byte> binary, const std::string& options) {
  const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
  const std::size_t size = binary.size();
  Held<cl_program> program(
      clCreateProgramWithBinary(context.handle.get(), 1, &context.device, &size, &start, nullptr, nullptr));
  if (program && clBuildProgram(program.get(), 1, &context.device, options.c_str(), nullptr, nullptr) != CL_SUCCESS)
    return {};
  return program;
}

std::vector<std::byte> binary_of(cl_program program) {
  std::size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::vector<std::byte> binary(size);
  void* start = binary.data();
  if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr) != CL_SUCCESS) return {};
  return binary;
}

Held<cl_program> build(const Context& context, const std::string& text, const std::string& options,
                       std::string_view name) {
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}\n{}", query_text(clGetPlatformInfo, context.platform, CL_PLATFORM_VERSION),
                  query_text(clGetDeviceInfo, context.device, CL_DEVICE_NAME),
                  query_text(clGetDeviceInfo, context.device, CL_DRIVER_VERSION), options, text);
  Held<cl_program> program;
  const std::vector<std::byte> binary = backend::cached(key, [&] {
    program = build_text(context, text, options, name);
    return binary_of(program.get());
  });
  if (!program) program = build_binary(context, binary, options);
  return program ? std::move(program) : build_text(context, text, options, name);
}

}  // namespace

Kernel::Kernel(const Context& context, const backend::KernelSource& source, bool subgroups)
    : name_(source.name), native_(!source.native_language.empty()) {
  if (source.lanes != 0) lanes = source.lanes;
  entry_ = native_ ? name_ : "gimbal_" + name_;
  std::size_t most = compile(context, source, subgroups);
  if (source.lanes == 0 && most < lanes) {
    lanes = static_cast<std::uint32_t>(std::bit_floor(most));
    most = compile(context, source, subgroups);
  }
  if (most < lanes)
    fail(ErrorCode::limit_exceeded, "it has {} lanes, but its registers allow {}; use smaller groups", lanes, most);

  const cl_uint given = lay_out(source);
  cl_uint declared = 0;
  check(clGetKernelInfo(binding_.handle(), CL_KERNEL_NUM_ARGS, sizeof declared, &declared, nullptr), "query kernel",
        name_);
  if (declared != given)
    throw Error(
        ErrorCode::invalid_argument,
        fmt::format("kernel '{}' has {} parameters in its source, but {} in its signature", name_, declared, given));
}

std::size_t Kernel::compile(const Context& context, const backend::KernelSource& source, bool subgroups) {
  const std::string text =
      native_ ? std::string(source.body) : kit::opencl_kernel(source, {.subgroups = subgroups, .item_lanes = lanes});
  program_ = build(context, text, build_options(context.device, source), name_);
  binding_ = Binding(*this);

  std::size_t most = 0;
  check(clGetKernelWorkGroupInfo(binding_.handle(), context.device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most,
                                 nullptr),
        "query kernel", name_);
  // NVIDIA's driver runs larger groups than it reports.
  return is_nvidia(context.device) ? lanes : std::max<std::size_t>(most, 1);
}

cl_uint Kernel::lay_out(const backend::KernelSource& source) {
  const std::uint32_t count_offset = round_up(source.argument_bytes, 16);
  cl_uint index = 0;
  for (const backend::Parameter& parameter : source.parameters) {
    if (parameter.access == backend::Access::plain) {
      values_.push_back({index++, parameter.offset, parameter.size});
    } else {
      views_.push_back({index, count_offset + 16 + 4 * static_cast<std::uint32_t>(views_.size()), parameter.size});
      index += native_ ? 1 : 2;
    }
  }

  if (!native_)
    for (const std::uint32_t offset : {count_offset, count_offset + 4}) values_.push_back({index++, offset, 4});
  return index;
}

void Kernel::enqueue(const backend::CommandList& list, const backend::Dispatch& dispatch, cl_command_queue queue) {
  binding_.set_views(list, dispatch);
  binding_.set_values(list, dispatch);
  binding_.enqueue(dispatch, queue);
  binding_.drop_sub_buffers();
}

Binding::Binding(const Kernel& kernel) : kernel_(&kernel) {
  cl_int status = CL_SUCCESS;
  handle_.reset(clCreateKernel(kernel.program_.get(), kernel.entry_.c_str(), &status));
  if (status == CL_INVALID_KERNEL_NAME)
    fail(ErrorCode::compile_failed, "the source has no kernel named '{}'", kernel.entry_);
  check(status, "create kernel", kernel.name_);
}

void Binding::set(cl_uint index, std::size_t size, const void* value) const {
  if (const cl_int status = clSetKernelArg(handle(), index, size, value))
    fail(status, fmt::format("pass {} bytes as parameter {} of kernel", size, index + 1), kernel_->name_);
}

void Binding::set_views(const backend::CommandList& list, const backend::Dispatch& dispatch) {
  const auto views = list.views.subspan(dispatch.views.offset, dispatch.views.size);
  const backend::Range* range = views.data();
  for (const Kernel::Slot& slot : kernel_->views_) {
    cl_mem memory = buffer_of(*range).memory();
    if (!kernel_->native_) {
      std::uint32_t skipped = 0;
      std::memcpy(&skipped, &list.data[dispatch.data.offset + slot.offset], sizeof skipped);
      const cl_ulong offset = range->offset + cl_ulong{skipped} * slot.size;
      set(slot.index + 1, sizeof offset, &offset);
    } else if (range->offset != 0 || std::ranges::count(views, range->buffer, &backend::Range::buffer) > 1) {
      // A kernel may write to one part of a buffer beside another part, but not beside the whole.
      const cl_buffer_region region{range->offset, range->size};
      sub_buffers_.push_back(create("make a view for kernel", kernel_->name_, clCreateSubBuffer, memory, 0,
                                    CL_BUFFER_CREATE_TYPE_REGION, &region));
      memory = sub_buffers_.back().get();
    }
    set(slot.index, sizeof(void*), &memory);
    ++range;
  }
}

void Binding::set_values(const backend::CommandList& list, const backend::Dispatch& dispatch) const {
  for (const Kernel::Slot& slot : kernel_->values_)
    set(slot.index, slot.size, &list.data[dispatch.data.offset + slot.offset]);
}

void Binding::enqueue(const backend::Dispatch& dispatch, cl_command_queue queue) const {
  const std::size_t lanes = kernel_->lanes;
  const std::size_t items = lanes * dispatch.groups;
  check(clEnqueueNDRangeKernel(queue, handle(), 1, nullptr, &items, &lanes, 0, nullptr, nullptr), "launch kernel",
        kernel_->name_);
}

}  // namespace gimbal::hal::opencl
