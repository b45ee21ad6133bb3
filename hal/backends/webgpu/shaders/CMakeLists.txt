# The part of the shader tool that writes WGSL.
find_path(GIMBAL_SLANG_INCLUDE_DIR slang-deprecated.h PATH_SUFFIXES slang shader-slang)
find_library(GIMBAL_SLANG_LIBRARY slang-compiler)
foreach(part core glsl hlsl)
  find_package(spirv_cross_${part} CONFIG QUIET)
endforeach()
if(NOT GIMBAL_SLANG_INCLUDE_DIR OR NOT GIMBAL_SLANG_LIBRARY OR NOT TARGET spirv-cross-hlsl)
  gimbal_report("WGSL shaders" "left out: they need Slang and SPIRV-Cross (./run webgpu installs them)")
  return()
endif()

add_library(gimbal_shader_to_wgsl STATIC shader_to_wgsl.cpp)
target_include_directories(gimbal_shader_to_wgsl PUBLIC .)
target_include_directories(gimbal_shader_to_wgsl SYSTEM PRIVATE ${GIMBAL_SLANG_INCLUDE_DIR})
target_link_libraries(gimbal_shader_to_wgsl PRIVATE spirv-cross-hlsl spirv-cross-glsl spirv-cross-core
  ${GIMBAL_SLANG_LIBRARY} fmt::fmt)
gimbal_build_settings(gimbal_shader_to_wgsl)
gimbal_report("WGSL shaders" built)
