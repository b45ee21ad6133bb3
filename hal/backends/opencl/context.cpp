#include "context.hpp"

#include <algorithm>
#include <mutex>

namespace gimbal::hal::opencl {
namespace {

std::string status_name(cl_int status) {
#define GIMBAL_OPENCL_STATUS(name) \
  if (status == (name)) return #name
  GIMBAL_OPENCL_STATUS(CL_DEVICE_NOT_AVAILABLE);
  GIMBAL_OPENCL_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  GIMBAL_OPENCL_STATUS(CL_INVALID_ARG_SIZE);
  GIMBAL_OPENCL_STATUS(CL_INVALID_ARG_VALUE);
  GIMBAL_OPENCL_STATUS(CL_INVALID_BUFFER_SIZE);
  GIMBAL_OPENCL_STATUS(CL_INVALID_COMMAND_QUEUE);
  GIMBAL_OPENCL_STATUS(CL_INVALID_MEM_OBJECT);
  GIMBAL_OPENCL_STATUS(CL_INVALID_VALUE);
  GIMBAL_OPENCL_STATUS(CL_INVALID_WORK_GROUP_SIZE);
  GIMBAL_OPENCL_STATUS(CL_MAP_FAILURE);
  GIMBAL_OPENCL_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE);
  GIMBAL_OPENCL_STATUS(CL_OUT_OF_HOST_MEMORY);
  GIMBAL_OPENCL_STATUS(CL_OUT_OF_RESOURCES);
  return fmt::format("OpenCL error {}", status);
}

ErrorCode code_of(cl_int status) {
  switch (status) {
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_MAP_FAILURE:
    case CL_OUT_OF_HOST_MEMORY:
      return ErrorCode::out_of_memory;
    case CL_INVALID_BUFFER_SIZE:
    case CL_INVALID_WORK_GROUP_SIZE:
    case CL_OUT_OF_RESOURCES:
      return ErrorCode::limit_exceeded;
    case CL_INVALID_ARG_SIZE:
    case CL_INVALID_ARG_VALUE:
      return ErrorCode::invalid_argument;
    case CL_DEVICE_NOT_AVAILABLE:
      return ErrorCode::unavailable;
    default:
      return ErrorCode::driver;
  }
}

bool has_extension(cl_device_id device, std::string_view name) {
  const std::string all = " " + query_text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS) + " ";
  return all.find(fmt::format(" {} ", name)) != std::string::npos;
}

std::size_t most_lanes(cl_device_id device) {
  std::vector<std::size_t> along(std::max(query<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 1U));
  clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, along.size() * sizeof along[0], along.data(), nullptr);
  return std::min({query<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), along[0], std::size_t{1024}});
}

bool meets_floor(cl_device_id device) {
  const Limits floor;
  return query<cl_bool>(device, CL_DEVICE_AVAILABLE) && query<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) &&
         query_text(clGetDeviceInfo, device, CL_DEVICE_VERSION) >= "OpenCL 1.2" &&
         query_text(clGetDeviceInfo, device, CL_DEVICE_PROFILE) == "FULL_PROFILE" &&
         query<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE) && most_lanes(device) >= floor.lanes &&
         query<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) >= floor.buffer_bytes &&
         query<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE) >= floor.shared_bytes;
}

DeviceKind kind_of(cl_device_id device) {
  if (query<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) return DeviceKind::software;
  return query<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu;
}

Limits limits_of(cl_device_id device) {
  Limits limits;
  limits.lanes = most_lanes(device);
  // Half of the parameter space goes to views, at 16 bytes each, and a quarter to plain arguments.
  const auto parameter_bytes = std::min<std::size_t>(query<std::size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE), 4096);
  limits.views = std::min<std::size_t>(parameter_bytes / 2 / 16, 64);
  limits.argument_bytes = parameter_bytes / 4;
  limits.shared_bytes = std::min<cl_ulong>(query<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE), 1U << 20);
  limits.groups = 0xffffffff / limits.lanes;  // Some drivers count work-items in 32 bits.
  limits.buffer_bytes = query<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);

  // NVIDIA's fill keeps its offset in a signed 32-bit count of words, and faults the GPU past that.
  if (is_nvidia(device)) limits.buffer_bytes = std::min(limits.buffer_bytes, std::uint64_t{8} << 30);
  limits.view_bytes = limits.buffer_bytes;
  limits.view_alignment = std::max<cl_uint>(query<cl_uint>(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
  return limits;
}

}  // namespace

