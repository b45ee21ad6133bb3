# Gimbal with conda-forge's newest compilers and libraries. Drivers, stb and TinyGLTF come from the system.
#   micromamba create -f environment.yml && micromamba activate gimbal
#   cmake --preset conda && cmake --build --preset conda
name: gimbal
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc
  - gxx
  - cmake
  - ninja
  - pkg-config
  - fmt
  - cli11
  - nlohmann_json
  - zlib
  - libvulkan-headers
  - glslang
  - spirv-tools
  - opencl-headers
  - ocl-icd
  - ocl-icd-system
  - onednn
  - glfw
  - imgui
  - assimp
  - tinyobjloader
  - meshoptimizer
  - draco
  - bullet-cpp
  - libode
  - jolt-physics
  - gtest
  - pip
  - pip:
      - glad2  # conda-forge's glad is version 1.
