#!/usr/bin/env python3
"""Measures a campaign: two jobs against one, or its memory over time."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def start(program: str, folder: str, seconds: int, jobs: int) -> "subprocess.Popen[bytes]":
    words = [program, "campaign", "run", folder, f"--time={seconds}", f"--jobs={jobs}", "--json"]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def runs_a_second(campaign: "subprocess.Popen[bytes]") -> float:
    out, err = campaign.communicate()
    if not out:
        raise SystemExit(err.decode())
    report = json.loads(out)
    return float(report["runs"] / report["seconds"])


def scaling(program: str, seconds: int) -> None:
    """Each round runs one job and then two, each in a new folder."""
    ratios = []
    for _ in range(3):
        rates = []
        for jobs in (1, 2):
            with tempfile.TemporaryDirectory() as folder:
                rates.append(runs_a_second(start(program, folder, seconds, jobs)))
        ratios.append(rates[1] / rates[0])
        print(f"runs a second: {rates[0]:.0f} with one job, {rates[1]:.0f} with two", flush=True)
    print(f"two jobs against one: {statistics.median(ratios):.2f} (median of {len(ratios)})")


def kibibytes(pid: int) -> int:
    """The proportional set size of a process and its descendants."""
    try:
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text().split()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        own = int(rollup[rollup.index("Pss:") + 1])
    except (OSError, ValueError):  # It has just ended.
        return 0
    return own + sum(kibibytes(int(child)) for child in children)


def memory(program: str, seconds: int) -> None:
    """Samples twice a second, and shows each tenth of the run."""
    with tempfile.TemporaryDirectory() as folder:
        campaign = start(program, folder, seconds, 2)
        began = time.monotonic()
        for tenth in range(1, 11):
            samples: list[float] = []
            while not samples or time.monotonic() < began + tenth * seconds / 10:
                time.sleep(0.5)
                samples.append(kibibytes(campaign.pid) / 1024)
            if campaign.poll() is not None and tenth < 10:
                break
            print(
                f"to {tenth * seconds // 10:4} s: median {statistics.median(samples):5.1f} MiB, "
                f"peak {max(samples):5.1f} MiB",
                flush=True,
            )
        print(f"runs a second: {runs_a_second(campaign):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["scaling", "memory"])
    parser.add_argument("--program", default=str(Path(__file__).parents[2] / "build/cubicheck"))
    parser.add_argument("--seconds", type=int, help="of each campaign (default: 20, or 600)")
    given = parser.parse_args()
    if given.what == "scaling":
        scaling(given.program, given.seconds or 20)
    else:
        memory(given.program, given.seconds or 600)


if __name__ == "__main__":
    main()
