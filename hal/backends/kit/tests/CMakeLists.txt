# One line for each kernel file of the project: its path, then its include directories.
set(list_file ${CMAKE_CURRENT_BINARY_DIR}/kernel_files.txt)
file(GENERATE OUTPUT ${list_file} CONTENT "$<GENEX_EVAL:$<TARGET_PROPERTY:gimbal_kernel_list,LINES>>")

add_library(gimbal_project_kernels INTERFACE)
target_include_directories(gimbal_project_kernels INTERFACE .)
target_link_libraries(gimbal_project_kernels INTERFACE gimbal_kernelc_parts)
target_compile_definitions(gimbal_project_kernels INTERFACE GIMBAL_KERNEL_LIST="${list_file}")

gimbal_test(every_kernel LINK gimbal_project_kernels)
find_package(CUDAToolkit QUIET)
if(TARGET CUDA::nvrtc)
  target_link_libraries(every_kernel_tests PRIVATE ${CUDA_nvrtc_LIBRARY})
  target_include_directories(every_kernel_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(every_kernel_tests PRIVATE GIMBAL_HAS_NVRTC)
endif()