void fail(cl_int status, std::string_view action, std::string_view object) {
  const std::string quoted = object.empty() ? "" : fmt::format(" '{}'", object);
  throw Error(code_of(status), fmt::format("cannot {}{}: {}", action, quoted, status_name(status)));
}

const LaterCalls& later_calls() {
#if defined(_WIN32)
  static const LaterCalls calls{backend::Library::find("OpenCL.dll")};
#elif defined(__APPLE__)
  static const LaterCalls calls{backend::Library::find("@rpath/libOpenCL.1.dylib")};
#else
  static const LaterCalls calls{backend::Library::find("libOpenCL.so.1")};
#endif
  return calls;
}

bool is_nvidia(cl_device_id device) { return has_extension(device, "cl_nv_compiler_options"); }

std::vector<cl_device_id> usable_devices() {
  // PoCL sets its devices up at the first call, and meanwhile shows them half made to other threads.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);

  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0)
    throw Error(ErrorCode::unavailable, "there is no OpenCL platform; install your GPU's OpenCL driver, or PoCL");
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr), "list the OpenCL platforms");

  std::vector<cl_device_id> devices;
  for (cl_platform_id platform : platforms) {
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0) continue;
    devices.resize(devices.size() + count);
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, &devices[devices.size() - count], nullptr),
          "list the OpenCL devices");
  }

  if (devices.empty()) throw Error(ErrorCode::unavailable, "no OpenCL platform has a device");
  std::erase_if(devices, [](cl_device_id device) { return !meets_floor(device); });
  if (devices.empty())
    throw Error(ErrorCode::unavailable,
                "no device has OpenCL 1.2's full profile, a compiler, groups of 256 lanes and buffers of 128 MiB");
  std::ranges::stable_sort(devices, {}, kind_of);
  return devices;
}

Adapter describe_adapter(cl_device_id device, std::uint32_t index) {
  return {.index = index,
          .name = query_text(clGetDeviceInfo, device, CL_DEVICE_NAME),
          .kind = kind_of(device),
          .compute = true};
}

DeviceInfo describe_device(cl_device_id device, const backend::Options& options) {
  DeviceInfo info{describe_adapter(device, options.index)};
  info.limits = limits_of(device);
  info.capabilities = {
      .doubles = has_extension(device, "cl_khr_fp64"),
      .int64 = true,
      .timers = true,
      .import_memory = has_extension(device, "cl_khr_external_memory_opaque_fd") && later_calls().create_buffer};

  // The collectives reach NVIDIA's warps through inline PTX.
  if (options.subgroups && is_nvidia(device))
    info.capabilities.subgroup_lanes = query<cl_uint>(device, CL_DEVICE_WARP_SIZE_NV);
  info.native_language = "opencl";
  info.capabilities.few_registers =
      info.is_gpu() && query<cl_uint>(device, CL_DEVICE_VENDOR_ID) == backend::intel_vendor;
  info.compute_units = query<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.memory_bytes = query<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE);
  if (has_extension(device, "cl_khr_device_uuid")) info.uuid = query<decltype(info.uuid)>(device, CL_DEVICE_UUID_KHR);
  return info;
}

Context::Context(cl_device_id of) : device(of), platform(query<cl_platform_id>(of, CL_DEVICE_PLATFORM)) {
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(platform), 0};
  handle = create("open the device's context", {}, clCreateContext, properties.data(), 1, &device, nullptr, nullptr);
  side_queue = create_queue();
}

Held<cl_command_queue> Context::create_queue(cl_command_queue_properties properties) const {
  return create("create a queue", {}, clCreateCommandQueue, handle.get(), device, properties);
}

}  // namespace gimbal::hal::opencl
