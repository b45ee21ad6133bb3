find_package(OpenCL 3.0 QUIET)
if(NOT OpenCL_FOUND)
  gimbal_report("opencl back end" "left out: needs the OpenCL ICD loader and headers")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
gimbal_backend(opencl SOURCES ${sources} LINK gimbal_backend_common OpenCL::OpenCL)
