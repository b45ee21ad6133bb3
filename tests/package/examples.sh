#!/usr/bin/env bash
# Builds and runs the examples outside the checkout: all from the CPack package, or some as a static build from a git URL.
# With "release", builds the last release's code against today's package.
# usage: examples.sh package|git|release SOURCE BUILD TRUE|FALSE, the last saying whether every library they need was built.
set -euo pipefail
way=$1 source=$2 build=$3
released_commit=1a07dc0
skip() { echo "Skipped: $1"; exit 77; }
[ "$4" = TRUE ] || skip "the examples need the program, the sandbox, Bullet, ODE, GLFW and SDL 2"
for tool in xvfb-run xdotool ffmpeg; do command -v $tool >/dev/null || skip "there is no $tool"; done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$source/examples" "$source/tests/package/sdl_window.sh" "$source/tests/package/static_consumer" \
  "$source/tests/package/follow_tutorial.py" "$source/docs/tutorial.md" .

build() { cmake --build "$@" --parallel "$(nproc)" >build.log || { tail -n 60 build.log; return 1; }; }

run_demo() {
  "$1" --headless --validate --frames 5 --size 160x90 --screenshot demo.png
  test -s demo.png
  rm demo.png
}

from_package() {
  cmake -S examples -B out -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved"
  build out
  out/compute/compute
  xvfb-run --auto-servernum out/own_window/own_window 3
  xvfb-run --auto-servernum ./sdl_window.sh out/sdl_platform/sdl_platform auto
  for folder in examples/*/; do
    name=$(basename "$folder")
    if grep -q Gimbal::sandbox "$folder/CMakeLists.txt"; then run_demo "out/$name/$name"; fi
  done
  moved/bin/gimbal demo --headless --frames 2 --size 160x90 --screenshot installed.png
  GIMBAL_COMPUTE=check out/compute/compute
  out/own_layer/own_layer
  out/own_solver/own_solver --headless --frames 1 --size 160x90 --compute check
  HOME=$PWD/home python3 follow_tutorial.py tutorial.md examples/tutorial
  test_robot
  test_kit
  test_module
}

test_kit() {
  GIMBAL_BACKEND_PATH=out/kit_backend moved/bin/gimbal conformance --backend walker --only buffers 2>kit.log ||
    { grep -v ^passed kit.log; return 1; }
  GIMBAL_BACKEND_PATH=out/kit_backend moved/bin/gimbal conformance --backend walker --only kernels --json 2>kit.log |
    grep -E '"passed":[1-9][0-9]+,"failed":0' || { grep -v ^passed kit.log; return 1; }
}

# The mast's middle is 0.48 m up while it stands.
test_robot() {
  out/ode_robot/ode_robot train --steps 30000 --episodes 10 --json --log robot.csv --save-policy robot.safetensors >robot.json
  tail -n 1 robot.json | grep '"eval_length":250.0'
  out/ode_robot/ode_robot --model robot.safetensors --headless --frames 240 --size 160x90 --json | grep '"height":0.4[78]'
}

# The installed program has never heard of this back end.
test_module() {
  export GIMBAL_BACKEND_PATH=out/backend
  GIMBAL_COMPUTE=serial out/compute/compute | grep "One host thread"
  moved/bin/gimbal conformance --backend serial 2>conformance.log || { grep -v ^passed conformance.log; return 1; }
  [ -d /usr/share/datasets/fashion-mnist ] || { echo "Skipped: the rest ran, but Fashion-MNIST is missing"; exit 77; }
  # Chance is 10%, and the cpu back end reaches about 80%.
  moved/bin/gimbal train --compute serial --hidden 16 --epochs 1 --learning-rate 0.01 --json >training.json
  grep -E '"test_accuracy":0\.(7[5-9]|8)' training.json || { cat training.json; return 1; }
}

# This compiles Gimbal again, so it does so unoptimised, without CUB, and only the libraries that take
# kernels and shaders to a picture. Every example is configured. It doubles as the test of a static build.
from_git() {
  commit=$(git -C "$source" rev-parse HEAD) || skip "the source is not a git checkout"
  git clone --quiet --bare "$source" gimbal.git
  cmake -S examples -B out -G Ninja -DGIMBAL_GIT="file://$work/gimbal.git" -DGIMBAL_TAG="$commit" -DBUILD_SHARED_LIBS=OFF \
    -DGIMBAL_CUB_ARCHITECTURES= \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=
  build out --target compute mirror gimbal_conformance
  out/compute/compute
  run_demo out/mirror/mirror

  for component in hal compute conformance render physics_link link_scene sandbox; do
    cmake --install out --component $component --prefix "$PWD/static" >/dev/null
  done
  rm -r out
  cmake -S static_consumer -B out -G Ninja -DCMAKE_PREFIX_PATH="$PWD/static"
  build out
  out/compute/compute
  run_demo out/mirror/mirror
  out/conform
}

from_release() {
  mkdir released
  git -C "$source" archive "$released_commit" | tar -x -C released || skip "the checkout lacks commit $released_commit"
  cmake --install "$build" --prefix "$PWD/installed" >/dev/null
  cmake -S "$source/tests/package/released" -B out -G Ninja -DRELEASED="$PWD/released" -DCMAKE_PREFIX_PATH="$PWD/installed"
  build out

  out/examples/compute/compute
  run_demo out/examples/own_solver/own_solver
  for demo in pyramid fountain cloth walker; do out/bin/demos $demo --headless --validate --frames 2 --size 160x90; done

  rm installed/lib*/gimbal/gimbal_backend_opencl.so
  for module in serial opencl; do
    GIMBAL_BACKEND_PATH=out/lib installed/bin/gimbal conformance --backend $module 2>conformance.log ||
      { grep -v ^passed conformance.log; return 1; }
  done
}

if [ "$way" != package ]; then
  "from_$way"
  exit
fi

test "$(wc -l <examples/bullet/main.cpp)" -le 40
cpack --config "$build/CPackConfig.cmake" -B packed >pack.log || { cat pack.log; exit 1; }
mkdir moved home
ln -s ../moved home/gimbal
tar -xzf packed/*.tar.gz -C moved --strip-components=1
rm -r packed
if grep -rlF -e "$source" -e "$build" moved/lib*/cmake; then
  echo "The package's CMake files name the checkout."
  exit 1
fi
# Other tests are using the build folder, so it is hidden rather than removed.
unshare --map-root-user --mount true || { from_package; skip "the examples ran, but the build folder could not be hidden"; }
export -f build run_demo test_robot test_kit test_module from_package
# shellcheck disable=SC2016
unshare --map-root-user --mount bash -euo pipefail -c \
  'mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; from_package' bash "$build" "$source"
