# The optional parts for WebGPU. Sourced after the file that defines install_packages.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/gimbal-tools
webgpu_prefix=$tools/webgpu-29
browser_python=$tools/browser/bin/python

# No Linux distribution has wgpu-native or Slang, but their makers put both in Python's wheels, with their headers.
install_webgpu() {
  install_packages "${webgpu_packages[@]}"
  [ ! -d "$webgpu_prefix" ] || return 0
  echo "Installing wgpu-native and Slang in $webgpu_prefix" >&2
  local partial=$webgpu_prefix.partial suffix=so
  [ "$(uname)" != Darwin ] || suffix=dylib
  rm -rf "$partial"
  mkdir -p "$partial"/{include/webgpu,lib}
  python3 -m venv "$partial/python"
  "$partial/python/bin/pip" install --quiet --disable-pip-version-check --no-deps --no-compile --target "$partial/wheels" \
    wgpu==0.33.0 slangpy==0.43.1 >&2

  (
    cd "$partial"
    cp wheels/wgpu/resources/{webgpu,wgpu}.h include/webgpu
    cp wheels/wgpu/resources/libwgpu_native-release.$suffix lib/libwgpu_native.$suffix
    cp wheels/slangpy/include/slang{,-deprecated,-image-format-defs}.h include
    cp wheels/slangpy/libslang-compiler.* lib
    (cd lib && ln -s libslang-compiler.* libslang-compiler.$suffix)
    rm -rf wheels python
  )
  mv "$partial" "$webgpu_prefix"
  installed_any=yes
}

# Chromium, and what drives it in the tests.
install_browser() {
  install_packages chromium python3-venv
  [ -x "$tools/browser/bin/pytest" ] && return
  python3 -m venv "$tools/browser"
  "$browser_python" -m pip install --quiet --disable-pip-version-check playwright pillow pytest >&2
}
