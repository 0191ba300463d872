#!/bin/bash
# Fuzzes each of the named targets, or all of them, for RUNS executions or SECONDS_MAX seconds, whichever ends first.
# A finding is left in fuzz/artifacts. With KEEP=1, what was found replaces the corpus that `cargo test` replays.
set -euo pipefail
cd "$(dirname "$0")"

# What cargo-fuzz would pass, without a sanitizer: no decoder has unsafe code. With --target, build scripts are spared.
host=$(rustc --print host-tuple)
RUSTFLAGS="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-trace-compares" \
    cargo build --quiet --locked --release --target "$host" --target-dir target
fuzz=target/$host/release/fuzz
keep=${KEEP:-}
unset KEEP TARGET

for target in ${@:-$($fuzz 2>/dev/null)}; do
    mkdir -p "corpus/$target" artifacts
    log=artifacts/$target.log
    TARGET=$target SOW=corpus/$target $fuzz "corpus/$target" -artifact_prefix="artifacts/$target-" \
        -runs="${RUNS:-1000000}" -max_total_time="${SECONDS_MAX:-3600}" \
        -max_len=16384 -len_control=100 -rss_limit_mb=1024 -malloc_limit_mb=256 -timeout=20 2>"$log" ||
        { tail -40 "$log"; exit 1; }
    awk -v target="$target" '$2 == "DONE" { print target ": " substr($1, 2) " executions, " $4 " edges" }' "$log"
    if [ -n "$keep" ]; then
        fewest=$(mktemp -d)
        TARGET=$target $fuzz -merge=1 "$fewest" "corpus/$target" 2>/dev/null
        TARGET=$target KEEP=$fewest $fuzz 2>/dev/null
        rm -r "$fewest"
    fi
done
