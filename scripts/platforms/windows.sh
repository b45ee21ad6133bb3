# scripts/cross windows
mingw=x86_64-w64-mingw32

# build_need NAME SOURCE OPTIONS... Unoptimised, since these only have to work.
build_need() {
  step "building $1"
  build "$2" "$1" -DCMAKE_INSTALL_PREFIX="$needs" -DCMAKE_CXX_FLAGS_RELEASE="-DNDEBUG -Wa,-mbig-obj" \
    -DBUILD_SHARED_LIBS=OFF "${@:3}"
  quietly cmake --install "$work/$1"
}

# Debian's source leaves out the libraries that Debian has as packages. Draco is not used here.
build_assimp() {
  local source format importers=()
  source=$(echo "$work"/apt/assimp-*/)
  mkdir -p "$source/contrib/unzip"
  cp "$work"/apt/minizip-*/{crypt.h,ioapi.[ch],unzip.[ch]} "$source/contrib/unzip"
  touch "$source/contrib/unzip/crypt.c"
  sed -i '/^find_package(draco/d' "$source/code/CMakeLists.txt" "$source/cmake-modules/assimp-plain-config.cmake.in"
  sed -i '/-static-libstdc++/d' "$source/code/CMakeLists.txt"  # A second copy would clash with the DLLs'.
  copy_headers libutfcpp-dev
  for format in GLTF FBX OBJ STL PLY COLLADA; do importers+=("-DASSIMP_BUILD_${format}_IMPORTER=ON"); done
  build_need assimp "$source" -DCMAKE_CXX_FLAGS="-I$needs/include -I$needs/include/utf8cpp" -DASSIMP_NO_EXPORT=ON \
    -DASSIMP_BUILD_ALL_IMPORTERS_BY_DEFAULT=OFF "${importers[@]}" -DASSIMP_BUILD_TESTS=OFF -DASSIMP_BUILD_ZLIB=OFF \
    -DASSIMP_BUILD_ASSIMP_TOOLS=OFF -DASSIMP_WARNINGS_AS_ERRORS=OFF
}

# From the files that hold all of a library, which is several times quicker than Bullet's own build.
build_bullet() {
  step "building Bullet"
  local source library
  source=$(echo "$work"/apt/bullet-*/src)
  mkdir -p "$work/bullet"
  for library in LinearMath BulletCollision BulletDynamics; do cp "$source/bt${library}All.cpp" "$work/bullet/$library.cpp"; done
  printf '#include "%s"\n' "$source"/BulletSoftBody/{btSoft,btDefault,poly}*.cpp | grep -v MultiBodyDynamicsWorld \
    >"$work/bullet/BulletSoftBody.cpp"
  printf '%s\0' "$work"/bullet/*.cpp | xargs -0 -P "$CMAKE_BUILD_PARALLEL_LEVEL" -I{} $mingw-g++-posix -O1 -w -I"$source" -c {} -o {}.o
  for library in LinearMath BulletCollision BulletDynamics BulletSoftBody; do
    $mingw-ar rcs "$needs/lib/lib$library.a" "$work/bullet/$library.cpp.o"
  done
  copy_headers libbullet-dev
}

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
  fetch_sources glslang glfw3 imgui assimp minizip bullet
  [ -f "$needs/lib/libglfw3.a" ] ||
    build_need glfw "$work"/apt/glfw3-*/ -DGLFW_BUILD_EXAMPLES=OFF -DGLFW_BUILD_TESTS=OFF -DGLFW_BUILD_DOCS=OFF
  [ -f "$needs/lib/libBulletSoftBody.a" ] || build_bullet
  [ -f "$needs/lib/libglslang-default-resource-limits.a" ] ||
    build_need glslang "$work"/apt/glslang-*/ -DENABLE_OPT=OFF -DENABLE_HLSL=OFF -DENABLE_SPVREMAPPER=OFF -DENABLE_CTEST=OFF
  [ -f "$needs/lib/libassimp.a" ] || build_assimp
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
  wine $gimbal demo model --model "würfel.obj" --headless --frames 2 --size 160x90 --json | grep '"vertices":12'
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
    -DGIMBAL_MAY_LACK="tests;oneDNN override;CUB overrides;ODE link;Jolt link"
  build tests/package/win32_window window
  cd "$work"
  start_wine
  test_computing .exe
  conform opencl
  test_drawing
}
