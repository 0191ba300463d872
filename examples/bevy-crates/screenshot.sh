#!/bin/bash
# Usage: ./screenshot.sh FILE.png. Two players play without a display, and it saves the picture of the one who has joined
# once that shows the host's shot. On Debian it needs xvfb, xdotool, mesa-vulkan-drivers, libxkbcommon-x11-0 and imagemagick.
set -euo pipefail
picture="$(realpath "${1:?give the name of a PNG file}")"
workspace="$(dirname "$(realpath "$0")")/../../integrations/revenant-avian"

if [ "${2:-}" != --inside ]; then
    cargo build --locked --manifest-path "$workspace/Cargo.toml" --workspace --all-features --all-targets
    exec xvfb-run -a -s "-screen 0 1920x600x24" "$0" "$picture" --inside
fi

game=${CARGO_TARGET_DIR:-$workspace/target}/debug/multi
trap 'kill $(jobs -p) 2>/dev/null' EXIT
window_of() { timeout 120 xdotool search --sync --all --pid "$1" --name Crates; }

coproc host { exec "$game"; }
read -r -t 120 -u "${host[0]}" url
hosts=$(window_of "$host_PID")
"$game" "$url" &
guests=$(window_of $!)
xdotool windowmove "$guests" 0 0 windowmove "$hosts" 960 0 windowfocus "$hosts"

# Whether the guest's picture has at least this many pixels in which a channel is this many times its green.
shows() {
    convert "$picture" -scale 25% -fx "$1 > $2 * g && $1 > 0.3" -format "%[fx:mean*w*h >= $3]" info: | grep -q 1
}
for _ in $(seq 60); do
    xdotool keydown space sleep 0.4 keyup space sleep 0.3
    import -window root -crop 960x600+0+0 +repage "$picture"
    if shows b 1.3 100 && shows r 1.9 2; then exit; fi
done
echo "the guest has drawn no character and shot" >&2
exit 1
