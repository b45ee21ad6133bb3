#!/usr/bin/env bash
# Drives examples/sdl_platform with real key and mouse events, on the X server that DISPLAY names.
# usage: sdl_window.sh PROGRAM RENDERER       It leaves its files in the current folder.
set -euo pipefail
rm -f hopper-*.png
SDL_VIDEODRIVER=x11 "$1" --render "$2" --size 480x270 --no-ui --validate --json >result.json &
program=$!
trap 'kill $program 2>/dev/null || true' EXIT
window=$(timeout 90 xdotool search --sync --onlyvisible --name hopper)
xdotool windowmove "$window" 0 0 windowfocus --sync "$window"

# Sends events, and waits for two later frames: F12 saves one.
shots=0
send() {
  xdotool "$@"
  for _ in 1 2; do
    printf -v shot 'hopper-%03d.png' $((++shots))
    xdotool key F12
    # shellcheck disable=SC2016
    timeout 90 sh -c 'until [ -s "$0" ]; do sleep 0.05; done' "$shot"
  done
}
# Notices of the saved frames cover the lower half.
send mousemove 240 30 keydown d key space
send keyup d click 4
send mousedown 3
send mousemove 300 30
send mouseup 3 windowsize "$window" 400 300
send mousemove 500 500 key p
ffmpeg -v error -y -f x11grab -draw_mouse 0 -video_size 400x300 -i "$DISPLAY" -frames:v 1 screen.png
kill -TERM $program
wait $program

cat result.json
python3 - <<'END'
import json
result = json.load(open("result.json"))
assert result["hops"] == 1 and result["x"] > 0, "the keys did not reach the demo"
assert result["camera_distance"] < 12.9, "the wheel did not zoom in from 13"
assert abs(result["camera_x"]) > 0.1, "the drag did not turn the camera"
END
# The resized frame is what the X server shows.
similarity=$(ffmpeg -i screen.png -i "$shot" -lavfi '[0]crop=400:120:0:0[a];[1]crop=400:120:0:0[b];[a][b]ssim' -f null - 2>&1 | grep -oE 'All:[0-9.]+')
[[ $similarity =~ All:(1|0\.99) ]] || { echo "The screen does not show the frame: $similarity"; exit 1; }
