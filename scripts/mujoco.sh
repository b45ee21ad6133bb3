# The optional MuJoCo, for robots. Sourced after the file that defines install_packages.
mujoco_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/gimbal-tools/mujoco-3.12

# Debian's is too old. Only the physics is taken from conda-forge, so that its GLFW and X11 do not hide the system's.
install_mujoco() {
  [ ! -f "$mujoco_prefix/lib/cmake/pugixml/pugixml-config.cmake" ] || return 0
  local conda runtime=libstdcxx
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    { echo "Robots need MuJoCo from conda-forge. Install micromamba or conda, and run this again." >&2; exit 1; }
  [ "$(uname)" != Darwin ] || runtime=libcxx

  echo "Installing MuJoCo in $mujoco_prefix" >&2
  "$conda" create --quiet --yes --prefix "$mujoco_prefix" --override-channels --channel conda-forge --no-deps \
    libmujoco=3.12 libccd-double=2.1 lodepng=20220109 qhull=2020.2 tinyxml2=11.0 "$runtime" pugixml </dev/null >&2
  installed_any=yes
}
