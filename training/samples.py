"""Examples as arrays, and what the network loses by its guesses at them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from langsyne.extraction import inputs
from langsyne.extraction.inputs import LONGEST_SPAN, Tokeniser, Tokens
from langsyne.extraction.labels import ATTRIBUTES, LABELS, MODES, ROLES, SPANS
from training.markup import Example, Turn, labelled_clauses

_LONGEST_TURN = 2 * inputs.PASSAGE_TOKENS
_LONGEST_SAMPLE = 160
_PADDING = (0, 0, 0, 99)  # a later turn, which nothing attends to


@dataclass
class Sample:
    """Places count from the first row of `tokens`."""

    tokens: np.ndarray
    wanted: np.ndarray
    """For each span and each of SPANS: 1, 0, or -1 where it is unknown or no span."""
    values: list[tuple[int, ...]] = field(default_factory=list)
    """First place, last place, attribute, mode, subject."""
    statements: list[tuple[int, int, list[bool]]] = field(default_factory=list)


def role_of(turn: Turn) -> str:
    return turn.speaker if turn.speaker in ROLES else "user"


def samples_of(example: Example, tokeniser: Tokeniser) -> Iterator[Sample]:
    """A long example is cut into several, each opening with the end of the last, as context."""
    pieces: list[tuple[Tokens, Turn | None]] = []
    for before, turn in zip([None, *example], example, strict=False):
        continues = before is not None and before.speaker == turn.speaker
        tokens = tokeniser.tokens(turn.text, role_of(turn), continues, _LONGEST_TURN)
        if not (turn.teaches or turn.marks):
            pieces += [(each, None) for each in inputs.context([tokens])]
            continue
        for passage in inputs.passages(turn.text, tokens):
            if sum(len(each.ids) + 2 for each, _ in pieces) + len(passage.ids) > _LONGEST_SAMPLE:
                yield _sample(pieces, tokeniser)
                pieces = [(each, None) for each in inputs.context([each for each, _ in pieces])]
            pieces.append((passage, turn))
    if any(turn for _, turn in pieces):
        yield _sample(pieces, tokeniser)


def _sample(pieces: Sequence[tuple[Tokens, Turn | None]], tokeniser: Tokeniser) -> Sample:
    tokens = tokeniser.array(each for each, _ in pieces)
    sample, first = Sample(tokens, np.full((len(tokens), LONGEST_SPAN, len(SPANS)), -1, np.int8)), 1
    for passage, turn in pieces:
        if turn:
            _teach(sample, first, passage, turn)
        first += len(passage.ids) + 2
    return sample


def _teach(sample: Sample, first: int, passage: Tokens, turn: Turn) -> None:
    known = np.array([("asks" if name == "asked" else "claims") in turn.teaches for name in SPANS])
    wanted = sample.wanted[first : first + len(passage.ids)]
    wanted[inputs.whole_words(passage)[..., None] & known] = 0
    for mark in (mark for mark in turn.marks if mark.tag != "statement"):
        if run := inputs.covering(passage.offsets, (mark.start, mark.end)):
            kind = SPANS.index("asked" if mark.mode == "asks" else mark.tag)
            wanted[run.start, min(len(run), LONGEST_SPAN) - 1, kind] = 1 if len(run) <= LONGEST_SPAN else -1
            if mark.tag == "value":
                classes = ATTRIBUTES.index(mark.attribute), MODES.index(mark.mode), int("@" in mark.labels)
                sample.values.append((first + run[0], first + run[-1], *classes))
    for span, labels in labelled_clauses(turn):
        if run := inputs.covering(passage.offsets, span):
            sample.statements.append((first + run[0], first + run[-1], [label in labels for label in LABELS]))


def padded(batch: Sequence[Sample]) -> Tensor:
    tokens = np.tile(np.array(_PADDING), (len(batch), max(len(each.tokens) for each in batch), 1))
    for row, sample in zip(tokens, batch, strict=True):
        row[: len(sample.tokens)] = sample.tokens
    return torch.from_numpy(tokens)


def loss(batch: Sequence[Sample], outputs: Sequence[Tensor]) -> Tensor:
    """A sum over the batch."""
    spans, attributes, modes, subjects, labels = outputs
    wanted = np.full(spans.shape, -1, np.float32)
    for row, sample in zip(wanted, batch, strict=True):
        row[: len(sample.wanted)] = sample.wanted
    target = torch.from_numpy(wanted)
    total = functional.binary_cross_entropy_with_logits(spans, target.clamp(min=0), target >= 0, reduction="sum")
    if values := [(row, *each) for row, sample in enumerate(batch) for each in sample.values]:
        for column, logits in enumerate((attributes, modes, subjects), 3):
            right = torch.tensor([each[column] for each in values])
            total = total + functional.cross_entropy(_means(logits, values), right, reduction="sum")
    if said := [(row, *each) for row, sample in enumerate(batch) for each in sample.statements]:
        right = torch.tensor([each[3] for each in said], dtype=torch.float32)
        total = total + 0.7 * functional.binary_cross_entropy_with_logits(_means(labels, said), right, reduction="sum")
    return total


def _means(logits: Tensor, runs: Sequence[tuple]) -> Tensor:
    rows, firsts, lasts = torch.tensor([run[:3] for run in runs]).unbind(1)
    sums = logits.cumsum(1)  # a run never opens a row: a marker does
    return (sums[rows, lasts] - sums[rows, firsts - 1]) / (lasts - firsts + 1)[:, None]
