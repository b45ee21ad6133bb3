# For scripts/spills.
if(TARGET gimbal_shader_compiler)
  add_executable(gimbal_compile_each EXCLUDE_FROM_ALL compile_each.cpp)
  target_include_directories(gimbal_compile_each PRIVATE ../src)
  target_link_libraries(gimbal_compile_each PRIVATE Gimbal::hal gimbal_kernelc_parts gimbal_shader_compiler fmt::fmt)
  add_dependencies(gimbal_compile_each gimbal_backends)
  gimbal_build_settings(gimbal_compile_each)
endif()
