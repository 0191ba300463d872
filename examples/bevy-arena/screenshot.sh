#!/bin/bash
# Usage: ./screenshot.sh FILE.png. Plays without a display, and saves a picture that has both the
# player's ship and another. On Debian it needs xvfb, mesa-vulkan-drivers, libxkbcommon-x11-0 and
# imagemagick.
set -euo pipefail
picture="$(realpath "${1:?give the name of a PNG file}")"
here="$(dirname "$(realpath "$0")")"

for tool in xvfb-run import convert; do
    command -v "$tool" >/dev/null || { echo "$tool is missing: see the top of $0" >&2; exit 1; }
done
if [ "${2:-}" != --inside ]; then
    cargo build --locked --manifest-path "$here/Cargo.toml"
    exec xvfb-run -a -s "-screen 0 960x600x24" "$0" "$picture" --inside
fi

"${CARGO_TARGET_DIR:-$here/target}/debug/bevy-arena" &
game=$!
trap 'kill "$game" 2>/dev/null' EXIT

# Whether about a ship's worth of pixels has this colour.
shows() {
    convert "$picture" -fuzz 3% -fill black +opaque "$1" -fill white -opaque "$1" \
        -format '%[fx:mean*w*h > 300]' info: | grep -q 1
}
for _ in $(seq 120); do
    sleep 1
    kill -0 "$game"
    import -window root "$picture"
    if shows '#59d9ff' && shows '#ff6b73'; then exit; fi
done
echo "no ships were drawn in two minutes" >&2
exit 1
