# What the targets of scripts/cross share. Each defines gather_needs and build_and_test, and finds its name in $target,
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

# Unpacks Debian's source packages as $work/apt/NAME-VERSION, unless they are there.
fetch_sources() {
  local name
  for name in "$@"; do
    compgen -G "$work/apt/$name-*/" >/dev/null || { fetch amd64 source "$@"; return; }
  done
}

# Headers suit any platform. They are copied, since the rest of the host's include folder would not.
copy_headers() {
  dpkg-query -L "$@" | sed -nE 's#^/usr/((include|share/cmake)/.*)#\1#p' |
    tar -C /usr --no-recursion -cf - -T - | tar -C "$needs" -xf -
}

# build SOURCE FOLDER OPTIONS... At -O1, which is much quicker; kernels keep their -O3.
build() {
  quietly cmake -S "$1" -B "$work/$2" -G Ninja --toolchain "$root/cmake/cross/$target.cmake" \
    -DCMAKE_FIND_ROOT_PATH="$needs;$work/gimbal" -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE="-O1 -DNDEBUG" "${@:3}"
  quietly cmake --build "$work/$2" -- -k 0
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
