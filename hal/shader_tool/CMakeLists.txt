if(NOT TARGET gimbal_spirv)
  gimbal_report("shader tool" "left out: glslang was not found")
  return()
endif()

add_library(gimbal_shader_compiler STATIC compile.cpp generate.cpp reflect.cpp source.cpp)
target_include_directories(gimbal_shader_compiler PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ../src)
target_link_libraries(gimbal_shader_compiler PUBLIC gimbal_spirv PRIVATE fmt::fmt)
gimbal_build_settings(gimbal_shader_compiler)

add_executable(gimbal_shader_tool main.cpp)
add_executable(Gimbal::shader_tool ALIAS gimbal_shader_tool)
set_target_properties(gimbal_shader_tool PROPERTIES EXPORT_NAME shader_tool)
target_link_libraries(gimbal_shader_tool PRIVATE gimbal_shader_compiler)
gimbal_build_settings(gimbal_shader_tool)

install(TARGETS gimbal_shader_tool EXPORT Gimbal_hal COMPONENT hal)
gimbal_report("shader tool" built)
