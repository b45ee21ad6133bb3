set(GIMBAL_CUB_ARCHITECTURES 90 CACHE STRING
  "Compute capabilities to compile CUB's sort and scan for. Older GPUs use the portable kernels; empty leaves CUB out")
if(NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static OR NOT GIMBAL_CUB_ARCHITECTURES OR MSVC)
  gimbal_report("CUB overrides" "left out: needs nvcc with GCC or Clang, and GIMBAL_CUB_ARCHITECTURES")
  return()
endif()

# Compiles one .cu file and names its object in `result`. Enabling CUDA as a language would slow every configure.
function(gimbal_cub_object result source)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${source}.o)
  list(TRANSFORM GIMBAL_CUB_ARCHITECTURES REPLACE ".+" "-gencode=arch=compute_\\0,code=[sm_\\0,compute_\\0]" OUTPUT_VARIABLE targets)
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O2 -DNDEBUG -DCCCL_DISABLE_NVTX ${targets}
      -Xcompiler=-fPIC,-fvisibility=hidden -I${CMAKE_CURRENT_FUNCTION_LIST_DIR} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
    DEPENDS ${source} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cub_calls.hpp
    VERBATIM)
  set(${result} ${object} PARENT_SCOPE)
endfunction()

gimbal_cub_object(object cub_calls.cu)
add_library(gimbal_cub STATIC ${object})
set_target_properties(gimbal_cub PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(gimbal_cub PUBLIC ${CUDA_cudart_static_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})

target_sources(gimbal_backend_cuda PRIVATE cub_overrides.cpp)
target_link_libraries(gimbal_backend_cuda PRIVATE gimbal_cub)
target_compile_definitions(gimbal_backend_cuda PRIVATE GIMBAL_HAS_CUB)
gimbal_report("CUB overrides" built)
