# For scripts/cross windows: NVIDIA's headers and NVRTC, as its Python packages lay them out. There is no nvcc.
find_path(CUDAToolkit_INCLUDE_DIRS nvrtc.h PATH_SUFFIXES nvidia/cu13/include PATHS /)
find_file(CUDA_nvrtc_LIBRARY nvrtc64_130_0.dll PATH_SUFFIXES nvidia/cu13/bin/x86_64 PATHS /)
if(CUDAToolkit_INCLUDE_DIRS AND CUDA_nvrtc_LIBRARY AND NOT TARGET CUDA::nvrtc)
  add_library(CUDA::nvrtc INTERFACE IMPORTED)
  set(CUDAToolkit_FOUND TRUE)
endif()
