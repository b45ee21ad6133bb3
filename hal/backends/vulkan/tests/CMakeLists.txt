if(NOT TARGET gimbal_backend_vulkan)
  return()
endif()
gimbal_test(vulkan SOURCES vulkan_test.cpp)
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

# The loader skips a portability driver unless it is asked for those.
set(manifest ${CMAKE_CURRENT_BINARY_DIR}/lesser_driver.json)
file(GENERATE OUTPUT ${manifest} CONTENT [[{"file_format_version": "1.0.1", "ICD": {
  "library_path": "$<TARGET_FILE:gimbal_lesser_vulkan>", "api_version": "1.1.0", "is_portability_driver": true}}
]])
add_library(gimbal_lesser_vulkan SHARED lesser/driver.cpp)
target_include_directories(gimbal_lesser_vulkan PUBLIC lesser)
target_include_directories(gimbal_lesser_vulkan SYSTEM PUBLIC ${GIMBAL_VULKAN_INCLUDE_DIR})
target_compile_definitions(gimbal_lesser_vulkan PRIVATE GIMBAL_LESSER_MANIFEST="${manifest}")
target_link_libraries(gimbal_lesser_vulkan PRIVATE ${CMAKE_DL_LIBS})
gimbal_build_settings(gimbal_lesser_vulkan)

gimbal_test(lesser_vulkan SOURCES lesser/lesser_test.cpp LINK gimbal_lesser_vulkan Gimbal::conformance Gimbal::compute)
gimbal_add_shaders(lesser_vulkan_tests FILES lesser/corners.vert lesser/sampled.frag)
