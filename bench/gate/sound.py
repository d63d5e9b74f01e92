#!/usr/bin/env python3
"""Runs the default `check` of each sound controller that takes the later events, on many seeds.

It prints each verdict that is not "holds", and fails if there is any.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# By name: the library, its profile, and a line to add to that. The name also picks the specimen.
SUBJECTS = {
    "full-cubic": ("zoo-full-cubic.so", "zoo/full_cubic.toml", ""),
    "full-reno": ("zoo-full-reno.so", "zoo/full_reno.toml", ""),
    "full-reno-prr": ("zoo-full-reno.so", "zoo/full_reno.toml", "prr = true"),
    "full-reno-hystart": ("zoo-full-reno.so", "zoo/full_reno.toml", "hystart = true"),
    "linux-cubic": ("linux-cubic.so", "corpus/profiles/linux-cubic.toml", ""),
    "bbr3": ("zoo-bbr3.so", "corpus/profiles/bbr3.toml", ""),
    "linux-bbr": ("linux-bbr.so", "corpus/profiles/linux-bbr.toml", ""),
}


def holds(build: Path, name: str, seed: int, out: Path) -> bool:
    library, profile, more = SUBJECTS[name]
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as declared:
        print((ROOT / profile).read_text(), more, file=declared, flush=True)
        command = [str(build / "cubicheck"), "check", "--json", f"--seed={seed}", f"--out={out}"]
        command += [f"--controller-lib={build / library}", f"--profile={declared.name}"]
        run = subprocess.run(
            command, capture_output=True, text=True, check=False, env={**os.environ, "SPECIMEN": name}
        )
    if run.returncode not in (0, 1, 3):
        sys.exit(run.stderr)
    report = json.loads(run.stdout)
    errors = [found for found in report["findings"] if found["severity"] == "error"]
    for line in [found["counterexample"] for found in errors] + report.get("left_open", []):
        print(f"  {name}, seed {seed}: {line}", flush=True)
    return run.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with the tests and the stacks")
    parser.add_argument("names", nargs="*", help="the subjects (default: all)")
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    build = given.build.resolve()
    all_hold = True
    for name in given.names or SUBJECTS:
        seeds = range(1, given.seeds + 1)
        held = sum(holds(build, name, seed, build / "sound") for seed in seeds)
        print(f"{name}: holds on {held} of {given.seeds} seeds", flush=True)
        all_hold &= held == given.seeds
    sys.exit(not all_hold)


if __name__ == "__main__":
    main()
