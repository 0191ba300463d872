#!/bin/bash
# Installs the C library in a temporary folder, and builds and runs programs against that alone, under
# the address and undefined-behaviour sanitizers. It needs cmake, pkg-config, python3 and a C++ compiler.
#
# Arguments go to the `cmake` that configures the library.
set -euo pipefail
cd "$(dirname "$0")"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
step() { printf '\n== C library, at %d s: %s\n' "$SECONDS" "$1"; }

sanitize="-g -fsanitize=address,undefined -fno-sanitize-recover=all"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

step "install"
cmake -S . -B "$work/library" --log-level=WARNING -DCMAKE_INSTALL_LIBDIR=lib -DREVENANT_CARGO_PROFILE=dev \
    -DREVENANT_CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/../target}" "$@"
cmake --build "$work/library"
cmake --install "$work/library" --prefix "$work/first" >/dev/null
# An installed tree does not depend on where it was put.
prefix=$work/prefix
mv "$work/first" "$prefix"

# The programs are copied out too, so that nothing can be found in the repository by accident.
mkdir -p "$work/source/docs" "$work/flecs"
cp -r examples tests "$work/source"
cp ../../docs/c.md ../../docs/cpp-flecs.md "$work/source/docs"
flecs=$(cargo metadata --locked --format-version 1 | python3 -c '
import json, sys
print(next(p for p in json.load(sys.stdin)["packages"] if p["name"] == "flecs_ecs_sys")["manifest_path"])')
cp "$(dirname "$flecs")"/src/flecs.[ch] "$work/flecs"
cd "$work"

step "the manual's C page, through pkg-config"
awk '/^```/ { is_code = $0 == "```c"; next } is_code' source/docs/c.md >manual.c
# shellcheck disable=SC2046,SC2086
cc -std=c11 -Wall -Wextra -Wpedantic -Werror $sanitize manual.c -o manual \
    $(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs revenant)
LD_LIBRARY_PATH=$prefix/lib ./manual

[ "$(wc -l <source/examples/squares.c)" -lt 120 ] || { echo "squares.c has grown past 119 lines" >&2; exit 1; }

for project in c flecs; do
    step "tests/$project, through CMake"
    cmake -S "source/tests/$project" -B "$project-build" --log-level=WARNING --no-warn-unused-cli \
        -DCMAKE_PREFIX_PATH="$prefix" -DFLECS_DIR="$work/flecs" \
        -DCMAKE_C_FLAGS="$sanitize" -DCMAKE_CXX_FLAGS="$sanitize"
    cmake --build "$project-build" >/dev/null
    ctest --test-dir "$project-build" --output-on-failure --no-tests=error --timeout 300 -j "$CMAKE_BUILD_PARALLEL_LEVEL"
done
step "passed"
