# The Debian packages that Gimbal needs, and how they are installed. Sourced by ./run, .ci/run and scripts/cross.
build_packages=(
  g++ cmake ninja-build pkg-config libfmt-dev libcli11-dev nlohmann-json3-dev zlib1g-dev libcsv-dev
  python3-glad libegl-dev libegl-mesa0 libgl1-mesa-dri
  libvulkan-dev glslang-dev glslang-tools spirv-tools mesa-vulkan-drivers vulkan-validationlayers
  ocl-icd-opencl-dev opencl-headers pocl-opencl-icd libdnnl-dev
  libglfw3-dev libx11-dev libimgui-dev fonts-roboto-unhinted libstb-dev
  libassimp-dev libtinygltf-dev libtinyobjloader-dev libmeshoptimizer-dev libdraco-dev
  libbullet-dev libode-dev dataset-fashion-mnist
)
test_packages=(libgtest-dev git libxrandr-dev xvfb xauth xdotool ffmpeg libsdl2-dev gltfpack assimp-testmodels)
webgpu_packages=(python3-venv libspirv-cross-c-shared-dev)

installed_any=no
configure_options=()

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. If the build fails, install its equivalents of: $*" >&2
    return
  fi
  local present missing=() package as_root=()
  present=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "$package installed" <<<"$present" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
  installed_any=yes
}
