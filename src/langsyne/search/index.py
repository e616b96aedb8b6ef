"""One memory's index in process. A value: growing it makes a new one, so readers need no lock.

A row is a message. Rows are in the order of their `seq` and never move; a deleted one is marked dead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from langsyne.journal.visits import SCREEN
from langsyne.search import bits
from langsyne.search.entries import PERIOD, hashed
from langsyne.search.postings import Postings
from langsyne.storage.database import AnyRow

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Speaker = tuple[str, str | None]  # role and name

NOBODY = -1  # in place of a row
_REVIVED = 500  # rows; or every vivid message would outbid them by its vector alone
_SECOND = 1_000_000
_SITTING_GAP = 6 * 3_600 * _SECOND
_REPLY_GAP = 30 * 60 * _SECOND


def places_in(ascending: Rows, wanted: Rows) -> Rows:
    """NOBODY for a row that is not among them."""
    if not len(ascending):
        return np.full_like(wanted, NOBODY)
    places = np.minimum(ascending.searchsorted(wanted), len(ascending) - 1)
    return np.where(ascending[places] == wanted, places, NOBODY)


def among(rows: Rows, chosen: Rows) -> Mask:
    """`np.isin` is slower for a few, and may import all of `numpy.ma`."""
    found: Mask = places_in(np.sort(chosen), rows) != NOBODY
    return found


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """In order. `np.unique` is slower, and imports all of `numpy.ma`."""
    ordered = np.sort(values)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _none(dtype: type) -> Any:
    return field(default_factory=lambda: np.empty(0, dtype))


class Vivid(NamedTuple):
    """A copy of the salient messages' passages, out of the first `covered`."""

    limit: int
    encoded_through: int
    covered: int
    passages: NDArray[np.uint64]
    rows: Rows


