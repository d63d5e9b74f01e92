#!/usr/bin/env python3
"""Runs default `check` of the model and of the packaged stacks on many seeds.

It prints what is not found on every seed, and fails if there is any.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def subjects(build: Path) -> dict[str, list[str]]:
    """The flags of each, with its shipped profile."""
    python = f"{build}/aioquic/bin/python -B {ROOT}/adapters/stacks/aioquic_cubic.py"
    profiles = f"--profile={ROOT}/corpus/profiles"
    return {
        "model": [],
        "linux": [f"--controller-lib={build}/linux-cubic.so", f"{profiles}/linux-cubic.toml"],
        "quinn": [f"--controller-lib={build}/quinn-cubic.so", f"{profiles}/quinn.toml"],
        "ngtcp2": [f"--controller-lib={build}/ngtcp2-cubic.so", f"{profiles}/ngtcp2.toml"],
        "ns-3": [f"--controller-cmd={build}/ns3-cubic", f"{profiles}/ns-3.toml"],
        "aioquic": [f"--controller-cmd={python}", f"{profiles}/aioquic.toml"],
    }


def found_by(build: Path, flags: list[str], seed: int) -> set[str]:
    with tempfile.TemporaryDirectory() as out:
        command = [str(build / "cubicheck"), "check", "--json", f"--seed={seed}", f"--out={out}"]
        report = json.loads(subprocess.run(command + flags, capture_output=True, check=False).stdout)
    found = {f"verdict {report['verdict']}"}
    for finding in report["findings"]:
        when = "".join(f" {word}" for word in finding.get("when", []))
        found.add(f"{finding['severity']} {finding['property']}{when}")
        found.update(f"violated {name}{when}" for name in [finding["property"], *finding["also"]])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the target stacks")
    parser.add_argument("names", nargs="*", help="the subjects (default: all)")
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    build = given.build.resolve()
    differs = False
    for name in given.names or subjects(build):
        tally: Counter[str] = Counter()
        for seed in range(1, given.seeds + 1):
            tally.update(found_by(build, subjects(build)[name], seed))
        unsteady = {what: count for what, count in tally.items() if count < given.seeds}
        violated = sum(what.startswith("violated") for what in tally)
        print(f"{name}: {violated} properties violated", flush=True)
        for what, count in sorted(unsteady.items()):
            print(f"  {what}: {count} of {given.seeds}", flush=True)
        differs |= bool(unsteady)
    sys.exit(differs)


if __name__ == "__main__":
    main()
