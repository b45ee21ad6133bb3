find_package(glslang CONFIG QUIET)
if(NOT glslang_FOUND)
  gimbal_report("GLSL compiler" "left out: glslang was not found")
  return()
endif()

# Debian 13's package names this archive, but not the one that it needs.
get_target_property(glslang_needs glslang::glslang INTERFACE_LINK_LIBRARIES)
if(SPIRV-Tools-opt IN_LIST glslang_needs AND NOT TARGET SPIRV-Tools-opt)
  set_property(TARGET glslang::glslang APPEND PROPERTY INTERFACE_LINK_LIBRARIES SPIRV-Tools)
endif()

# It uses only the hal's headers, so the build-time tools need not wait for the hal.
add_library(gimbal_spirv STATIC spirv.cpp)
target_include_directories(gimbal_spirv PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/hal/include
  ${PROJECT_SOURCE_DIR}/support/include)
target_link_libraries(gimbal_spirv PRIVATE glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits)
if(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
  # Drivers and validation layers carry their own copies of these libraries.
  # Not in a program, where it would also hide the allocator of Clang's sanitizers.
  target_link_options(gimbal_spirv INTERFACE
    "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>:LINKER:--exclude-libs,ALL>")
endif()
gimbal_build_settings(gimbal_spirv)
