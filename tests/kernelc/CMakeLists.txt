gimbal_test(kernelc LINK gimbal_kernelc_parts)
gimbal_add_kernels(kernelc_tests FILES planted.kernel host.kernel INCLUDE_DIRECTORIES include)
if(TARGET gimbal_shader_check)
  target_link_libraries(kernelc_tests PRIVATE gimbal_shader_check)
  target_compile_definitions(kernelc_tests PRIVATE GIMBAL_CHECK_SHADERS)
endif()

add_subdirectory(${PROJECT_SOURCE_DIR}/hal/backends/kit/tests every_kernel)
