"""The lines in `remarks/`, which its README explains. Run this to check the files and count their labels."""

import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from langsyne.brief.noticing.kinds import KINDS, LABELS
from langsyne.language.sentences import Span
from training.labelled import by_digest
from training.markup import lines

FOLDER = Path(__file__).with_name("remarks")
REAL_LABELS = Path(__file__).with_name("remark_labels.txt")


class Example(NamedTuple):
    text: str
    span: Span
    """The clause that is labelled."""
    labels: frozenset[str]


def written() -> list[Example]:
    return [parse(line) for line in sorted({line for file in FOLDER.glob("*.txt") for _, line in lines(file)})]


def real(data: Path) -> list[Example]:
    """Clauses from LongMemEval (MIT) and Memora (Apache-2.0), none of them from a held-out history."""
    texts, marks = by_digest(data), (line.split(maxsplit=3) for _, line in lines(REAL_LABELS))
    return [
        Example(texts[key], (int(start), int(end)), labels(given)) for key, start, end, given in marks if key in texts
    ]


def labels(marks: str) -> frozenset[str]:
    given = frozenset(marks.split())
    if given == {"none"}:
        return frozenset()
    if given.isdisjoint(KINDS) or not given.issubset(LABELS):
        raise ValueError(f"cannot read the labels {marks!r}")
    return given


def parse(line: str) -> Example:
    marks, _, text = line.partition(" | ")
    if not text.strip():
        raise ValueError("a line is LABELS | TEXT")
    return Example(text, (0, len(text)), labels(marks))


def main() -> int:
    counts: Counter[str] = Counter()
    faults = 0
    for file in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(FOLDER.glob("*.txt")):
        for number, line in lines(file):
            try:
                counts.update(["lines", *(parse(line).labels or ["none"])])
            except ValueError as error:
                print(f"{file}:{number}: {error}")
                faults += 1
    print(", ".join(f"{label} {count}" for label, count in counts.most_common()))
    return bool(faults)


if __name__ == "__main__":
    raise SystemExit(main())
