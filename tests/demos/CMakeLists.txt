if(TARGET gimbal_demos AND TARGET Gimbal::sandbox)
  gimbal_test(demos LINK gimbal_demos gimbal_sandbox_test_support)
endif()
