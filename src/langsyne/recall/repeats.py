"""Messages that say the very same thing. Each further one tells less, and must not crowd out everything else."""

from collections import Counter

import numpy as np

from langsyne.language.encoder import Vectors
from langsyne.search.index import NOBODY, Index, Rows, places_in

_FREE, _UNTIL = 3, 6  # copies


def staleness(index: Index, rows: Rows, scores: Vectors) -> Vectors:
    """For each row, from 0 for the best few of its copies to 1. A copy has the same speaker, length and vector."""
    stale = np.zeros(len(rows), np.float32)
    if index.passages is None:
        return stale
    order = index.best_first(rows, scores)
    order = order[(places := places_in(index.passage_row, rows[order])) != NOBODY]
    traits = index.passages[0, places[places != NOBODY]], index.words[rows[order]], index.speaker[rows[order]]
    seen: Counter[tuple[int, ...]] = Counter()
    for place, key in zip(order.tolist(), zip(*(each.tolist() for each in traits), strict=True), strict=True):
        seen[key] += 1
        if seen[key] > _FREE:
            stale[place] = min((seen[key] - _FREE) / (_UNTIL - _FREE), 1)
    return stale
