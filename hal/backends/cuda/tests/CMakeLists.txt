if(NOT TARGET gimbal_backend_cuda OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

# It has the real driver's name, so it stays out of the folder that programs search.
add_library(gimbal_old_cuda_driver SHARED old_driver.cpp)
set_target_properties(gimbal_old_cuda_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
gimbal_test(cuda SOURCES cuda_test.cpp LINK ${CMAKE_DL_LIBS})
target_compile_definitions(cuda_tests PRIVATE GIMBAL_OLD_DRIVER="$<TARGET_FILE:gimbal_old_cuda_driver>")
add_dependencies(cuda_tests gimbal_old_cuda_driver)
