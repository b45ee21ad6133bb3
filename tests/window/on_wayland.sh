#!/usr/bin/env bash
# Drives the sandbox on Wayland. The compositor is sway, in a window of an Xvfb, through which xdotool reaches it.
# usage: on_wayland.sh PROGRAM       Its GLFW must have Wayland.
set -euo pipefail
program=$(realpath "$1") here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"

start_compositor() {
  Xvfb -displayfd 1 -screen 0 800x500x24 -nolisten tcp >display 2>/dev/null &
  until [ -s display ]; do sleep 0.05; done
  export DISPLAY=:$(<display) XDG_RUNTIME_DIR=$work/run
  printf '%s\n' 'xwayland disable' 'default_border none' 'output * mode 800x500' 'bindsym Mod1+F4 kill' >config
  mkdir -m 700 run

  local as_user=()
  if [ "$(id -u)" = 0 ]; then  # Which sway refuses to run as.
    chmod 755 .
    chown nobody run
    as_user=(setpriv --reuid nobody --regid nogroup --clear-groups)
  fi
  WLR_BACKENDS=x11 WLR_RENDERER=pixman "${as_user[@]}" sway --config config 2>sway.log &
  timeout 30 sh -c 'until ls run/sway-ipc.* run/wayland-1 >/dev/null 2>&1; do sleep 0.05; done' || { cat sway.log; return 1; }
  SWAYSOCK=$(echo run/sway-ipc.*)
  export SWAYSOCK=$work/$SWAYSOCK WAYLAND_DISPLAY=wayland-1 XDG_SESSION_TYPE=wayland
  xdotool mousemove 400 250
}

# It runs out its frames on a workspace that is not shown, and ends cleanly. A driver's own vsync would wait for good.
test_hidden_window() {
  env -u DISPLAY timeout --signal KILL 120 "$program" demo pyramid --set rows=2 --render "$1" --quality light --frames 150 \
    --trace trace.json --json >hidden.json &
  local running=$!
  timeout 60 sh -c 'until swaymsg -t get_tree | grep -q "pyramid - Gimbal"; do sleep 0.02; done'
  swaymsg --quiet workspace 2
  wait $running
  swaymsg --quiet workspace 1
  grep -q '"frames":150' hidden.json
  if grep -q "read a frame back" trace.json; then
    echo "$1 took its frames through the host's memory" >&2
    return 1
  fi
}

start_compositor
"$here/drive_sandbox.sh" env -u DISPLAY "$program"
for renderer in opengl vulkan; do test_hidden_window $renderer; done
echo "The sandbox passed on Wayland."
