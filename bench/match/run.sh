#!/bin/sh
# Runs one match and prints one JSON line. README.md lists the keys.
set -eu
peer=revenant
for argument; do
    case "$argument" in peer=*) peer="${argument#peer=}" ;; esac
done
case "$peer" in
revenant | revenant-bevy | lightyear) package="with-$peer" ;;
floor) package=rules ;;
*)
    echo "there is no peer \"$peer\": choose revenant, revenant-bevy, lightyear or floor" >&2
    exit 2
    ;;
esac
exec cargo run --quiet --release --manifest-path "$(dirname "$0")/Cargo.toml" -p "$package" -- "$@"
