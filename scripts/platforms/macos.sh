# scripts/cross macos
# Other libraries are there as headers and empty archives, and the linker is told to leave their symbols open.

wrap_zig() {
  python3 -m venv "$work/python"
  quietly "$work/python/bin/pip" install ziglang
  local zig tool
  zig=$(echo "$work"/python/lib/*/site-packages/ziglang/zig)
  mkdir -p "$work/bin"
  printf '#!/bin/sh\nexec %q cc -target aarch64-macos "$@"\n' "$zig" >"$work/bin/cc"
  # With modules on, Zig's <math.h> reads only a part of <float.h>, whose guard then hides the rest. Zig makes no bundles.
  # shellcheck disable=SC2016
  printf '#!/bin/bash\nexec %q c++ -target aarch64-macos -fno-cxx-modules "${@/#-bundle/-dynamiclib}"\n' "$zig" >"$work/bin/c++"
  for tool in ar ranlib; do printf '#!/bin/sh\nexec %q %s "$@"\n' "$zig" $tool >"$work/bin/$tool"; done
  chmod +x "$work"/bin/*
}

# stub_package NAME TARGETS...
stub_package() {
  local folder=$needs/share/cmake/$1 name
  mkdir -p "$folder"
  echo 'set(PACKAGE_VERSION_COMPATIBLE TRUE)' >"$folder/$1ConfigVersion.cmake"
  for name in "${@:2}"; do
    printf 'if(NOT TARGET %s)\n  add_library(%s INTERFACE IMPORTED)\nendif()\n' "$name" "$name"
  done >"$folder/$1Config.cmake"
}

gather_needs() {
  install_packages llvm-16
  [ -x "$work/bin/ranlib" ] || wrap_zig
  fetch_sources imgui
  copy_headers zlib1g-dev glslang-dev libglfw3-dev libassimp-dev libtinygltf-dev libtinyobjloader-dev libbullet-dev libode-dev opencl-c-headers
  stub_package glslang glslang::SPIRV glslang::glslang glslang::glslang-default-resource-limits
  stub_package glfw3 glfw
  stub_package assimp assimp::assimp
  mkdir -p "$needs/lib"
  local name
  for name in z ode OpenCL LinearMath Bullet{Collision,Dynamics,SoftBody}; do echo '!<arch>' >"$needs/lib/lib$name.a"; done
}

expect() { grep -qE -- "$2" <<<"$1" || { printf 'Expected %s in:\n%s\n' "$2" "$1" >&2; return 1; }; }

build_and_test() {
  step "building"
  local open="-Wl,-undefined,dynamic_lookup" file
  build . build -DGIMBAL_HOST_TOOLS="$root/build/bin" -DCMAKE_INSTALL_PREFIX="$work/gimbal" -DGIMBAL_WERROR=ON \
    -DGIMBAL_IMGUI_SOURCE_DIR="$(echo "$work"/apt/imgui-*/)" -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON \
    -DCMAKE_{EXE,SHARED,MODULE}_LINKER_FLAGS="$open" -DCMAKE_CXX_FLAGS="-isystem $needs/include" \
    -DCMAKE_CXX_FLAGS_RELEASE="-O0 -g0 -fno-sanitize=undefined -DNDEBUG" \
    -DGIMBAL_MAY_LACK="tests;CSV tables;draco in glTF;CPU threads;oneDNN override;cuda back end;opengl and opengles back ends;webgpu back end;Jolt link;MuJoCo link;Newton link"
  quietly cmake --install "$work/build"
  cd "$work/gimbal"

  step "names and run paths"
  expect "$(llvm-otool-16 -l bin/gimbal)" 'path @loader_path/\.\./lib '
  expect "$(llvm-otool-16 -D lib/libgimbal_hal.dylib)" '^@rpath/libgimbal_hal.dylib$'
  for file in lib/gimbal/gimbal_backend_{cpu,check,vulkan,opencl}.so; do
    expect "$(llvm-otool-16 -l "$file")" 'path @loader_path/\.\. '
    expect "$(llvm-nm-16 --extern-only --defined-only "$file")" "_$(basename "$file" .so)$"
  done
  if llvm-nm-16 -m bin/gimbal lib/*.dylib lib/gimbal/*.so | grep 'N6gimbal.*dynamically looked up'; then
    echo "These symbols of Gimbal's own are in no library that was linked." >&2
    return 1
  fi

  step "the window's Metal layer, and NEON in the kernels"
  expect "$(llvm-strings-16 lib/libgimbal_sandbox.dylib | grep Metal)" CAMetalLayer
  expect "$(llvm-objdump-16 -d "$(find "$work/build/compute" -name gemm.kernel.cpp.o)" | grep -m 1 'fmla.*4s')" fmla
}
