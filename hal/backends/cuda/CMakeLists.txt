find_package(CUDAToolkit 12.4 QUIET)
if(NOT TARGET CUDA::nvrtc)
  gimbal_report("cuda back end" "left out: needs the CUDA toolkit, 12.4 or later")
  return()
endif()

# The driver is opened at run time, so that the module loads where there is none.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/library_gemm\\.cpp$")
gimbal_backend(cuda SOURCES ${sources} LINK gimbal_backend_common ${CUDA_nvrtc_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(gimbal_backend_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_subdirectory(cub)

# Only its header is needed to build.
find_path(GIMBAL_CUBLAS_INCLUDE_DIR cublasLt.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(GIMBAL_CUBLAS_INCLUDE_DIR)
  target_sources(gimbal_backend_cuda PRIVATE library_gemm.cpp)
  target_compile_definitions(gimbal_backend_cuda PRIVATE GIMBAL_HAS_CUBLAS)
  gimbal_report("cuBLASLt override" built)
else()
  gimbal_report("cuBLASLt override" "left out: cublasLt.h was not found")
endif()

# NVRTC compiles this at run time, for the chip and the shape of the product.
file(READ tensor_gemm.cu text)
file(CONFIGURE OUTPUT tensor_gemm_source.hpp
  CONTENT "#pragma once\nconstexpr const char* tensor_gemm_source = R\"cuda(@text@)cuda\";\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS tensor_gemm.cu)
target_include_directories(gimbal_backend_cuda PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
