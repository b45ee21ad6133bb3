if(TARGET gimbal_lesser_vulkan)
  gimbal_test(swapchain SOURCES ${CMAKE_CURRENT_LIST_DIR}/swapchain_test.cpp LINK gimbal_test_window gimbal_lesser_vulkan)
endif()
