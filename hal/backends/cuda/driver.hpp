#pragma once

#include <driver_support.hpp>
#include <gimbal/support/fail.hpp>

#include <cuda.h>

// cuda.h maps many of these names to versioned ones. The members, their uses and the symbols all follow it.
#define GIMBAL_CUDA_FUNCTIONS(X)     \
  X(cuCtxPopCurrent)                 \
  X(cuCtxPushCurrent)                \
  X(cuDestroyExternalMemory)         \
  X(cuDeviceGet)                     \
  X(cuDeviceGetAttribute)            \
  X(cuDeviceGetCount)                \
  X(cuDeviceGetName)                 \
  X(cuDeviceGetUuid)                 \
  X(cuDevicePrimaryCtxRelease)       \
  X(cuDevicePrimaryCtxRetain)        \
  X(cuDeviceTotalMem)                \
  X(cuEventCreate)                   \
  X(cuEventDestroy)                  \
  X(cuEventElapsedTime)              \
  X(cuEventQuery)                    \
  X(cuEventRecordWithFlags)          \
  X(cuEventSynchronize)              \
  X(cuExternalMemoryGetMappedBuffer) \
  X(cuFuncGetAttribute)              \
  X(cuFuncGetParamInfo)              \
  X(cuGetErrorName)                  \
  X(cuGetErrorString)                \
  X(cuGraphDestroy)                  \
  X(cuGraphExecDestroy)              \
  X(cuGraphExecKernelNodeSetParams)  \
  X(cuGraphInstantiateWithFlags)     \
  X(cuGraphLaunch)                   \
  X(cuImportExternalMemory)          \
  X(cuInit)                          \
  X(cuLaunchKernel)                  \
  X(cuMemAddressFree)                \
  X(cuMemAddressReserve)             \
  X(cuMemAlloc)                      \
  X(cuMemCreate)                     \
  X(cuMemExportToShareableHandle)    \
  X(cuMemFree)                       \
  X(cuMemFreeHost)                   \
  X(cuMemGetAllocationGranularity)   \
  X(cuMemHostAlloc)                  \
  X(cuMemHostGetDevicePointer)       \
  X(cuMemMap)                        \
  X(cuMemRelease)                    \
  X(cuMemSetAccess)                  \
  X(cuMemUnmap)                      \
  X(cuMemcpyAsync)                   \
  X(cuMemsetD32Async)                \
  X(cuModuleGetFunction)             \
  X(cuModuleLoadData)                \
  X(cuModuleUnload)                  \
  X(cuStreamBeginCapture)            \
  X(cuStreamCreate)                  \
  X(cuStreamDestroy)                 \
  X(cuStreamEndCapture)              \
  X(cuStreamGetCaptureInfo)          \
  X(cuStreamSynchronize)             \
  X(cuStreamUpdateCaptureDependencies)

namespace gimbal::hal::cuda {

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name.
#define GIMBAL_CUDA_MEMBER(name) decltype(&::name) name = nullptr;
  GIMBAL_CUDA_FUNCTIONS(GIMBAL_CUDA_MEMBER)
#undef GIMBAL_CUDA_MEMBER
};

/// Loads and starts the driver on first use. Throws ErrorCode::unavailable, with the reason, if that fails.
const Driver& driver();

/// Throws "cannot ACTION 'OBJECT': the driver's reason".
[[noreturn]] void fail(CUresult result, std::string_view action, std::string_view object = {});

inline void check(CUresult result, std::string_view action, std::string_view object = {}) {
  if (result != CUDA_SUCCESS) fail(result, action, object);
}

int attribute(CUdevice device, CUdevice_attribute which);

/// A share in a device's primary context, which the caller's own CUDA code uses too.
class Context {
public:
  explicit Context(CUdevice of);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { driver().cuDevicePrimaryCtxRelease(device); }

  const CUdevice device;
  CUcontext handle = nullptr;
};

/// Makes a context current for a scope, and then the caller's again.
class Current {
public:
  explicit Current(const Context& context) : pushed_(driver().cuCtxPushCurrent(context.handle) == CUDA_SUCCESS) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() {
    CUcontext ours = nullptr;
    if (pushed_) driver().cuCtxPopCurrent(&ours);
  }

private:
  bool pushed_;
};

/// Owns one of the driver's handles, which `Destroy` frees in its context.
template <class T, auto Destroy> class Held {
public:
  explicit Held(const Context& context) : context_(context) {}
  Held(const Held&) = delete;
  Held& operator=(const Held&) = delete;
  ~Held() {
    if (!handle_) return;
    const Current current(context_);
    (driver().*Destroy)(handle_);
  }
  operator T() const { return handle_; }
  /// For the call that creates it.
  T* out() { return &handle_; }

private:
  const Context& context_;
  T handle_{};
};

struct Event : Held<CUevent, &Driver::cuEventDestroy> {
  Event(const Context& context, unsigned flags) : Held(context) {
    const Current current(context);
    check(driver().cuEventCreate(out(), flags), "create an event");
  }
};

/// Independent of the default stream, so that the caller's own work neither waits for ours nor delays it.
struct Stream : Held<CUstream, &Driver::cuStreamDestroy> {
  explicit Stream(const Context& context) : Held(context) {
    const Current current(context);
    check(driver().cuStreamCreate(out(), CU_STREAM_NON_BLOCKING), "create a stream");
  }
};

}  // namespace gimbal::hal::cuda
