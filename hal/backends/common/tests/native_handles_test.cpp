// Each API's own calls find what Gimbal put behind a handle. They are declared here so that no API's headers are
// needed.
#include <dlfcn.h>
#include <support.hpp>

#include <bit>
#include <cstring>

namespace gimbal {
namespace {

using Handle = std::uint64_t;

template <class Result, class... Arguments> Result call(const char* library, const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(dlopen(library, RTLD_NOW), name))(arguments...);
}

using NativeHandles = test::OnDevice;

TEST_P(NativeHandles, LeadToTheSameBuffer) {
  const std::vector<std::uint32_t> data{7, 8, 9, 10};
  const auto buffer = device.own(device.create_buffer<std::uint32_t>({.data = data}));
  const auto of_buffer = [&](const char* type) { return device.native_handle(buffer.view().bytes, type); };
  EXPECT_TRUE(test::fails_with(ErrorCode::unsupported, "ID3D12Resource", [&] { of_buffer("ID3D12Resource"); }));

  std::vector<std::uint32_t> found(4);
  constexpr std::size_t bytes = 16;
  if (GetParam() == "opencl") {
    EXPECT_EQ(call<int>("libOpenCL.so.1", "clEnqueueReadBuffer", device.native_handle("cl_command_queue"),
                        of_buffer("cl_mem"), 1U, std::size_t{0}, bytes, found.data(), 0U, nullptr, nullptr),
              0);
  } else if (GetParam() == "cuda") {
    const Handle address = of_buffer("CUdeviceptr");
    EXPECT_EQ(call<int>("libcuda.so.1", "cuCtxSetCurrent", device.native_handle("CUcontext")), 0);
    EXPECT_EQ(call<int>("libcuda.so.1", "cuMemcpyDtoH_v2", found.data(), address, bytes), 0);
  } else if (GetParam() == "vulkan") {
    std::array<std::uint64_t, 3> needs{};
    call<void>("libvulkan.so.1", "vkGetBufferMemoryRequirements", device.native_handle("VkDevice"),
               of_buffer("VkBuffer"), needs.data());
    EXPECT_GE(needs[0], bytes);
    return;
  } else if (GetParam() == "webgpu") {
    EXPECT_EQ(call<std::uint64_t>("libwgpu_native.so", "wgpuBufferGetSize", of_buffer("WGPUBuffer")), bytes);
    return;
  } else if (GetParam() == "opengl") {
    const auto name = static_cast<std::uint32_t>(of_buffer("GLuint"));
    EXPECT_EQ(call<unsigned>("libEGL.so.1", "eglMakeCurrent", device.native_handle("EGLDisplay"), nullptr, nullptr,
                             device.native_handle("EGLContext")),
              1U);
    using Read = void (*)(std::uint32_t, std::size_t, std::size_t, void*);
    call<Read>("libEGL.so.1", "eglGetProcAddress", "glGetNamedBufferSubData")(name, 0, bytes, found.data());
  } else {
    if (!device.info().capabilities.native_handles) return;
    std::memcpy(found.data(), std::bit_cast<const void*>(of_buffer("void*")), bytes);
  }
  EXPECT_EQ(found, data);
}

GIMBAL_ON_COMPUTE_BACKENDS(NativeHandles);

}  // namespace
}  // namespace gimbal
