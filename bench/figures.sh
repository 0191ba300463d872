#!/bin/bash
# Measures every timed figure of the manual, in one run on an idle machine. It prints each command, and
# then what that printed. The arguments are motion traces for `revenant trace`, each with its options:
#
#     bench/figures.sh match.csv "cubes.csv --fps 60" > figures.log
#
# With ROUNDS=0 it only builds.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
rounds=${ROUNDS:-3}
in_root=(--quiet --release --locked --manifest-path "$root/Cargo.toml")
revenant=${CARGO_TARGET_DIR:-$root/target}/release/revenant
examples=$(dirname "$revenant")/examples

show() {
    printf '\n$ %s\n' "${*//$root\//}"
    "$@"
}
bench() { show "$root/bench/run.sh" "$@"; }

build() {
    cargo build "${in_root[@]}"
    cargo build "${in_root[@]}" -p revenant-quic --example measure --example outliving
    cargo test "${in_root[@]}" -p revenant-cli --test cli --no-run
    for peer in lightyear revenant revenant-bevy; do
        cargo build --quiet --release --manifest-path "$root/bench/match/Cargo.toml" -p "with-$peer" \
            --target-dir "${CARGO_TARGET_DIR:-$root/bench/target}"
    done
    # Nothing has this name, so each part is built and runs nothing.
    for part in revenant bevy-publish replicon replicon-0.44 naia rollback; do
        "$root/bench/run.sh" "$part" workload=none
    done
}

# These are short, and their ratios are the headlines. So they take turns, to meet the same noise.
compare() {
    for peer in lightyear revenant revenant-bevy; do
        bench match peer=$peer players=32 light_bots=28
    done
    bench match peer=revenant players=32 light_bots=28 compact=true
    bench revenant
    bench bevy-publish workload=swarm,crowd
    bench replicon-0.44 variant=tuned workload=swarm,crowd
}

serve_bots() {
    local log server
    log=$(mktemp)
    printf '\n$ revenant serve, with 200 bots for 60 of its 66 seconds\n'
    (
        TIMEFORMAT='the server took %U s and %S s in the kernel'
        time "$revenant" serve --listen 127.0.0.1:0 --seconds 66 --json 2>"$log"
    ) 2>&1 &
    server=$!
    until grep -q :// "$log" || ! kill -0 "$server"; do sleep 0.1; done
    nice -n 19 "$revenant" bot "$(grep -o -m1 '[a-z]*://[^ ]*' "$log")" --count 200 --seconds 60 --json
    wait "$server"
    rm "$log"
}

build >&2
[ "$rounds" -gt 0 ] || exit 0
for _ in $(seq "$rounds"); do compare; done

bench replicon variant=tuned workload=swarm,crowd,idle,churn
bench naia workload=swarm,open-world
bench rollback

for keys in workload=swarm{," entities=100000"} workload=crowd{," clients=640"}; do
    # shellcheck disable=SC2086
    bench revenant variant=default warmup=60 frames=100 $keys
done
for clients in 100 1000; do bench revenant variant=grid warmup=60 frames=100 clients=$clients; done
bench threads

for trace; do
    # shellcheck disable=SC2086
    for coder in "" --compact; do show "$revenant" trace $trace $coder --json; done
done

serve_bots
show "$revenant" demo --loss 10 --json
for part in paths fill crowd; do show "$examples/measure" $part; done
show "$examples/outliving"
show cargo test "${in_root[@]}" -p revenant-cli --test cli -- --ignored --nocapture fifty
