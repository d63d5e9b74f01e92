#!/usr/bin/env python3
"""Builds bugs of zoo/bbr_bugs.toml, and runs the default `check` on each with its design's profile.

It exits 1 unless each is caught or missed as that file says, within the limits below.
"""

import argparse
import contextlib
import ctypes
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
MOST_SECONDS = 60
MOST_MEGABYTES = 500
PR_SET_CHILD_SUBREAPER = 36


def edited(source: str, edits: list[list[str]]) -> str:
    for old, new in edits:
        places = list(re.finditer(r"\s+".join(map(re.escape, old.split())), source))
        if len(places) != 1:
            sys.exit(f"{len(places)} places match {old!r}")
        source = source[: places[0].start()] + new + source[places[0].end() :]
    return source


def build_bug(build: Path, bug: dict[str, Any], library: Path, is_searched: bool) -> None:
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
    compiler += ["-fsanitize=fuzzer-no-link"] if is_searched else ["-O0"]
    subprocess.run([*compiler, source, "-o", library], check=True)


def errors_of(command: list[str | Path], work: str) -> tuple[dict[str, str], float, int]:
    """The trace of each error by property, the seconds, and the largest process's megabytes."""
    started = time.monotonic()
    with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE, cwd=work) as process:
        assert process.stdout is not None
        results = json.load(process.stdout)["results"]
        kilobytes = 0
        with contextlib.suppress(ChildProcessError):
            while True:
                kilobytes = max(kilobytes, os.wait4(-1, 0)[2].ru_maxrss)
    errors = {
        result["property"]: result.get("counterexample", "")
        for result in results
        if result["status"] == "violated" and result["severity"] == "error"
    }
    return errors, time.monotonic() - started, kilobytes >> 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("names", nargs="*", help="bugs, `reported` or `planted` (default: all)")
    parser.add_argument("--seed", default="1")
    parser.add_argument(
        "--replay", action="store_true", help="only replay the traces that are in zoo/bbr/"
    )
    parser.add_argument("--keep", action="store_true", help="save the traces there")
    given = parser.parse_args()
    build = given.build.resolve()
    bugs = tomllib.loads((ROOT / "zoo/bbr_bugs.toml").read_text())

    # Workers are killed with their parents, so only an adopter learns what they used.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    caught = tried = surprises = 0
    for name, bug in bugs.items():
        trace = ROOT / f"zoo/bbr/{name}.jsonl"
        groups = {name, "reported" if "report" in bug else "planted"}
        if (given.names and not groups & {*given.names}) or (given.replay and not trace.exists()):
            continue
        with tempfile.TemporaryDirectory() as work:
            library = Path(work) / "bug.so"
            build_bug(build, bug, library, not given.replay)
            verb = (
                ["replay", trace, "--property", bug["breaks"]]
                if given.replay
                else ["check", "--seed", given.seed]
            )
            errors, seconds, megabytes = errors_of(
                [build / "cubicheck", *verb, "--controller-lib", f"./{library.name}"]
                + ["--profile", ROOT / f"corpus/profiles/{bug['of']}.toml"],
                work,
            )
            if given.keep and bug.get("breaks") in errors:
                # The header holds the world, from which the events follow.
                with Path(work, errors[bug["breaks"]]).open() as found:
                    trace.write_text(found.readline())
        tried += 1
        caught += bool(errors)
        surprises += bool(errors) != ("breaks" in bug)
        is_over = not given.replay and (seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES)
        surprises += is_over
        outcome = ", ".join(sorted(errors)) or f"missed. {bug.get('missed', '')}"
        cost = f"{seconds:5.1f} s {megabytes:4} MB{' (too much)' * is_over}"
        print(f"{name:32} {cost}  {outcome}", flush=True)
    print(f"caught {caught} of {tried}")
    sys.exit(1 if surprises or not tried else 0)


if __name__ == "__main__":
    main()
