# Tests of all the libraries together, so they need the whole program. They read /proc.
if(LINUX AND TARGET gimbal_bench AND TARGET Gimbal::sandbox)
  gimbal_test(robustness LINK gimbal_fake_backend gimbal_sandbox_test_support gimbal_project_kernels gimbal_demos
    gimbal_bench Gimbal::ml Gimbal::particles)
  target_include_directories(robustness_tests PRIVATE ${PROJECT_SOURCE_DIR}/hal/src ${PROJECT_SOURCE_DIR}/sandbox/src
    ${PROJECT_SOURCE_DIR}/physics_link/scene/src
    ${PROJECT_SOURCE_DIR}/tests/sandbox)
  target_include_directories(robustness_tests PRIVATE ${PROJECT_SOURCE_DIR}
    ${PROJECT_BINARY_DIR}/compute/gimbal_compute_kernels)
  target_sources(robustness_tests PRIVATE ../sandbox/fixtures.cpp)
  add_dependencies(robustness_tests gimbal)
  set_source_files_properties(checked_test.cpp PROPERTIES
    COMPILE_DEFINITIONS GIMBAL_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
endif()
