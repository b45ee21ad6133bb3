gimbal_library(hal PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
add_custom_target(gimbal_backends)

gimbal_add_folders(backends/common/spirv backends/common kernelc shader_tool)
gimbal_add_folders(backends/cpu backends/check backends/opengl backends/vulkan backends/opencl backends/cuda)
gimbal_add_folders(conformance)
