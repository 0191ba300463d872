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

if [ ! -d "$(rustc --print sysroot)/lib/rustlib/wasm32-unknown-unknown" ]; then
    echo "the wasm32 target is missing: rustup target add wasm32-unknown-unknown" >&2
    exit 2
fi
version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ]; then
    echo "wasm-bindgen $version is missing: cargo install wasm-bindgen-cli --version $version" >&2
    exit 2
fi

cargo build --locked -p arena-web --target wasm32-unknown-unknown --profile "$profile"
out=target/arena-web
wasm-bindgen --target web --out-dir "$out" \
    "${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown/$folder/arena_web.wasm"
cp crates/arena-web/page/*.html crates/arena-web/page/*.css crates/arena-web/page/*.js "$out"
echo "Built $out. Serve it with: python3 -m http.server --bind 127.0.0.1 --directory $out"
