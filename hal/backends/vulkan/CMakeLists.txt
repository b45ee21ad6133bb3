# Only the headers are needed to build: the loader is opened at run time.
find_path(GIMBAL_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h HINTS ENV VULKAN_SDK PATH_SUFFIXES include Include)
if(NOT GIMBAL_VULKAN_INCLUDE_DIR)
  gimbal_report("vulkan back end" "left out: the Vulkan headers were not found")
elseif(NOT TARGET gimbal_spirv)
  gimbal_report("vulkan back end" "left out: glslang was not found")
else()
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  gimbal_backend(vulkan SOURCES ${sources} LINK gimbal_backend_common gimbal_spirv ${CMAKE_DL_LIBS})
  target_include_directories(gimbal_backend_vulkan PRIVATE ../../src)  # For spirv_module.hpp.
  target_include_directories(gimbal_backend_vulkan SYSTEM PRIVATE ${GIMBAL_VULKAN_INCLUDE_DIR})

  # glslang compiles this at run time, for the shape of the product.
  file(READ half_gemm.comp text)
  file(CONFIGURE OUTPUT half_gemm_source.hpp
    CONTENT "#pragma once\nconstexpr const char* half_gemm_source = R\"glsl(@text@)glsl\";\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS half_gemm.comp)
  target_include_directories(gimbal_backend_vulkan PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()
