"""Model-made labels on real messages from LongMemEval (MIT) and Memora (Apache-2.0).

labels.txt holds no text of theirs. A line is a digest of one message, then its marks as START:END:LABEL.
None of the messages occurs in a held-out history.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench import histories
from training import markup
from training.markup import Example, Piece

LABELS = Path(__file__).with_name("labels.txt")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def by_digest(data: Path) -> dict[str, str]:
    return {digest(text): text for text in _messages(data)}


def examples(data: Path) -> dict[str, Example]:
    texts = by_digest(data)
    labelled = (line.split() for _, line in markup.lines(LABELS))
    return {key: list(_pieces(texts[key], marks)) for key, *marks in labelled if key in texts}


def _messages(data: Path) -> Iterator[str]:
    for history in histories.longmemeval(data):
        yield from (message["content"] for message in history.messages if message["role"] == "user")
    for file in (data / "memora").glob("*.json.gz"):
        yield from (turn["message"] for each in histories.read_json(file)["sessions"] for turn in each["conversation"])


def _pieces(text: str, marks: list[str]) -> Iterator[Piece]:
    done = 0
    for start, end, label in (mark.split(":") for mark in marks):
        if int(start) > done:
            yield Piece(text[done : int(start)])
        done = int(end)
        said = text[int(start) : done]
        yield Piece(said, label) if label in ("mention", "key") else replace(markup.value(f"-|{label}"), text=said)
    if done < len(text):
        yield Piece(text[done:])
