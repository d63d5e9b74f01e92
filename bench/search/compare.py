#!/usr/bin/env python3
"""Sets two builds side by side: the time to the first error, for each zoo bug and some mutants.

A bug's time is that of the quicker engine, since the two run side by side, as a geometric mean over
the seeds. A third of the bugs are kept aside, so that nothing is tuned on them.
"""

import argparse
import os
import re
import subprocess
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "bench/gate"))
import mutants

ENGINES = ["rapidcheck", "libfuzzer"]
ONE_MUTANT_IN = 6


@dataclass(frozen=True)
class Bug:
    name: str
    subject: str
    profile: Path

    @property
    def is_aside(self) -> bool:
        return zlib.crc32(self.name.encode()) % 3 == 0


def output_of(*command: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True)


def zoo_bugs(build: Path, folder: Path, through_process: bool) -> Iterator[Bug]:
    program = build / "zoo-controller"
    for name in output_of(program).split():
        if not name.startswith(("sound", "other")):
            profile = folder / f"{name}.toml"
            profile.write_text(output_of(program, name, "--profile"))
            library = str(build / "zoo-library.so")
            yield Bug(name, f"{program} {name}" if through_process else library, profile)


def version_2_bugs(build: Path, folder: Path) -> Iterator[Bug]:
    pairs = (ROOT / "tests/zoo/version_2_test.cpp").read_text()
    for name in re.findall(r'FullRenoCatch{"([^"]+)"', pairs):
        keys = "".join(f"{key} = true\n" for key in ("prr", "hystart") if key in name)
        profile = folder / f"{name}.toml"
        profile.write_text((ROOT / "zoo/full_reno.toml").read_text() + keys)
        yield Bug(name, str(build / "zoo-full-reno.so"), profile)


def mutant_bugs(folder: Path) -> Iterator[Bug]:
    for source, profile in mutants.PROFILES.items():
        sample = list(mutants.mutants((ROOT / source).read_text()))[::ONE_MUTANT_IN]
        for index, (_, text) in enumerate(sample):
            library = folder / f"{Path(source).stem}-{index * ONE_MUTANT_IN}.so"
            if mutants.compiles(text, library):
                yield Bug(library.stem, str(library), ROOT / profile)


def seconds_to_error(build: Path, bug: Bug, engine: str, seed: int, most: float) -> float | None:
    """A miss counts as `most`. A crash gives nothing, since it is reported in another way."""
    command = [build / "search_bench", engine, seed, most, bug.profile, bug.subject]
    run = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        check=False,
        cwd=build,
        env=os.environ | {"SPECIMEN": bug.name},
    )
    return min(float(run.stdout.split()[0]), most) if run.returncode == 0 else None


def time_of(build: Path, bug: Bug, seeds: int, most: float) -> float | None:
    """Nothing if the bug crashes, or is missed on the first two seeds."""
    times: list[float] = []
    for seed in range(1, seeds + 1):
        best: float | None = most
        for engine in ENGINES:
            best = best and seconds_to_error(build, bug, engine, seed, best)
        if best is None or times == [most, most]:
            return None
        times.append(best)
    return geometric_mean(times)


def summarize(title: str, pairs: list[tuple[float, float]]) -> None:
    hardest = sorted(pairs, reverse=True)[: (len(pairs) + 3) // 4]
    for part, some in (("all", pairs), ("the hardest quarter", hardest)):
        old, new = (geometric_mean(times) * 1000 for times in zip(*some))
        print(f"{title}, {part} ({len(some)}): {old:.1f} ms, then {new:.1f}: {old / new:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="a build folder with search_bench")
    parser.add_argument("new", type=Path, help="the same, with the zoo's targets too")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--process", action="store_true", help="the zoo through --controller-cmd")
    parser.add_argument("--aside", action="store_true", help="the bugs that are kept aside")
    given = parser.parse_args()
    old, new = given.old.resolve(), given.new.resolve()
    folder = new / "search-bugs"
    folder.mkdir(exist_ok=True)
    bugs = list(zoo_bugs(new, folder, given.process))
    if not given.process:
        bugs += [*version_2_bugs(new, folder), *mutant_bugs(folder)]
    most = 10 if given.process else 1
    pairs = []
    for bug in (bug for bug in bugs if bug.is_aside == given.aside):
        before, after = (time_of(build, bug, given.seeds, most) for build in (old, new))
        if before is not None or after is not None:
            pairs.append((before or most, after or most))
            print(f"{bug.name:36}{pairs[-1][0] * 1000:9.1f}{pairs[-1][1] * 1000:9.1f}", flush=True)
    summarize("Kept aside" if given.aside else "Tuned on", pairs)


if __name__ == "__main__":
    main()
