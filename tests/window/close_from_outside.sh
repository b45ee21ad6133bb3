#!/usr/bin/env bash
# Destroys the sandbox's window, as a window manager's "force close" can, and expects a clean end and a whole recording.
# usage: close_from_outside.sh GIMBAL RENDERER       Under xvfb-run.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
timeout 100 "$1" demo pyramid --set rows=2 --render "$2" --size 320x200 --fresh --record "$folder/run.rec" 2>"$folder/errors" &
program=$!

window=$(timeout 100 xdotool search --sync --onlyvisible --name 'pyramid - Gimbal')
for _ in $(seq 600); do [ "$(stat -c %s "$folder/run.rec" 2>/dev/null || echo 0)" -lt 12000 ] && sleep 0.1 || break; done
xdotool windowclose "$window"

wait $program || { cat "$folder/errors" >&2; exit 1; }
if grep -i 'error' "$folder/errors"; then exit 1; fi
"$1" replay "$folder/run.rec" --headless --size 32x20 --json | grep -q '"cut_short":false'
