"""Exchanges in which the assistant only tells people what they told it. Enough of them would bury the statement."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from langsyne.journal.memories import MemoryRow
from langsyne.journal.messages import by_seq
from langsyne.language.words import terms
from langsyne.recall.candidates import Scan
from langsyne.recall.query import Query
from langsyne.search.entries import Trait
from langsyne.search.index import NOBODY, Index, Mask, Rows

_LEADING, _A_CROWD = 6, 3
_STATEMENTS = 3  # that are tried
_MOST_TERMS = 40  # of a statement that a reply might repeat
_REPEATED = 0.7  # the share of them that it holds


class Retold(NamedTuple):
    statement: int
    """Its row."""
    exchanges: Mask
    """The replies that repeat it, and the bare questions that they answer."""


def retold(
    connection: Connection, memory: MemoryRow, index: Index, query: Query, scan: Scan, eligible: Mask, ranked: Rows
) -> Retold | None:
    """None unless such exchanges lead the ranking. A reply that holds more of the question adds something."""
    if not query.is_a_question or query.of_the_assistant or len(ranked) < _A_CROWD:
        return None
    if not (index.by_machine[ranked[0]] or index.traits[ranked[0]] & Trait.ONLY_ASKS):
        return None
    only_asks, replies = index.traits & Trait.ONLY_ASKS > 0, index.live & index.spoken_in("assistant")
    states = eligible & ~only_asks & index.spoken_in("user", "note") & (index.words <= _MOST_TERMS)
    rows = np.flatnonzero(states & (scan.keywords > 0))
    rows = rows[index.best_first(rows, scan.keywords[rows])[:_STATEMENTS]]
    said = by_seq(connection, memory, index.seq[rows].tolist())
    asked = np.zeros(len(index), np.float32)
    for hit in scan.hits:
        asked[hit.rows] += hit.weight
    for row in rows.tolist():
        own = set(terms(said[int(index.seq[row])].text))
        held = np.bincount(np.concatenate([index.rows_holding(term) for term in own] or [rows[:0]]), None, len(index))
        exchanges = replies & (held >= max(_REPEATED * len(own), 1)) & (index.said_at >= index.said_at[row])
        exchanges &= asked <= asked[row]
        prompts = index.previous[exchanges]
        exchanges[prompts[(prompts != NOBODY) & only_asks[prompts]]] = True
        if exchanges[ranked[0]] and exchanges[ranked[:_LEADING]].sum() >= _A_CROWD:
            return Retold(row, exchanges)
    return None
