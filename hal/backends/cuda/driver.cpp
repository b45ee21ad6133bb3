#include "driver.hpp"

namespace gimbal::hal::cuda {
namespace {

#ifdef _WIN32
constexpr const char* driver_file = "nvcuda.dll";
#else
constexpr const char* driver_file = "libcuda.so.1";
#endif

std::string describe(const Driver& api, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS || api.cuGetErrorString(result, &text) != CUDA_SUCCESS)
    return fmt::format("CUDA error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

Driver load_driver() {
  const auto library = backend::Library::load(driver_file);
  if (!library) fail(ErrorCode::unavailable, "cannot load {}; install NVIDIA's driver", driver_file);
  // A driver of an earlier major release may have every function, and still load none of NVRTC's kernels.
  const decltype(&cuDriverGetVersion) get_version = library["cuDriverGetVersion"];
  if (int version = 0; get_version && get_version(&version) == CUDA_SUCCESS && version / 1000 < CUDA_VERSION / 1000)
    fail(ErrorCode::unavailable,
         "NVIDIA's driver is for CUDA {}.{}; update it to one for CUDA {}, or build with an older toolkit",
         version / 1000, version / 10 % 100, CUDA_VERSION / 1000);

  const auto load = [&]<class Function>(Function& function, const char* symbol) {
    function = library[symbol];
    if (!function)
      fail(ErrorCode::unavailable, "{} lacks {}; update NVIDIA's driver to one for CUDA {}.{}", driver_file, symbol,
           CUDA_VERSION / 1000, CUDA_VERSION / 10 % 100);
  };
  Driver api;
#define GIMBAL_CUDA_QUOTE(name) #name
#define GIMBAL_CUDA_LOAD(name) load(api.name, GIMBAL_CUDA_QUOTE(name));
  GIMBAL_CUDA_FUNCTIONS(GIMBAL_CUDA_LOAD)
  if (const CUresult result = api.cuInit(0); result != CUDA_SUCCESS)
    throw Error(ErrorCode::unavailable, "NVIDIA's driver does not start: " + describe(api, result));
  return api;
}

ErrorCode code_of(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return ErrorCode::out_of_memory;
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return ErrorCode::limit_exceeded;
    case CUDA_ERROR_NOT_SUPPORTED:
      return ErrorCode::unsupported;
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
      return ErrorCode::unavailable;
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return ErrorCode::compile_failed;
    // After any of these, every call in the context fails.
    case CUDA_ERROR_ASSERT:
#if CUDA_VERSION >= 12080
    case CUDA_ERROR_CONTAINED:
    case CUDA_ERROR_TENSOR_MEMORY_LEAK:
#endif
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_EXTERNAL_DEVICE:
    case CUDA_ERROR_MPS_CLIENT_TERMINATED:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
      return ErrorCode::device_lost;
    default:
      return ErrorCode::driver;
  }
}

}  // namespace

const Driver& driver() {
  static const Driver api = load_driver();
  return api;
}

void fail(CUresult result, std::string_view action, std::string_view object) {
  const ErrorCode code = code_of(result);
  std::string message = fmt::format("cannot {}", action);
  if (!object.empty()) message += fmt::format(" '{}'", object);
  message += ": " + describe(driver(), result);
  if (code == ErrorCode::device_lost)
    message += "; a kernel may have indexed outside a view, which the 'check' back end finds";
  throw Error(code, message);
}

int attribute(CUdevice device, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, device), "query the device");
  return value;
}

Context::Context(CUdevice of) : device(of) {
  check(driver().cuDevicePrimaryCtxRetain(&handle, device), "open the device's context");
}

}  // namespace gimbal::hal::cuda
