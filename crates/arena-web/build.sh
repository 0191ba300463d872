#!/bin/sh
# Builds the arena's page into target/arena-web, which any static web server can serve.
# Usage: crates/arena-web/build.sh [dev]
set -eu
cd "$(dirname "$0")/../.."

case "${1:-release}" in
    release) profile=release folder=release ;;
    dev) profile=dev folder=debug ;;
    *) echo "usage: $0 [dev]" >&2; exit 2 ;;
esac

target=wasm32-unknown-unknown
if [ ! -d "$(rustc --print sysroot)/lib/rustlib/$target" ]; then
    echo "the wasm32 target is missing: rustup target add $target" >&2
    exit 2
fi

# The binder runs for seconds, so optimising it would cost more than it saves.
export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false
out=target/arena-web
cargo build --locked -p arena-web --lib --target "$target" --profile "$profile"
cargo run --locked -p arena-web --features bind --bin bind -- \
    "${CARGO_TARGET_DIR:-target}/$target/$folder/arena_web.wasm" "$out"
cp crates/arena-web/page/*.html crates/arena-web/page/*.css crates/arena-web/page/*.js "$out"
echo "Built $out. Serve it with: python3 -m http.server --bind 127.0.0.1 --directory $out"
