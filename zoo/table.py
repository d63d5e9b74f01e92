"""Runs default `check` on every specimen, black-box, and prints the table of docs/zoo.md.

Usage: python3 zoo/table.py BUILD_FOLDER [SPECIMEN...]
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BROKEN_CONTROLLER = 2


def row(build: Path, name: str) -> str:
    command = shlex.join([str(build / "zoo-controller"), name])
    with tempfile.TemporaryDirectory() as out:
        start = time.monotonic()
        run = subprocess.run(
            [str(build / "cubicheck"), "check", "--controller-cmd", command, "--json", "--out", out],
            capture_output=True,
            check=False,
        )
        total = time.monotonic() - start
    cells = ["(the controller crashes)", "", ""]
    if run.returncode != BROKEN_CONTROLLER:
        found = [r for r in json.loads(run.stdout)["results"] if r["status"] == "violated"]
        cells = ["none", "", ""]
        if found:
            first = min(found, key=lambda r: (r["severity"], r["seconds"]))
            others = len({r["property"] for r in found}) - 1
            cells = [
                f"`{first['property']}`" + (f" and {others} more" if others else ""),
                first["engine"],
                f"{first['seconds']:.2f}",
            ]
    return f"| `{name}` | {' | '.join(cells)} | {total:.1f} | {run.returncode} |"


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    names = sys.argv[2:] or subprocess.check_output([build / "zoo-controller"], text=True).split()
    print("| Specimen | Property | Engine | Found (s) | Whole run (s) | Exit |")
    print("|---|---|---|---|---|---|")
    for name in names:
        print(row(build, name), flush=True)


if __name__ == "__main__":
    main()
