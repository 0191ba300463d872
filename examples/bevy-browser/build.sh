#!/bin/sh
# Builds the page into target/bevy-browser at the top of the repository. It needs the wasm32-unknown-unknown target.
set -eu
cd "$(dirname "$0")/../.."

export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false
target=wasm32-unknown-unknown here=examples/bevy-browser out=target/bevy-browser
cargo build --locked --manifest-path $here/Cargo.toml --lib --target $target
# This example's Cargo.lock has the same wasm-bindgen as the one that the binder is built from.
cargo run --locked -p arena-web --features bind --bin bind -- \
    "${CARGO_TARGET_DIR:-$here/target}/$target/debug/bevy_browser.wasm" $out
cp $here/page/index.html $here/page/main.js $out
echo "Built $out. Serve it with: python3 -m http.server --bind 127.0.0.1 --directory $out"
