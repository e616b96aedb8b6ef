"""An inverted index of hashed terms, as a few sorted runs that merge as they grow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from langsyne.search.entries import TERM


class _Run(NamedTuple):
    terms: NDArray[np.uint32]
    rows: NDArray[np.uint32]
    counts: NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Postings:
    runs: tuple[_Run, ...] = ()

    def extended(self, first_row: int, term_lists: Sequence[bytes]) -> Self:
        rows = np.arange(first_row, first_row + len(term_lists), dtype=np.uint64)
        pairs = np.frombuffer(b"".join(term_lists), TERM).astype(np.uint64) << np.uint64(32)
        pairs |= rows.repeat([len(terms) // TERM.itemsize for terms in term_lists])
        pairs, counts = np.unique(pairs, return_counts=True)
        run = _Run(
            (pairs >> np.uint64(32)).astype(np.uint32), pairs.astype(np.uint32), counts.clip(0, 255).astype(np.uint8)
        )
        runs = list(self.runs)
        while runs and len(runs[-1].terms) <= min(2 * len(run.terms), _LARGEST_MERGE):
            run = _merged(runs.pop(), run)
        return type(self)((*runs, run))

    def find(self, term: int) -> tuple[NDArray[np.intp], NDArray[np.uint8]]:
        """The rows that hold a term, in order, and how often."""
        key = np.uint32(term)  # a Python int would have the whole array cast for the search
        rows, counts = [np.empty(0, np.intp)], [np.empty(0, np.uint8)]
        for run in self.runs:
            found = slice(run.terms.searchsorted(key, "left"), run.terms.searchsorted(key, "right"))
            rows.append(run.rows[found].astype(np.intp))
            counts.append(run.counts[found])
        return np.concatenate(rows), np.concatenate(counts)

    @property
    def size(self) -> int:
        return sum(part.nbytes for run in self.runs for part in run)


_LARGEST_MERGE = 250_000  # postings; bounds the pause and the memory that one merge takes


def _merged(older: _Run, newer: _Run) -> _Run:
    terms = np.concatenate([older.terms, newer.terms])
    order = terms.argsort(kind="stable")
    return _Run(
        terms[order],
        np.concatenate([older.rows, newer.rows])[order],
        np.concatenate([older.counts, newer.counts])[order],
    )
