"""The lines in `remarks/`, which its README explains. Run this to check the files and count their labels."""

import sys
from collections import Counter
from pathlib import Path

from langsyne.brief.noticing.kinds import KINDS, LABELS
from training.markup import lines

FOLDER = Path(__file__).with_name("remarks")


def labels(written: str) -> frozenset[str]:
    given = frozenset(written.split())
    if given == {"none"}:
        return frozenset()
    if given.isdisjoint(KINDS) or not given.issubset(LABELS):
        raise ValueError(f"cannot read the labels {written!r}")
    return given


def parse(line: str) -> tuple[str, frozenset[str]]:
    written, _, text = line.partition(" | ")
    if not text.strip():
        raise ValueError("a line is LABELS | TEXT")
    return text.strip(), labels(written)


def main() -> int:
    counts: Counter[str] = Counter()
    faults = 0
    for file in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(FOLDER.glob("*.txt")):
        for number, line in lines(file):
            try:
                counts.update(["lines", *(parse(line)[1] or ["none"])])
            except ValueError as error:
                print(f"{file}:{number}: {error}")
                faults += 1
    print(", ".join(f"{label} {count}" for label, count in counts.most_common()))
    return bool(faults)


if __name__ == "__main__":
    raise SystemExit(main())
