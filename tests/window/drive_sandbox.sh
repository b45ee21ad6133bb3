#!/usr/bin/env bash
# Switches the sandbox's renderer and lifts a box with real mouse events, through the X server that DISPLAY names.
# usage: drive_sandbox.sh COMMAND...       The command starts gimbal, under Wine or a compositor, where Alt-F4 closes it.
# It leaves its files in the current folder.
set -euo pipefail
rm -f pyramid-*.png
"$@" demo pyramid --set rows=1 --set depth=1 --set cannonball=off --render opengl --size 800x500 --validate --fresh --json >result.json &
program=$!
trap 'kill $program 2>/dev/null || true' EXIT
if [ -z "${WAYLAND_DISPLAY-}" ]; then  # A compositor gives it the whole screen.
  window=$(timeout 120 xdotool search --sync --onlyvisible --name 'pyramid - Gimbal')
  xdotool windowmove "$window" 0 0 windowfocus "$window"
fi

# F12 saves a frame. A press is lost while the window is not yet listening, so it is repeated.
wait_for_a_frame() {
  rm -f pyramid-*.png
  for try in $(seq 0 1200); do
    [ $((try % 30)) != 0 ] || xdotool key F12
    [ ! -s pyramid-001.png ] || return 0
    kill -0 $program
    sleep 0.1
  done
  return 1
}
send() {
  xdotool "$@"
  for _ in 1 2 3; do wait_for_a_frame; done
}

# The screen shows the frame. Notices cover the lower half.
expect_frame_on_screen() {
  ffmpeg -v error -y -f x11grab -draw_mouse 0 -video_size 800x500 -i "$DISPLAY" -frames:v 1 "$1.png"
  local similarity
  similarity=$(ffmpeg -i "$1.png" -i pyramid-001.png -lavfi '[0]crop=500:160:300:50[a];[1]crop=500:160:300:50[b];[a][b]ssim' \
    -f null - 2>&1 | grep -oE 'All:[0-9.]+')
  [[ $similarity =~ All:(1|0\.99) ]] || { echo "With $1, the screen does not show the frame: $similarity" >&2; return 1; }
}

wait_for_a_frame
send mousemove 525 20
expect_frame_on_screen opengl
send click 1
send mousemove 500 70
send click 1

send mousemove 400 250
send mousedown 1
send mousemove 400 110
for _ in 1 2 3; do wait_for_a_frame; done
send key p
expect_frame_on_screen vulkan
xdotool mouseup 1 key alt+F4
wait $program

cat result.json
grep -q '"render":"vulkan"' result.json || { echo "The renderer was not switched." >&2; exit 1; }
grep -qE '"height":(0\.[89]|1)' result.json || { echo "The box was not lifted from 0.5." >&2; exit 1; }
