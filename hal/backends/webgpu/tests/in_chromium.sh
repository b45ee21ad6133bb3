#!/usr/bin/env bash
# Has Chromium compile all the WGSL that the project makes or holds. usage: in_chromium.sh GIMBAL_WRITE_WGSL
set -euo pipefail
cd "$(dirname "$0")/../../../.."
# shellcheck source=scripts/webgpu.sh
. scripts/webgpu.sh
if [ ! -x "$browser_python" ] || ! command -v chromium >/dev/null; then
  echo "Skipped: there is no Chromium, or nothing to drive it. ./run web test installs both."
  exit 77
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mapfile -t shaders < <(find demos examples hal render sandbox -name '*.vert' -o -name '*.frag')
"$1" "$work" "$PWD" "${shaders[@]}"
cp hal/backends/webgpu/programs/*.wgsl "$work"
PYTHONDONTWRITEBYTECODE=1 "$browser_python" tests/web/check_wgsl.py "$work"
