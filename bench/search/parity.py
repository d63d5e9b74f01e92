#!/usr/bin/env python3
"""Runs default `check` on each bug of the zoo, through a process of the protocol's version 1.

It fails if the library's check catches a bug that this misses, or if minimizing is cut short.
Usage: parity.py BUILD_FOLDER
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from compare import Bug, zoo_bugs


def check(build: Path, bug: Bug, flag: str) -> tuple[bool, bool]:
    """Whether it fails the build, and whether a counterexample says that it is not minimal."""
    with tempfile.TemporaryDirectory() as out:
        command = [build / "cubicheck", "check", flag, bug.subject, "--profile", bug.profile]
        run = subprocess.run(
            [*map(str, command), f"--out={out}"],
            capture_output=True,
            check=False,
            env=os.environ | {"SPECIMEN": bug.name},
        )
        traces = list(Path(out).glob("*.jsonl"))
        headers = [json.loads(trace.read_text().split("\n")[0]) for trace in traces]
    # Status 2 is also that of a mistake in this command, which catches nothing.
    if run.returncode == 2 and not traces:
        sys.exit(run.stderr.decode())
    return run.returncode in (1, 2), any("budget" in line.get("note", "") for line in headers)


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        pairs = zip(zoo_bugs(build, Path(folder), True), zoo_bugs(build, Path(folder), False))
        for process, library in pairs:
            is_caught, is_cut_short = check(build, process, "--controller-cmd")
            outcome = "cut short" if is_cut_short else "caught"
            if not is_caught:
                is_missed = check(build, library, "--controller-lib")[0]
                outcome = "missed" if is_missed else "caught by neither"
            tally[outcome] += 1
            print(f"{process.name}: {outcome}", flush=True)
    print(dict(tally))
    sys.exit(tally["missed"] + tally["cut short"] > 0)


if __name__ == "__main__":
    main()
