#!/bin/bash
# The CPU time and memory of each subject's proofs: from nothing, and from the invariant that this
# finds. With a folder, such as corpus/invariants, the invariants are left there.
# With NGTCP2 set to the folder of its source, that is measured too.
# Usage: measure.sh BUILD_FOLDER [FOLDER]
set -euo pipefail
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
saved=$(realpath "${2:-$work}")
cd "$(dirname "$0")/../.."

six="no-future-boundary minimum-window growth-only-on-ack no-growth-in-recovery one-cut-per-flight loss-cuts-window"
measure() {
  local name=$1 properties=($2)
  shift 2
  rm -f "$saved/$name.txt"
  for from in nothing invariant; do
    /usr/bin/time -f "$name, from $from: %U + %S s of CPU, %M kB" "$build/cubicheck" prove "$@" --out "$work" \
      --invariant "$saved/$name.txt" "${properties[@]/#/--property=}" >/dev/null
  done
}

examples=examples/controllers
measure cubic "$six never-crashes" --controller-src $examples/cubic.c
measure new_reno "$six never-crashes escapes-minimum" --controller-src $examples/new_reno.rs
measure quiche_design "$six escapes-minimum" --controller-src $examples/quiche_design.c
measure linux-cubic "${six#* } no-future-time" --controller-lib "$build/linux-cubic.so" \
  --controller-ir "$build/linux-cubic.bc" --profile corpus/profiles/linux-cubic.toml
if [ -n "${NGTCP2:-}" ]; then
  scripts/ngtcp2-controller "$NGTCP2" "$work/ngtcp2"
  measure ngtcp2 "${six% *}" --controller-lib "$work/ngtcp2.so" --controller-ir "$work/ngtcp2.bc" \
    --profile corpus/profiles/ngtcp2.toml
fi
