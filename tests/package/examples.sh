#!/usr/bin/env bash
# Builds and runs the examples outside the checkout, from the CPack package or from a git URL.
# usage: examples.sh package|git SOURCE BUILD TRUE|FALSE, the last saying whether every library they need was built.
set -euo pipefail
way=$1 source=$2 build=$3
skip() { echo "Skipped: $1"; exit 77; }
[ "$4" = TRUE ] || skip "the examples need the program, the sandbox, Bullet and ODE"
command -v xvfb-run >/dev/null || skip "there is no xvfb-run"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$source/examples" examples

run_examples() {
  cmake --build out --parallel 1 >build.log || { tail -n 60 build.log; return 1; }
  out/compute/compute
  GIMBAL_BACKEND_PATH=out/backend GIMBAL_COMPUTE=serial out/compute/compute | grep "One host thread"
  xvfb-run --auto-servernum out/own_window/own_window 3
  for folder in examples/*/; do
    name=$(basename "$folder")
    grep -q sandbox::run "$folder"/*.cpp || continue
    "out/$name/$name" --headless --validate --frames 5 --size 160x90 --screenshot "$name.png"
    test -s "$name.png"
  done
}

from_package() {
  cmake -S examples -B out -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved"
  run_examples
  GIMBAL_BACKEND_PATH=out/backend moved/bin/gimbal conformance --backend serial 2>conformance.log ||
    { grep -v ^passed conformance.log; return 1; }
  moved/bin/gimbal demo --headless --frames 2 --size 160x90 --screenshot installed.png
}

if [ "$way" = git ]; then
  commit=$(git -C "$source" rev-parse HEAD) || skip "the source is not a git checkout"
  git clone --quiet --bare "$source" gimbal.git
  # Unoptimised, in few large files and without CUB, since this builds all of Gimbal again.
  cmake -S examples -B out -G Ninja -DGIMBAL_GIT="file://$work/gimbal.git" -DGIMBAL_TAG="$commit" \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 -DGIMBAL_CUB_ARCHITECTURES= \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=
  run_examples
  exit
fi

test "$(wc -l <examples/bullet/main.cpp)" -le 40
cpack --config "$build/CPackConfig.cmake" -B packed >pack.log || { cat pack.log; exit 1; }
mkdir moved
tar -xzf packed/*.tar.gz -C moved --strip-components=1
rm -r packed
if grep -rlF -e "$source" -e "$build" moved/lib*/cmake; then
  echo "The package's CMake files name the checkout."
  exit 1
fi
# Other tests are using the build folder, so it is hidden rather than removed.
unshare --map-root-user --mount true || { from_package; skip "the examples ran, but the build folder could not be hidden"; }
export -f run_examples from_package
# shellcheck disable=SC2016
unshare --map-root-user --mount bash -euo pipefail -c \
  'mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; from_package' bash "$build" "$source"
