# scripts/cross windows
mingw=x86_64-w64-mingw32
# The libraries only have to work, so they are hardly optimised.
need_flags="-DNDEBUG -Wa,-mbig-obj" bullet_compiler=("$mingw-g++-posix" -O1) archiver=$mingw-ar

# Windows has the loader itself, so the names in the header are enough to link against.
make_opencl_imports() {
  copy_headers opencl-c-headers
  { echo EXPORTS; grep -oE '^cl[A-Z][A-Za-z0-9]+' "$needs/include/CL/cl.h" | sort -u; } >"$work/OpenCL.def"
  $mingw-dlltool --input-def "$work/OpenCL.def" --dllname OpenCL.dll --output-lib "$needs/lib/libOpenCL.a"
}

# NVIDIA publishes its headers and NVRTC for Windows as Python packages.
fetch_cuda() {
  step "fetching CUDA"
  python3 -m venv "$work/python"
  quietly "$work/python/bin/pip" install --no-deps --platform win_amd64 --only-binary=:all: --target "$needs" \
    'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-runtime==13.0.*'
}

gather_needs() {
  install_packages g++-mingw-w64-x86-64-posix libz-mingw-w64-dev libutfcpp-dev wine wine64 xvfb xauth xdotool ffmpeg
  fetch_sources glslang glfw3 imgui assimp minizip meshoptimizer bullet
  [ -f "$needs/lib/libglfw3.a" ] ||
    build_need glfw "$work"/apt/glfw3-*/ -DGLFW_BUILD_EXAMPLES=OFF -DGLFW_BUILD_TESTS=OFF -DGLFW_BUILD_DOCS=OFF
  [ -f "$needs/lib/libBulletSoftBody.a" ] || build_bullet
  [ -f "$needs/lib/libglslang-default-resource-limits.a" ] ||
    build_need glslang "$work"/apt/glslang-*/ -DENABLE_OPT=OFF -DENABLE_HLSL=OFF -DENABLE_SPVREMAPPER=OFF -DENABLE_CTEST=OFF
  gather_model_readers
  [ -f "$needs/lib/libOpenCL.a" ] || make_opencl_imports
  [ -d "$needs/nvidia" ] || fetch_cuda
}

# Wine passes OpenGL, Vulkan and OpenCL on to the host's drivers, the first two through an X server.
start_wine() {
  export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml=" LC_ALL=C.UTF-8
  WINEPATH="$work/gimbal/bin;$needs/nvidia/cu13/bin/x86_64;/usr/$mingw/lib;$(dirname "$($mingw-g++-posix -print-libgcc-file-name)")"
  export WINEPATH
  local ready number
  exec {ready}< <(exec Xvfb -displayfd 1 -screen 0 1000x700x24 -nolisten tcp 2>/dev/null)
  # shellcheck disable=SC2064
  trap "wineserver --kill || true; kill $!" EXIT
  read -r -u "$ready" number
  export DISPLAY=:$number
  run=(wine) gimbal=gimbal/bin/gimbal.exe
}

test_drawing() {
  local renderer
  for renderer in opengl opengles vulkan; do
    conform $renderer
    GIMBAL_RENDER=$renderer wine window/win32_window.exe "$renderer.png"
  done

  step "model import, particles and bench"
  printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n' >"würfel.obj"
  wine $gimbal demo model --model "würfel.obj" --headless --frames 2 --size 160x90 --json | grep '"vertices":4,'
  wine $gimbal demo dam-break --compute opencl --headless --frames 3 --size 160x90 --json | grep '"compute":"opencl"'
  wine $gimbal bench bandwidth scan scene --compute vulkan --size small --no-peers
  # The module loads, with NVRTC, and gets as far as looking for a driver.
  wine $gimbal devices | grep nvcuda.dll

  step "video"
  if wine cmd /c ffmpeg -version >/dev/null 2>&1; then
    wine $gimbal demo --headless --frames 5 --size 160x90 --video "größe %d & co.mp4"
    ffprobe -v error -count_frames -show_entries stream=nb_read_frames "file:größe %d & co.mp4" | grep =5
  else
    echo "Skipped: put an ffmpeg.exe in $work/gimbal/bin"
  fi

  step "the sandbox in a window"
  "$root/tests/window/drive_sandbox.sh" wine $gimbal
}

build_and_test() {
  build_gimbal -DCMAKE_MODULE_PATH="$root/cmake/cross" -DGIMBAL_IMGUI_SOURCE_DIR="$(echo "$work"/apt/imgui-*/)" \
    -DGIMBAL_UI_FONT="$(dpkg-query -L fonts-roboto-unhinted | grep -m 1 /Roboto-Regular.ttf)" \
    -DGIMBAL_MAY_LACK="tests;CSV tables;draco in glTF;oneDNN override;CUB overrides;cuBLASLt override;ODE link;Jolt link;MuJoCo link;Newton link;webgpu back end"
  build tests/package/win32_window window
  cd "$work"
  start_wine
  test_computing .exe
  conform opencl
  test_drawing
}
