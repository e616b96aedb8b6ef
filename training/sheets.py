"""Turn a labelled sheet into digests and offsets: python -m training.sheets SHEET [LABELS]

A sheet is excerpts of real chat, numbered for labelling. Its answers stand beside it, in SHEET.marks or in
several files SHEET.marks*: on each line a message's number, then some of its words, copied exactly and marked up.
A message with no line holds nothing. Without LABELS, the answers are only checked.
"""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from bench import chat
from bench.chat import Said
from training import markup
from training.markup import Mark


def write(sheet: Path, excerpts: Iterable[tuple[str, list[Said]]]) -> None:
    """Each excerpt comes with the name of its source."""
    lines, digests = [], []
    for source, turns in excerpts:
        lines.append(f"# {source}")
        for turn in turns:
            digests.append(turn.digest)
            lines.append(f"{len(digests)} {turn.speaker}: {turn.text.replace(chr(10), ' ')}")
    sheet.write_text("\n".join(lines) + "\n", encoding="utf-8")
    sheet.with_suffix(".digests").write_text("\n".join(digests))


def read(sheet: Path) -> tuple[dict[str, tuple[Mark, ...]], list[str]]:
    """The marks of each message, and the faults. A message with a faulty line is left out."""
    rows = sheet.read_text(encoding="utf-8").split("\n")
    texts = [row.partition(": ")[2] for row in rows if row and not row.startswith("#")]
    marks: dict[str, list[Mark]] = {str(number): [] for number in range(1, len(texts) + 1)}
    faults: list[tuple[str, str]] = []
    for file in sorted(sheet.parent.glob(f"{sheet.name}.marks*")):
        for _, line in markup.lines(file):
            number, _, marked = line.partition(" ")
            try:
                turn = markup.parse(marked)
                if number not in marks or (start := texts[int(number) - 1].find(turn.text)) < 0:
                    raise ValueError("these words are not in that message")
                marks[number] += (mark.shifted(start) for mark in turn.marks)
            except ValueError as error:
                faults.append((number, f"{file.name}: {line}: {error}"))
    digests, faulty = sheet.with_suffix(".digests").read_text().split(), dict(faults)
    labels = {digest: tuple(marks[n]) for n, digest in zip(marks, digests, strict=True) if n not in faulty}
    return labels, [fault for _, fault in faults]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("labels", type=Path, nargs="?", help="the file of labels to add them to")
    args = parser.parse_args()
    labels, faults = read(args.sheet)
    print(*faults, f"{len(labels)} messages, {sum(map(bool, labels.values()))} with marks", sep="\n")
    if args.labels:
        chat.write_labels(args.labels, (chat.read_labels(args.labels) if args.labels.exists() else {}) | labels)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
