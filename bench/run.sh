#!/bin/sh
# Usage: ./run.sh PART [key=value ...]. Prints one JSON line per (peer, variant, workload).
# With no keys, a part runs with its standard frame counts. See README.md.
set -eu
cd "$(dirname "$0")"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$PWD/target}"
part="${1:-}"

case "$part" in
replicon)
    bin=bench-replicon-next
    cargo build --release --manifest-path replicon-next/Cargo.toml --ignore-rust-version ;;
revenant | bevy-publish | replicon-0.44 | naia | rollback | floors)
    bin="bench-${part%-0.44}"
    cargo build --release --package "$bin" ;;
match)
    shift
    exec match/run.sh "$@" ;;
growth)
    bin=bench-growth
    cargo build --release --package bench-revenant --bin "$bin" ;;
threads)
    bin=bench-threads
    cargo build --release --package bench-revenant --features parallel --bin "$bin" ;;
*)
    echo "parts: match revenant growth threads bevy-publish replicon replicon-0.44 naia rollback floors" >&2
    exit 2 ;;
esac
shift
bench() { "$CARGO_TARGET_DIR/release/$bin" "$@"; }

if [ $# -gt 0 ]; then
    bench "$@"
    exit
fi
case "$part" in
revenant | growth | threads | bevy-publish)
    bench ;;
replicon)
    bench workload=swarm,crowd,idle,churn
    bench workload=open-world warmup=20 frames=100 ;;
replicon-0.44)
    bench variant=tuned workload=swarm,crowd,churn
    bench variant=tuned workload=idle,open-world warmup=20 frames=40 ;;
naia)
    bench workload=swarm,open-world
    bench workload=crowd warmup=30 frames=40
    # naia cannot finish the next two as defined (see README.md), so they are cut down.
    bench workload=churn warmup=25 frames=30
    bench workload=idle entities=30000 ;;
rollback)
    bench ;;
floors)
    bench
    bench workload=swarm variant=delta,linear age=2
    bench workload=swarm variant=delta,linear age=10 ;;
esac
