if(NOT TARGET gimbal_wgsl OR NOT TARGET gimbal_shader_to_wgsl)
  add_test(NAME Wgsl.IsValidInChromium COMMAND sh -c "echo Skipped: WebGPU was left out && exit 77")
  set_tests_properties(Wgsl.IsValidInChromium PROPERTIES SKIP_RETURN_CODE 77)
  return()
endif()

gimbal_test(webgpu SOURCES shaders_test.cpp)
gimbal_add_shaders(webgpu_tests FILES awkward.vert awkward.frag)

# Chromium's compiler has rules that wgpu-native's does not enforce.
add_executable(gimbal_write_wgsl write_wgsl.cpp)
target_link_libraries(gimbal_write_wgsl PRIVATE gimbal_project_kernels gimbal_wgsl gimbal_shader_compiler gimbal_shader_to_wgsl)
gimbal_build_settings(gimbal_write_wgsl)
add_test(NAME Wgsl.IsValidInChromium COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/in_chromium.sh $<TARGET_FILE:gimbal_write_wgsl>)
set_tests_properties(Wgsl.IsValidInChromium PROPERTIES SKIP_RETURN_CODE 77 LABELS webgpu TIMEOUT 600)
