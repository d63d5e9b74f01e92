#!/bin/bash
# Times whole commands, as a user runs them. Usage: commands.sh CUBICHECK
set -euo pipefail
cubicheck=$(realpath "$1")
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT

# Prints the wall-clock milliseconds of a command that may exit with 0 or 1.
milliseconds() {
  local start=${EPOCHREALTIME/[.,]/}
  "$cubicheck" "$@" --json >last.json || [ $? = 1 ]
  echo $(((${EPOCHREALTIME/[.,]/} - start) / 1000))
}

for engine in rapidcheck libfuzzer; do
  for seed in $(seq 20); do
    time=$(milliseconds fuzz --engine $engine --idle-rule last-sent --property escapes-minimum --seed "$seed")
    jq --argjson ms "$time" '.results[0] | {$ms, status, lead_in: .stall.lead_in_events}' last.json
  done | jq -rs --arg engine $engine '(map(.ms) | sort) as $ms |
    "spiral, \($engine): found for \(map(select(.status == "violated")) | length) of 20 seeds; " +
    "median \(($ms[9] + $ms[10]) / 2) ms, slowest \($ms[19]) ms; longest lead-in \(map(.lead_in) | max) events"'
done

for rule in none reset-epoch last-sent last-sent-clamped last-activity last-event; do
  echo "prove, $rule: $(milliseconds prove --idle-rule $rule) ms"
done

/usr/bin/time -f 'check: %e s, largest process %M KB' "$cubicheck" check >/dev/null
