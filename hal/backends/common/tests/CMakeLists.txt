if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  gimbal_test(native_handles LINK ${CMAKE_DL_LIBS})
endif()
