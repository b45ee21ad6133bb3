find_package(OpenCL 3.0 QUIET)
if(TARGET gimbal_backend_opencl AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  gimbal_test(opencl LINK Gimbal::conformance ${CMAKE_DL_LIBS})
  target_include_directories(opencl_tests SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
  gimbal_add_kernels(opencl_tests FILES numbering.kernel)
  # So that the back end calls the program's stand-ins.
  set_target_properties(opencl_tests PROPERTIES ENABLE_EXPORTS ON)
endif()
