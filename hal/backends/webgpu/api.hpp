#pragma once

#include <webgpu/webgpu.h>

#include <driver_support.hpp>
#include <gimbal/support/fail.hpp>

namespace gimbal::hal::backend::webgpu {

// Emscripten's webgpu.h is an earlier draft than wgpu-native's. Only native.cpp and browser.cpp meet more of the
// difference than this.
#ifdef __EMSCRIPTEN__
using WGPUTexelCopyTextureInfo = WGPUImageCopyTexture;
using WGPUTexelCopyBufferInfo = WGPUImageCopyBuffer;
using WGPUTexelCopyBufferLayout = WGPUTextureDataLayout;
using WGPUPassTimestampWrites = WGPUComputePassTimestampWrites;
inline const char* text(const char* letters) { return letters; }
inline WGPUBool optional_bool(bool value) { return value; }
#else
inline WGPUStringView text(const char* letters) { return {letters, WGPU_STRLEN}; }
inline WGPUOptionalBool optional_bool(bool value) { return value ? WGPUOptionalBool_True : WGPUOptionalBool_False; }
#endif

/// Drops a reference. The object itself lives as long as any work that uses it.
struct Release {
#define GIMBAL_RELEASE(TYPE) \
  void operator()(WGPU##TYPE object) const { wgpu##TYPE##Release(object); }
  // clang-format off
  GIMBAL_RELEASE(Adapter) GIMBAL_RELEASE(BindGroup) GIMBAL_RELEASE(BindGroupLayout) GIMBAL_RELEASE(Buffer)
  GIMBAL_RELEASE(CommandBuffer) GIMBAL_RELEASE(CommandEncoder) GIMBAL_RELEASE(ComputePassEncoder)
  GIMBAL_RELEASE(ComputePipeline) GIMBAL_RELEASE(Device) GIMBAL_RELEASE(Instance) GIMBAL_RELEASE(PipelineLayout)
  GIMBAL_RELEASE(QuerySet) GIMBAL_RELEASE(Queue) GIMBAL_RELEASE(RenderPassEncoder) GIMBAL_RELEASE(RenderPipeline)
  GIMBAL_RELEASE(Sampler) GIMBAL_RELEASE(ShaderModule) GIMBAL_RELEASE(Surface) GIMBAL_RELEASE(Texture)
  GIMBAL_RELEASE(TextureView)
  // clang-format on
#undef GIMBAL_RELEASE
};

/// One reference to an object.
template <class Handle> using Unique = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// Takes the reference that a function has returned.
template <class Handle> Unique<Handle> own(Handle handle) { return Unique<Handle>(handle); }

}  // namespace gimbal::hal::backend::webgpu
