"""The learned heads: a small recurrent tagger on the encoder's frozen vectors. `training/reader.py` makes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from langsyne.facts.reading.inputs import WordModel, words_of
from langsyne.facts.reading.labels import ATTRIBUTES, MODES, TAGS
from langsyne.language.encoder import Passage, Vectors
from langsyne.language.sentences import Span

WEIGHTS_FILE = Path(__file__).with_name("heads.onnx")
_INSIDE = 0.4  # the probability from which a word belongs to a span


@dataclass(frozen=True, slots=True)
class Tagged:
    tag: str
    span: Span
    confidence: float
    """That there is such a span here at all."""
    exactness: float
    """That it has just these edges."""
    attributes: dict[str, float]
    """The likeliest few, in order."""
    mode: str
    of_another: bool

    @property
    def attribute(self) -> str:
        return next(iter(self.attributes))


class Heads(WordModel):
    def tag(self, text: str, passage: Passage) -> Iterator[Tagged]:
        words = words_of(text, passage)
        tags, attributes, modes, subjects = self.run(words)
        for kind, run in _runs(tags):
            inside, likelihoods = 1 - tags[run, 0], attributes[run].mean(axis=0)
            continued = tags[run.stop : run.stop + 1, 2::2].sum()
            yield Tagged(
                tag=TAGS[1 + 2 * kind],
                span=(words.spans[run.start][0], words.spans[run.stop - 1][1]),
                confidence=float(inside.max()),
                exactness=float(min(inside.min(), 1 - tags[run.start, 2::2].sum(), 1 - continued) / inside.max()),
                attributes={ATTRIBUTES[n]: float(likelihoods[n]) for n in np.argsort(-likelihoods)[:5]},
                mode=MODES[modes[run].sum(axis=0).argmax()],
                of_another=bool(subjects[run].sum(axis=0).argmax()),
            )


@cache
def shipped() -> Heads:
    return Heads(WEIGHTS_FILE)


def _runs(tags: Vectors) -> Iterator[tuple[int, slice]]:
    opens, continues = tags[:, 1::2], tags[:, 2::2]
    inside = opens + continues
    runs: list[list[int]] = []
    for word in np.flatnonzero(inside.sum(axis=1) > _INSIDE).tolist():
        adjoins = bool(runs) and runs[-1][-1] == word - 1
        if adjoins and continues[word].sum() > opens[word].sum():
            runs[-1].append(word)
        else:
            runs.append([word])
    for run in runs:
        yield int(inside[run].sum(axis=0).argmax()), slice(run[0], run[-1] + 1)
