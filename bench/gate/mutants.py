#!/usr/bin/env python3
"""Makes every one-token mutant of three sound controllers, and counts those that fail the gate.

Only a mutant with an answer that parts from the original's by over 25% counts. It gets RUNS runs
of RapidCheck and then, if it survives those, the default `check`. Each survivor is listed.
Of a source that marks where its mechanisms begin and end, only that part is changed.
Usage: mutants.py BUILD_FOLDER [RUNS [SOURCE...]]
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROFILES = {
    "examples/controllers/cubic.c": "bench/gate/cubic.toml",
    "zoo/integer_cubic.c": "bench/gate/cubic.toml",
    "zoo/full_cubic.c": "zoo/full_cubic.toml",
}
DIFF_RUNS = 300

SWAPS = {
    "+": ["-"], "-": ["+"], "*": ["/"], "/": ["*"], "+=": ["-=", "="], "-=": ["+="],
    "<": [">", "<="], ">": ["<", ">="], "<=": [">", "<"], ">=": ["<", ">"], "==": ["!="],
    "&&": ["||"], "||": ["&&"], "!": [""], "true": ["false"], "false": ["true"],
    "fmin": ["fmax"], "fmax": ["fmin"], "cbrt": ["sqrt"],
    "cwnd": ["w_max"], "w_max": ["cwnd"], "ssthresh": ["cwnd"], "w_est": ["w_max"],
    "NEVER": ["0"], "delivered": ["out"], "out": ["delivered"], "saved": ["curve"],
    "round_rtt": ["last_round_rtt"], "last_round_rtt": ["round_rtt"], "flight": ["mss"],
}  # fmt: skip
# Comments, includes and the table of functions come first, so that they are passed over.
TOKEN = re.compile(
    r"/\*.*?\*/|#include[^\n]*|const cubicheck_controller\*.*|->|\+\+|[-+<>=!%/]=|&&|\|\||<<"
    r"|\d+\.?\d*|\w+|\S",
    re.DOTALL,
)


def replacements(token: str) -> list[str]:
    if re.fullmatch(r"\d+", token):
        return ["1"] if token == "0" else [str(int(token) * 2), str(int(token) // 2)]
    if re.fullmatch(r"\d+\.\d*", token):
        return [str(float(token) * 2), str(float(token) / 2)]
    return SWAPS.get(token, [])


def mutants(text: str) -> Iterator[tuple[str, str]]:
    """Each mutant's description and source."""
    marked = re.search(r"/\* Mechanisms begin.*Mechanisms end\. \*/", text, re.DOTALL)
    for match in TOKEN.finditer(text, *(marked.span() if marked else (0, len(text)))):
        start, end = match.span()
        line_start = text.rfind("\n", 0, start) + 1
        number = text.count("\n", 0, start) + 1
        before, after = text[line_start:start].lstrip(), text[end : text.find("\n", end)]
        for new in replacements(match[0]):
            yield f"{number}: {before}[{match[0]} => {new}]{after}", text[:start] + new + text[end:]


def compiles(text: str, library: Path) -> bool:
    """A library is kept beside its source, and made again only if that has changed."""
    source = library.with_suffix(".c")
    if not source.exists() or source.read_text() != text:
        library.unlink(missing_ok=True)
        source.write_text(text)
        flags = ["-O1", "-w", "-shared", "-fPIC", f"-I{ROOT / 'adapters'}"]
        command = ["cc", *flags, str(source), "-o", str(library), "-lm"]
        subprocess.run(command, capture_output=True, check=False)
    return library.exists()


def ask(build: Path, *words: object) -> str | None:
    """What the benchmark prints, or None if the controller crashed or hung."""
    command = [str(build / "gate_bench"), *map(str, words)]
    run = subprocess.run(command, capture_output=True, text=True, check=False, cwd=build / "mutants")
    return run.stdout.rstrip("\n") if run.returncode == 0 else None


def fails(build: Path, *words: object) -> bool:
    """Whether a command of cubicheck finds something, or the controller crashes."""
    command = [str(build / "cubicheck"), *map(str, words)]
    run = subprocess.run(command, capture_output=True, check=False, cwd=build / "mutants")
    return run.returncode in (1, 2)


def score(build: Path, source: str, runs: int) -> None:
    text, profile = (ROOT / source).read_text(), ROOT / PROFILES[source]
    original = build / "mutants" / f"{Path(source).stem}.so"
    verdict = ask(build, "library", original, profile, runs) if compiles(text, original) else None
    if verdict is None or not verdict.startswith("\t"):
        sys.exit(f"{source} does not pass: {verdict}")
    made = gross = caught = 0
    for index, (description, mutated) in enumerate(mutants(text)):
        library = original.with_stem(f"{original.stem}-{index}")
        if not compiles(mutated, library):
            continue
        made += 1
        subject = ["--controller-lib", library]
        against = ["--against-controller-lib", original, "--tolerance", "25%", "--runs", DIFF_RUNS]
        if not fails(build, "diff", *subject, *against):
            continue
        gross += 1
        verdict = ask(build, "library", library, profile, runs)
        is_quickly_caught = verdict is None or not verdict.startswith("\t")
        if is_quickly_caught or fails(build, "check", *subject, "--profile", profile):
            caught += 1
        else:
            print(f"  survivor {index}, line {description}\n    warns:{verdict}", flush=True)
    print(f"{source}: {made} mutants, {gross} off by over 25%, {caught} caught", flush=True)


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    (build / "mutants").mkdir(exist_ok=True)
    for source in sys.argv[3:] or PROFILES:
        score(build, source, int(sys.argv[2]) if len(sys.argv) > 2 else 5000)


if __name__ == "__main__":
    main()
