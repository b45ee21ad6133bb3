# The compiler as a library, which fused formulas also use at run time.
file(GLOB sources CONFIGURE_DEPENDS compiler.cpp parse/*.cpp check/*.cpp passes/*.cpp)
add_library(gimbal_kernel_compiler STATIC ${sources})
gimbal_embed_folder(gimbal_kernel_compiler gimbal::kernelc::library_text library)
target_include_directories(gimbal_kernel_compiler PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/hal/backends/kit/src)
target_link_libraries(gimbal_kernel_compiler PUBLIC Gimbal::backend_kit fmt::fmt $<BUILD_INTERFACE:gimbal_headers>)
set_target_properties(gimbal_kernel_compiler PROPERTIES CXX_VISIBILITY_PRESET hidden)
gimbal_build_settings(gimbal_kernel_compiler)
if(GIMBAL_HOST_TOOLS)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS emit/*.cpp)
add_library(gimbal_kernelc_parts STATIC ${sources})
target_link_libraries(gimbal_kernelc_parts PUBLIC gimbal_kernel_compiler)
gimbal_build_settings(gimbal_kernelc_parts)

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Every kernel of the build waits for these, and they take far longer to optimise than to run.
  foreach(target gimbal_backend_kit gimbal_kernel_compiler gimbal_kernelc_parts)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Og>)
  endforeach()
endif()

add_executable(gimbal_kernelc main.cpp)
add_executable(Gimbal::kernelc ALIAS gimbal_kernelc)
set_target_properties(gimbal_kernelc PROPERTIES EXPORT_NAME kernelc)
target_link_libraries(gimbal_kernelc PRIVATE gimbal_kernelc_parts)
if(TARGET gimbal_shader_check)
  target_link_libraries(gimbal_kernelc PRIVATE gimbal_shader_check)
  target_compile_definitions(gimbal_kernelc PRIVATE GIMBAL_CHECK_SHADERS)
endif()
gimbal_build_settings(gimbal_kernelc)
if(MSVC)
  target_link_options(gimbal_kernelc PRIVATE /STACK:8388608)  # For the deepest code that the language allows.
endif()
install(TARGETS gimbal_kernelc EXPORT Gimbal_hal COMPONENT hal)

if(GIMBAL_TESTS)
  # gimbal_add_kernels notes its files here, for the test that compiles them all.
  add_library(gimbal_kernel_list INTERFACE)
endif()
