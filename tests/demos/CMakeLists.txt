if(TARGET gimbal_demos AND TARGET Gimbal::sandbox)
  gimbal_test(demos LINK gimbal_demos gimbal_sandbox_test_support)
  target_compile_definitions(demos_tests PRIVATE GIMBAL_PICTURES="${CMAKE_CURRENT_SOURCE_DIR}/pictures")
endif()
