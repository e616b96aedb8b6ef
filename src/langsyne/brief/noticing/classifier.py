"""Which kinds of remark a clause is: a small network on the encoder's frozen vectors, made by training/noticing.py."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from langsyne.brief.noticing.kinds import LABELS
from langsyne.facts.reading.inputs import WordModel, Words, words_of
from langsyne.language.encoder import Passage
from langsyne.language.sentences import Span

WEIGHTS_FILE = Path(__file__).with_name("classifier.onnx")


class Classifier(WordModel):
    def chances(self, clause: Words) -> dict[str, float]:
        return dict(zip(LABELS, self.run(clause)[0].tolist(), strict=True))


@cache
def shipped() -> Classifier:
    return Classifier(WEIGHTS_FILE)


def words_within(text: str, passages: Sequence[Passage], spans: Iterable[Span]) -> Iterator[tuple[Span, Words]]:
    """The words of each span that was encoded. They keep the vectors that they have in the whole message."""
    parts = [words_of(text, passage) for passage in passages]
    if not parts:
        return
    places = [span for part in parts for span in part.spans]
    spellings = [word for part in parts for word in part.spellings]
    vectors, forms = np.concatenate([part.vectors for part in parts]), np.concatenate([part.forms for part in parts])
    for span in spans:
        run = slice(bisect_left(places, (span[0],)), bisect_left(places, (span[1],)))
        if run.start < run.stop:
            yield span, Words(places[run], spellings[run], vectors[run], forms[run])
