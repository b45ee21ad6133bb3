gimbal_test(compute LINK Gimbal::compute)
gimbal_add_kernels(compute_tests FILES user_random.kernel)
target_include_directories(compute_tests PRIVATE ${PROJECT_SOURCE_DIR}/compute/src)
