#!/usr/bin/env bash
# Configures Gimbal beside tools and libraries that are not the ones it expects.
# usage: configuring.sh SOURCE CASE
set -euo pipefail
source=$1
skip() { echo "Skipped: $1"; exit 77; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir bin

fake() { printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }
configure() { cmake -S "$source" -B out -G Ninja -DGIMBAL_TESTS=OFF -DGIMBAL_PROGRAM=OFF "$@" >said 2>&1; }
said() { tr -s ' \n' ' ' <said | grep -qE -- "$1" || { cat said; echo "Expected: $1"; return 1; }; }

glad_1() {
  fake glad 'echo "usage: glad [--profile] --out-path OUT --generator c"'
  configure -DCMAKE_PROGRAM_PATH="$work/bin" -DGIMBAL_BACKENDS=opengl -DCMAKE_MAKE_PROGRAM="$(command -v ninja)" \
    -DCMAKE_C_COMPILER="$(command -v cc)" -DCMAKE_CXX_COMPILER="$(command -v c++)" -DCMAKE_IGNORE_PATH="$(type -ap glad | xargs -r dirname | paste -sd';')"
  said "left out: glad 2 was not found.*bin/glad is another version"
}

new_compiler_for_nvcc() {
  command -v nvcc >/dev/null || skip "there is no nvcc"
  fake g++ 'exec c++ -U__GNUC__ -D__GNUC__=99 "$@"'
  configure -DGIMBAL_BACKENDS=cuda -DCMAKE_CUDA_HOST_COMPILER="$work/bin/g++"
  said "cuda back end: built CUB overrides: left out: nvcc fails here.*unsupported GNU version"
}

missing_part() {
  if configure -DCMAKE_DISABLE_FIND_PACKAGE_Bullet=ON -DGIMBAL_MAY_LACK="Jolt link;MuJoCo link;Newton link"; then return 1; fi
  said "Bullet link is left out.*It is not in GIMBAL_MAY_LACK"
}

double_bullet() {
  local library options=() part
  library=$(c++ -print-file-name=libLinearMath-float64.so)
  [ -f "$library" ] || skip "there is no Bullet in double precision"
  for part in MATH:LinearMath COLLISION:BulletCollision DYNAMICS:BulletDynamics SOFTBODY:BulletSoftBody; do
    options+=("-DBULLET_${part%:*}_LIBRARY=$(dirname "$library")/lib${part#*:}-float64.so")
  done
  cmake -S "$source/tests/package/double_bullet" -B out -G Ninja -DGIMBAL_SOURCE="$source" "${options[@]}" >said
  cmake --build out --target fall >said || { cat said; return 1; }
  out/fall
}

# ./run as it would go on a Mac, with stand-ins for the programs that it calls.
homebrew() {
  mkdir checkout
  cp -r "$source/run" "$source/scripts" checkout
  fake uname 'echo Darwin'
  fake nproc 'exit 127'
  fake brew "case \$1 in list) echo cmake; echo fmt ;; --prefix) echo /opt/homebrew ;; *) echo brew \"\$@\" ;; esac"
  fake git 'for last; do :; done; mkdir -p "$last"'
  fake cmake 'echo cmake "$@"'
  PATH=$work/bin:$PATH checkout/run build 2>said
  said "brew install ninja cli11 .*molten-vk"
  said "--preset default -DCMAKE_PREFIX_PATH=/opt/homebrew;/opt/homebrew/opt/libomp .*build/needs/imgui"
  said "--build .* --parallel [0-9]+ --target gimbal"
  test -d checkout/build/needs/stb
}

"$2"
