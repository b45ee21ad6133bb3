# What Gimbal's own back ends share beyond the kit. It uses only the hal's headers, so kernelc need not wait for the hal.
add_library(gimbal_backend_common STATIC driver_support.cpp glsl_signature.cpp wayland_pacer.cpp window_shape.cpp)
gimbal_compile_alone(driver_support.cpp)
target_include_directories(gimbal_backend_common PUBLIC .)
target_link_libraries(gimbal_backend_common PUBLIC Gimbal::backend_kit $<BUILD_INTERFACE:gimbal_headers> PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
set_target_properties(gimbal_backend_common PROPERTIES CXX_VISIBILITY_PRESET hidden)
gimbal_build_settings(gimbal_backend_common)

if(TARGET gimbal_spirv)
  add_library(gimbal_shader_check STATIC shader_check.cpp)
  target_link_libraries(gimbal_shader_check PUBLIC gimbal_backend_common PRIVATE gimbal_spirv fmt::fmt)
  gimbal_build_settings(gimbal_shader_check)
endif()
