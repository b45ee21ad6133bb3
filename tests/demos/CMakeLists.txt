if(TARGET gimbal_demos)
  gimbal_test(demos LINK gimbal_demos gimbal_sandbox_test_support)
endif()
