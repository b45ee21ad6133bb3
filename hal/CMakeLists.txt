find_package(nlohmann_json REQUIRED)
gimbal_library(hal PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
add_custom_target(gimbal_backends)

gimbal_add_folders(backends/common/spirv backends/common kernelc shader_tool)
gimbal_add_folders(backends/cpu backends/check backends/opengl backends/vulkan backends/opencl backends/cuda)
gimbal_add_folders(conformance)
