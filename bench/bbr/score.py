#!/usr/bin/env python3
"""Builds bugs of zoo/bbr_bugs.toml, and runs the default `check` on each with its design's profile.

It exits 1 unless each is caught or missed as that file says.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import tomllib

ROOT = Path(__file__).resolve().parents[2]


def edited(source: str, edits: list[list[str]]) -> str:
    for old, new in edits:
        places = list(re.finditer(r"\s+".join(map(re.escape, old.split())), source))
        if len(places) != 1:
            sys.exit(f"{len(places)} places match {old!r}")
        source = source[: places[0].start()] + new + source[places[0].end() :]
    return source


def build_bug(build: Path, bug: dict[str, Any], library: Path, has_coverage: bool) -> None:
    source = library.with_suffix(".c")
    if bug["of"] == "linux-bbr":
        sound = build / "linux/tcp_bbr.c"
        compiler = [str(ROOT / "scripts/linux-controller"), "--no-coverage"]
        for name in ("tcp_rate.c", "win_minmax.c", "win_minmax.h"):
            (library.parent / name).symlink_to(build / "linux" / name)
    else:
        sound = ROOT / "examples/controllers/bbr3.c"
        compiler = ["clang-16", "-O2", "-shared", "-fPIC", f"-I{ROOT / 'adapters'}"]
    source.write_text(edited(sound.read_text(), bug["edits"]))
    compiler += ["-fsanitize=fuzzer-no-link"] if has_coverage else []
    subprocess.run([*compiler, source, "-o", library], check=True)


def errors_of(command: list[str | Path]) -> tuple[set[str], float, int]:
    """The properties that fail the build, the seconds, and the megabytes of the largest process."""
    start = time.monotonic()
    with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        results = json.load(process.stdout)["results"]
        usage = os.wait4(process.pid, 0)[2]
    errors = {
        result["property"]
        for result in results
        if result["status"] == "violated" and result["severity"] == "error"
    }
    return errors, time.monotonic() - start, usage.ru_maxrss >> 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("names", nargs="*", help="bugs, `reported` or `planted` (default: all)")
    parser.add_argument("--seed", default="1")
    parser.add_argument(
        "--quick", action="store_true", help="one bug for each property, and only that property"
    )
    given = parser.parse_args()
    bugs = tomllib.loads((ROOT / "zoo/bbr_bugs.toml").read_text())
    if given.quick:
        last = {bug.get("breaks"): name for name, bug in bugs.items()}
        given.names = given.names or [name for breaks, name in last.items() if breaks]

    caught = tried = surprises = 0
    for name, bug in bugs.items():
        if given.names and not {name, "reported" if "report" in bug else "planted"} & {
            *given.names
        }:
            continue
        verb = (
            ["fuzz", "--engine=rapidcheck", "--property", bug["breaks"]]
            if given.quick
            else ["check"]
        )
        with tempfile.TemporaryDirectory() as work:
            library = Path(work) / "bug.so"
            build_bug(given.build.resolve(), bug, library, not given.quick)
            errors, seconds, megabytes = errors_of(
                [given.build / "cubicheck", *verb, "--seed", given.seed, "--out", work]
                + ["--controller-lib", library]
                + ["--profile", ROOT / f"corpus/profiles/{bug['of']}.toml"]
            )
        tried += 1
        caught += bool(errors)
        surprises += bool(errors) != ("breaks" in bug)
        outcome = ", ".join(sorted(errors)) or f"missed. {bug.get('missed', '')}"
        print(f"{name:32} {seconds:5.1f} s {megabytes:4} MB  {outcome}", flush=True)
    print(f"caught {caught} of {tried}")
    sys.exit(1 if surprises or not tried else 0)


if __name__ == "__main__":
    main()
