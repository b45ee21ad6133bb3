# What ./run uses on macOS in place of packages.sh. It keeps to Bash 3.2, which is the one that macOS has.
build_packages=(
  cmake ninja fmt cli11 nlohmann-json libomp
  glslang spirv-tools vulkan-headers vulkan-loader vulkan-validationlayers molten-vk
  glfw assimp draco bullet ode
)
test_packages=(googletest ffmpeg)
webgpu_packages=(spirv-cross)

installed_any=no
configure_options=()

# fetch_source NAME URL BRANCH, into build/needs. It takes its name only once it is whole.
fetch_source() {
  local folder=$root/build/needs/$1
  [ ! -d "$folder" ] || return 0
  rm -rf "$folder.part"
  git -c advice.detachedHead=false clone --quiet --depth 1 --branch "$3" "$2" "$folder.part" >&2
  mv "$folder.part" "$folder"
}

install_packages() {
  if ! command -v brew >/dev/null; then
    echo "./run installs what Gimbal needs with Homebrew, which is not on the PATH. Get it from https://brew.sh" >&2
    exit 1
  fi
  local present missing="" package prefix
  present=$(brew list --formula -1)
  for package in "$@"; do
    grep -qxF "$package" <<<"$present" || missing="$missing $package"
  done
  if [ -n "$missing" ]; then
    echo "Installing$missing" >&2
    # shellcheck disable=SC2086
    brew install $missing >&2
    installed_any=yes
  fi

  # These are meant to be compiled into the program that uses them.
  fetch_source imgui https://github.com/ocornut/imgui.git v1.92.8
  fetch_source stb https://github.com/nothings/stb.git master
  fetch_source tinygltf https://github.com/syoyo/tinygltf.git v2.9.3
  fetch_source tinyobjloader https://github.com/tinyobjloader/tinyobjloader.git v2.0.0rc13

  # Homebrew keeps libomp out of its prefix.
  prefix=$(brew --prefix)
  configure_options=("-DCMAKE_PREFIX_PATH=$prefix;$prefix/opt/libomp" "-DGIMBAL_IMGUI_SOURCE_DIR=$root/build/needs/imgui"
    "-DGIMBAL_STB_INCLUDE_DIR=$root/build/needs/stb" "-DGIMBAL_TINYGLTF_INCLUDE_DIR=$root/build/needs/tinygltf"
    "-DGIMBAL_TINYOBJLOADER_INCLUDE_DIR=$root/build/needs/tinyobjloader")
}
