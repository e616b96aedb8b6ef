"""Messages that say the very same thing. Each further one tells less, and must not crowd out everything else."""

import numpy as np

from langsyne.language.encoder import Vectors
from langsyne.search.index import NOBODY, Index, Rows, places_in

_FREE, _UNTIL = 3, 6  # copies


def staleness(index: Index, rows: Rows, scores: Vectors) -> Vectors:
    """For each row, from 0 for the best few of its copies to 1. A copy has the same speaker, length and vector."""
    stale = np.zeros(len(rows), np.float32)
    if index.passages is None:
        return stale
    places = places_in(index.passage_row, rows)
    copies = index.passages[0, places].view(np.int64) ^ (index.words[rows].astype(np.int64) << 32) ^ index.speaker[rows]
    encoded = np.flatnonzero(places != NOBODY)
    alike = np.sort(copies[encoded])
    if (alike[_FREE:] == alike[:-_FREE]).any():
        order = encoded[index.best_first(rows[encoded], scores[encoded])]
        order = order[copies[order].argsort(kind="stable")]
        number = np.arange(1, len(order) + 1) - alike.searchsorted(alike)
        stale[order] = np.interp(number, (_FREE, _UNTIL), (0, 1))
    return stale
