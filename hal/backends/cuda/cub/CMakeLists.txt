# Any GPU from Turing on compiles the virtual code when it first needs it. Hopper and later get CUB's own tunings.
set(GIMBAL_CUB_ARCHITECTURES "75-virtual;90" CACHE STRING
  "Compute capabilities to compile CUB's sort and scan for. Older GPUs use the portable kernels; empty leaves CUB out")
if(NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static OR NOT GIMBAL_CUB_ARCHITECTURES)
  gimbal_report("CUB overrides" "left out: needs nvcc and GIMBAL_CUB_ARCHITECTURES")
  return()
endif()

set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O2 -DNDEBUG -DCCCL_DISABLE_NVTX)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND nvcc -ccbin ${CMAKE_CUDA_HOST_COMPILER})
endif()
if(MSVC)
  list(APPEND nvcc -Xcompiler=/Zc:preprocessor)
else()
  list(APPEND nvcc -Xcompiler=-fPIC,-fvisibility=hidden)
endif()
foreach(architecture IN LISTS GIMBAL_CUB_ARCHITECTURES)
  if(architecture MATCHES "(.+)-virtual")
    list(APPEND nvcc -gencode=arch=compute_${CMAKE_MATCH_1},code=compute_${CMAKE_MATCH_1})
  else()
    list(APPEND nvcc -gencode=arch=compute_${architecture},code=[sm_${architecture},compute_${architecture}])
  endif()
endforeach()

# nvcc refuses a host compiler or a C library that is newer than itself, and only a trial tells.
if(NOT gimbal_nvcc STREQUAL nvcc)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/trial.cu "#include <type_traits>\n")
  execute_process(COMMAND ${nvcc} -c trial.cu WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    RESULT_VARIABLE failed OUTPUT_VARIABLE said ERROR_VARIABLE said)
  if(failed)
    string(REGEX MATCH "(error|fatal)[ :#]+(error -- )?[^\n;]*" cause "${said}")
    gimbal_report("CUB overrides" "left out: nvcc fails here, so try another CMAKE_CUDA_HOST_COMPILER (${cause})")
    return()
  endif()
  set(gimbal_nvcc "${nvcc}" CACHE INTERNAL "The command that passed the trial")
endif()

# Compiles one .cu file and names its object in `result`. Enabling CUDA as a language would slow every configure.
function(gimbal_cub_object result source)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${source}${CMAKE_CXX_OUTPUT_EXTENSION})
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${gimbal_nvcc} "$<$<BOOL:${MSVC}>:-Xcompiler=/MD$<$<CONFIG:Debug>:d>>"
      -I${CMAKE_CURRENT_FUNCTION_LIST_DIR} -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
    DEPENDS ${source} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cub_calls.hpp
    COMMAND_EXPAND_LISTS VERBATIM)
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
