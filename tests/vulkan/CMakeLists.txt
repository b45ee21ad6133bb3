if(TARGET gimbal_backend_vulkan)
  gimbal_test(vulkan)
endif()
