# What scripts/web and the targets of scripts/cross share. Each has its name in $target,
# its folder in $work, and the prefix for its libraries in $needs.
step() { printf '\n== %s: %s (at %d s)\n' "$target" "$1" "$SECONDS"; }
quietly() { "$@" >"$work/last.log" 2>&1 || { tail -n 60 "$work/last.log" >&2; return 1; }; }

# apt-get with lists of its own, so that the system gains no architecture and no source entry.
fetch() {
  local architecture=$1 apt=$work/apt
  shift
  mkdir -p "$apt/lists/partial" "$apt/cache"
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) main' 'Component: main' "Origin: $(. /etc/os-release; echo "${ID^}")" |
    sort -u | sed "s/.*/$([ "$1" = source ] && echo deb-src || echo deb) &/" >"$apt/sources.list"
  local options=(-o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$apt/lists"
    -o Dir::State::Status=/dev/null -o Dir::Cache="$apt/cache" -o APT::Architecture="$architecture"
    -o APT::Architectures="$architecture")
  quietly apt-get "${options[@]}" update
  (cd "$apt" && quietly apt-get "${options[@]}" "$@")
}

# Unpacks Debian's source packages as $work/apt/NAME-VERSION, unless they are there. A name may end in /SUITE.
fetch_sources() {
  local name
  for name in "$@"; do
    compgen -G "$work/apt/${name%/*}-*/" >/dev/null || { fetch amd64 source "$@"; return; }
  done
}

# Headers suit any platform. They are copied, since the rest of the host's include folder would not.
copy_headers() {
  dpkg-query -L "$@" | sed -nE 's#^/usr/((include|share/cmake)/.*)#\1#p' |
    tar -C /usr --no-recursion -cf - -T - | tar -C "$needs" -xf -
}

# build SOURCE FOLDER OPTIONS... At -O1, which is much quicker; kernels keep their -O3.
build() {
  quietly cmake -S "$1" -B "$work/$2" -G Ninja --toolchain "${toolchain:-$root/cmake/cross/$target.cmake}" \
    -DCMAKE_FIND_ROOT_PATH="$needs;$work/gimbal" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG" "${@:3}"
  quietly cmake --build "$work/$2" -- -k 0
}

# build_need NAME SOURCE OPTIONS... The target sets $need_flags.
build_need() {
  step "building $1"
  build "$2" "$1" -DCMAKE_INSTALL_PREFIX="$needs" -DCMAKE_CXX_FLAGS_RELEASE="$need_flags" \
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
  for format in FBX STL PLY COLLADA; do importers+=("-DASSIMP_BUILD_${format}_IMPORTER=ON"); done
  build_need assimp "$source" -DCMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES="$needs/include;$needs/include/utf8cpp" -DASSIMP_NO_EXPORT=ON \
    -DASSIMP_BUILD_ALL_IMPORTERS_BY_DEFAULT=OFF "${importers[@]}" -DASSIMP_BUILD_TESTS=OFF -DASSIMP_BUILD_ZLIB=OFF \
    -DASSIMP_BUILD_ASSIMP_TOOLS=OFF -DASSIMP_WARNINGS_AS_ERRORS=OFF
}

# The readers of glTF and OBJ are headers, and meshoptimizer is small.
gather_model_readers() {
  copy_headers libtinygltf-dev libtinyobjloader-dev
  [ -f "$needs/lib/libassimp.a" ] || build_assimp
  [ -f "$needs/lib/libmeshoptimizer.a" ] || build_need meshoptimizer "$work"/apt/meshoptimizer-*/ \
    -DCMAKE_CXX_FLAGS_RELEASE="$need_flags -w"
}

# From the files that hold all of a library, which is several times quicker than Bullet's own build. The target sets
# $bullet_compiler and $archiver.
build_bullet() {
  step "building Bullet"
  local source library
  source=$(echo "$work"/apt/bullet-*/src)
  mkdir -p "$work/bullet" "$needs/lib"
  for library in LinearMath BulletCollision BulletDynamics; do cp "$source/bt${library}All.cpp" "$work/bullet/$library.cpp"; done
  printf '#include "%s"\n' "$source"/BulletSoftBody/{btSoft,btDefault,poly}*.cpp | grep -v MultiBodyDynamicsWorld \
    >"$work/bullet/BulletSoftBody.cpp"
  printf '%s\0' "$work"/bullet/*.cpp | xargs -0 -P "$CMAKE_BUILD_PARALLEL_LEVEL" -I{} "${bullet_compiler[@]}" -w -I"$source" -c {} -o {}.o
  for library in LinearMath BulletCollision BulletDynamics BulletSoftBody; do
    "$archiver" rcs "$needs/lib/lib$library.a" "$work/bullet/$library.cpp.o"
  done
  copy_headers libbullet-dev
}

build_gimbal() {
  step "building"
  build . build -DGIMBAL_HOST_TOOLS="$root/build/bin" -DCMAKE_INSTALL_PREFIX="$work/gimbal" -DGIMBAL_WERROR=ON "$@"
  quietly cmake --install "$work/build"
  build examples/compute compute
  build examples/backend backend
}

conform() {
  step "conformance of $1"
  "${run[@]}" "$gimbal" conformance --backend "$1" 2>"$work/$1.log" || { grep -v ^passed "$work/$1.log"; return 1; }
}

test_computing() {
  "${run[@]}" "$gimbal" devices
  conform cpu
  GIMBAL_BACKEND_PATH=backend conform serial
  step "a program built against the installed package"
  GIMBAL_COMPUTE=cpu "${run[@]}" "compute/compute$1"
  step "training, with names outside ASCII"
  rm -f "größe.safetensors"
  ln -sfn /usr/share/datasets/fashion-mnist "données"
  "${run[@]}" "$gimbal" train --compute cpu --hidden 16 --epochs 1 --learning-rate 0.01 --save-weights "größe.safetensors"
  # Chance is 10%, and this network reaches about 80% natively.
  "${run[@]}" "$gimbal" eval --compute cpu --data "données" --weights "größe.safetensors" --json |
    grep -E '"test_accuracy":0\.(7[5-9]|8)'
  test -s "größe.safetensors"
  step "reinforcement learning"
  "${run[@]}" "$gimbal" rl pendulum --compute cpu --set hidden=8 --set batch=8 --set warmup=8 --steps 64 --episodes 1
  "${run[@]}" "$gimbal" rl pendulum --compute cpu --algo ppo --set hidden=8 --set environments=2 --set horizon=8 --steps 64 \
    --episodes 1
}
