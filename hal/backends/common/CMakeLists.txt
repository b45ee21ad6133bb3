file(GLOB preludes CONFIGURE_DEPENDS preludes/*.h)
add_custom_command(OUTPUT preludes.cpp DEPENDS ${preludes} embed_preludes.cmake
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=preludes.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_preludes.cmake VERBATIM)

# These use only the hal's headers, so kernelc need not wait for the hal.
add_library(gimbal_backend_common STATIC c_kernel.cpp driver_support.cpp glsl_kernel.cpp
  neutral_text.cpp reserved_words.cpp preludes.cpp wayland_pacer.cpp)
gimbal_compile_alone(driver_support.cpp)
target_include_directories(gimbal_backend_common PUBLIC . ${PROJECT_SOURCE_DIR}/hal/include)
target_link_libraries(gimbal_backend_common PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
set_target_properties(gimbal_backend_common PROPERTIES CXX_VISIBILITY_PRESET hidden)
gimbal_build_settings(gimbal_backend_common)

if(TARGET gimbal_spirv)
  add_library(gimbal_shader_check STATIC shader_check.cpp)
  target_link_libraries(gimbal_shader_check PRIVATE gimbal_backend_common gimbal_spirv fmt::fmt)
  gimbal_build_settings(gimbal_shader_check)
endif()
