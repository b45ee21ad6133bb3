#pragma once

#include <driver_support.hpp>
#include <gimbal/support/fail.hpp>

// A device needs only OpenCL 1.2. Later calls are made where it reports them.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_ext.h>

namespace gimbal::hal::opencl {

/// Throws "cannot ACTION 'OBJECT': the status's name".
[[noreturn]] void fail(cl_int status, std::string_view action, std::string_view object = {});

inline void check(cl_int status, std::string_view action, std::string_view object = {}) {
  if (status != CL_SUCCESS) fail(status, action, object);
}

struct Release {
  void operator()(cl_context context) const { clReleaseContext(context); }
  void operator()(cl_command_queue queue) const { clReleaseCommandQueue(queue); }
  void operator()(cl_mem memory) const { clReleaseMemObject(memory); }
  void operator()(cl_program program) const { clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const { clReleaseKernel(kernel); }
  void operator()(cl_event event) const { clReleaseEvent(event); }
};

template <class T> using Held = std::unique_ptr<std::remove_pointer_t<T>, Release>;

/// Calls a function that returns a new object and takes a status last.
template <class Function, class... Arguments>
auto create(std::string_view action, std::string_view object, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto made = function(arguments..., &status);
  check(status, action, object);
  return Held<std::remove_const_t<decltype(made)>>(made);
}

/// The string that one of the clGet*Info functions gives, or an empty one.
template <class Function, class... Arguments> std::string query_text(Function function, Arguments... arguments) {
  std::size_t size = 0;
  if (function(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size + 1, '\0');
  function(arguments..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

/// Zero where the device is too old to know the question.
template <class T> T query(cl_device_id device, cl_device_info what) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles.
  return clGetDeviceInfo(device, what, sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

/// Calls from after OpenCL 1.2. An older loader lacks them, and would refuse to load a module that linked to them.
struct LaterCalls {
  backend::Library loader;
  decltype(&clSVMAlloc) allocate_shared = loader["clSVMAlloc"];
  decltype(&clSVMFree) free_shared = loader["clSVMFree"];
  decltype(&clCreateBufferWithProperties) create_buffer = loader["clCreateBufferWithProperties"];
};
const LaterCalls& later_calls();

bool is_nvidia(cl_device_id device);
/// The usable devices of all platforms, in adapter order. Throws ErrorCode::unavailable if there are none.
std::vector<cl_device_id> usable_devices();
Adapter describe_adapter(cl_device_id device, std::uint32_t index);
DeviceInfo describe_device(cl_device_id device, const backend::Options& options);

/// What the objects of one device share.
struct Context {
  explicit Context(cl_device_id of);
  Held<cl_command_queue> create_queue(cl_command_queue_properties properties = 0) const;

  cl_device_id device;
  cl_platform_id platform;
  Held<cl_context> handle;
  Held<cl_command_queue> side_queue;  ///< For what the host waits on, and submitted work need not precede.
  std::uint64_t allocated_bytes = 0;
};

}  // namespace gimbal::hal::opencl
