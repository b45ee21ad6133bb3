# For tests/robustness too.
add_library(gimbal_fake_backend STATIC fake/fake_backend.cpp)
target_include_directories(gimbal_fake_backend PUBLIC fake)
target_link_libraries(gimbal_fake_backend PUBLIC gimbal_test_support)
gimbal_build_settings(gimbal_fake_backend)

gimbal_test(hal LINK gimbal_fake_backend Threads::Threads)
gimbal_add_kernels(hal_tests FILES traced.kernel)

# A module from a later Gimbal, which this one must refuse.
add_library(future_module MODULE modules/future.cpp)
target_link_libraries(future_module PRIVATE Gimbal::hal)
set_target_properties(future_module PROPERTIES PREFIX "" OUTPUT_NAME gimbal_backend_future
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test_modules)
gimbal_build_settings(future_module)
add_dependencies(hal_tests future_module)
set_source_files_properties(registry_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TEST_MODULES="$<TARGET_FILE_DIR:future_module>")