@dataclass(frozen=True)
class Index:
    head: int = 0
    edits: int = 0
    rebuilds: int = 0
    encoder: str | None = None
    encoded_through: int = 0

    seq: NDArray[np.int64] = _none(np.int64)
    position: NDArray[np.int64] = _none(np.int64)
    said_at: NDArray[np.int64] = _none(np.int64)
    wall_time: NDArray[np.int64] = _none(np.int64)
    conversation: NDArray[np.int64] = _none(np.int64)
    speaker: NDArray[np.int32] = _none(np.int32)  # into `speakers`
    words: NDArray[np.int32] = _none(np.int32)
    traits: NDArray[np.uint8] = _none(np.uint8)
    live: Mask = _none(np.bool_)  # neither deleted nor wordless
    previous: NDArray[np.int32] = _none(np.int32)
    following: NDArray[np.int32] = _none(np.int32)
    sitting: NDArray[np.int32] = _none(np.int32)  # the first row of an unbroken stretch of conversation

    speakers: tuple[Speaker, ...] = ()
    postings: Postings = field(default_factory=Postings)
    periods: NDArray[np.void] = field(default_factory=lambda: np.empty(0, PERIOD))
    period_row: Rows = _none(np.intp)
    passages: NDArray[np.uint64] | None = None
    passage_row: Rows = _none(np.intp)
    vivid: Vivid | None = None

    def __len__(self) -> int:
        return len(self.seq)

    def with_entries(self, entries: Sequence[AnyRow]) -> Self:
        """Call `threaded` once all are in."""
        column = dict(zip(entries[0]._fields, zip(*entries, strict=True), strict=True))
        spoken_by = list(zip(column["role"], column["name"], strict=True))
        speakers = {speaker: code for code, speaker in enumerate(dict.fromkeys([*self.speakers, *spoken_by]))}
        rows = np.arange(len(self), len(self) + len(entries))
        added = {
            **{name: column[name] for name in ("seq", "position", "said_at", "conversation", "words", "traits")},
            "wall_time": np.array(column["said_at"]) // _SECOND + column["utc_offset"],
            "speaker": [speakers[speaker] for speaker in spoken_by],
            "live": column["words"],
            "previous": np.full(len(rows), NOBODY),
            "following": np.full(len(rows), NOBODY),
            "sitting": rows,
            "periods": np.frombuffer(b"".join(column["periods"]), PERIOD),
            "period_row": rows.repeat([len(periods) // PERIOD.itemsize for periods in column["periods"]]),
        }
        grown: dict[str, Any] = {
            name: np.concatenate([old := getattr(self, name), np.asarray(new).astype(old.dtype)])
            for name, new in added.items()
        }
        postings = self.postings.extended(len(self), column["terms"])
        return replace(self, speakers=tuple(speakers), postings=postings, **grown)

    def with_passages(self, vectors: Sequence[AnyRow], width: int) -> Self:
        indexed = places_in(self.seq, np.array([seq for seq, _ in vectors])) != NOBODY  # all, unless it is damaged
        if not indexed.any():
            return self
        seqs, blobs = zip(*compress(vectors, indexed), strict=True)
        added = bits.as_words(np.frombuffer(b"".join(blobs), np.uint8).reshape(-1, width))
        rows = self.seq.searchsorted(seqs).repeat([len(blob) // width for blob in blobs])
        return replace(
            self,
            passages=added if self.passages is None else np.concatenate([self.passages, added], axis=1),
            passage_row=np.concatenate([self.passage_row, rows]),
        )

    def passages_to_scan(self, keywords: NDArray[np.float32]) -> list[tuple[NDArray[np.uint64], Rows]]:
        """Blocks of passages, each with their rows: those that have not faded, and those that keywords favour."""
        if self.passages is None:
            return []
        if (vivid := self.vivid) is None:
            return [(self.passages, self.passage_row)]
        matched = np.flatnonzero(keywords)
        best = matched[np.argpartition(-keywords[matched], min(_REVIVED, len(matched)) - 1)[:_REVIVED]]
        places = self.passage_row.searchsorted(best)  # of their first passages
        places = np.concatenate([places[places < vivid.covered], np.arange(vivid.covered, len(self.passage_row))])
        return [(vivid.passages, vivid.rows), (self.passages.take(places, axis=1), self.passage_row[places])]

    def keeping(self, seqs: Sequence[int]) -> Self:
        gone = self.live & ~np.isin(self.seq, seqs)
        return replace(self, live=self.live & ~gone).threaded(gone)

    def threaded(self, changed: Mask) -> Self:
        """Link each turn to its neighbours, in the conversations of the changed rows."""
        affected = places_in(distinct(self.conversation[changed]), self.conversation) != NOBODY
        rows = np.flatnonzero(affected & self.live & self.spoken_in("user", "assistant", SCREEN))
        rows = rows[np.lexsort((self.position[rows], self.said_at[rows], self.conversation[rows]))]
        earlier, later = rows[:-1], rows[1:]
        gap = self.said_at[later] - self.said_at[earlier]
        # Outside any conversation, only a prompt reply by someone else belongs with the turn before.
        replies = (gap <= _REPLY_GAP) & (self.speaker[later] != self.speaker[earlier])
        linked = (self.conversation[later] == self.conversation[earlier]) & ((self.conversation[later] != 0) | replies)
        previous, following, sitting = self.previous.copy(), self.following.copy(), self.sitting.copy()
        previous[affected] = following[affected] = NOBODY
        previous[later[linked]], following[earlier[linked]] = earlier[linked], later[linked]
        opens = np.concatenate([[True], ~linked | (gap > _SITTING_GAP)])[: len(rows)]
        sitting[rows] = rows[opens][opens.cumsum() - 1]
        return replace(self, previous=previous, following=following, sitting=sitting)

    def best_first(self, rows: Rows, scores: NDArray[np.floating]) -> Rows:
        """Places in `rows`. Ties go by when each was said, so that the order of arrival decides nothing."""
        return np.lexsort((self.position[rows], -self.said_at[rows], -scores.round(4)))

    def spoken_in(self, *roles: str) -> Mask:
        return np.array([role in roles for role, _ in self.speakers], bool)[self.speaker]

    def rows_holding(self, term: str) -> Rows:
        """Dead rows too."""
        return self.postings.find(hashed([term])[0])[0]

    def holding(self, *terms: str) -> Mask:
        """Any of them."""
        mask = np.zeros(len(self), bool)
        for term in terms:
            mask[self.rows_holding(term)] = True
        return mask

    def rows_of(self, seqs: Sequence[int]) -> Rows:
        """NOBODY for a message that is not indexed."""
        rows = self.seq.searchsorted(np.array(seqs, np.int64)).clip(max=len(self) - 1)
        return np.where((self.seq[rows] == seqs) & self.live[rows], rows, NOBODY)

    @cached_property
    def searched(self) -> Mask:
        """The rows that recall covers unless asked for others. A system prompt is not a memory."""
        return self.live & ~self.spoken_in("system")

    @cached_property
    def by_machine(self) -> Mask:
        return self.spoken_in("assistant", "tool", "system")

    @cached_property
    def on_screen(self) -> Mask:
        return self.spoken_in(SCREEN)

    @cached_property
    def count(self) -> int:
        return int(self.live.sum())

    @cached_property
    def mean_words(self) -> float:
        return float(self.words[self.live].sum()) / max(self.count, 1)

    @cached_property
    def sitting_number(self) -> Rows:
        """For each row. There are far fewer of these than of rows, so counting by them is cheap."""
        numbers: Rows = np.maximum((self.sitting == np.arange(len(self))).cumsum() - 1, 0)[self.sitting]
        return numbers

    @cached_property
    def sitting_words(self) -> NDArray[np.float64]:
        """For each `sitting_number`, its length over the mean length."""
        lengths = np.bincount(self.sitting_number, self.words * self.live)
        relative: NDArray[np.float64] = lengths * self.sittings / max(lengths.sum(), 1)
        return relative

    @cached_property
    def sittings(self) -> int:
        return int((self.live & (self.sitting == np.arange(len(self)))).sum())

    @cached_property
    def size(self) -> int:
        parts = (*vars(self).values(), *(self.vivid or ()))
        return self.postings.size + sum(part.nbytes for part in parts if isinstance(part, np.ndarray))
