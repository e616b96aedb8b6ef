"""Earlier askings of the question itself. They match it better than any answer does, and tell nothing."""

import re

import numpy as np
from sqlalchemy import Connection

from langsyne.journal.memories import MemoryRow
from langsyne.journal.messages import Message, by_seq
from langsyne.language.english import FRAMING_WORDS
from langsyne.language.words import terms
from langsyne.recall.bearing import Bearing
from langsyne.recall.candidates import Scan
from langsyne.recall.query import Query, reads_as_a_question
from langsyne.search.entries import Trait
from langsyne.search.index import NOBODY, Index, Rows, places_in

_FRAMING = frozenset(terms(FRAMING_WORDS))
_OF_ASKING = frozenset(terms("ask question wonder"))
_MOST_FRAMING = 4  # words in one message
_DISCLAIMS = re.compile(
    r"\bI(?:['’]m| \w+)? ?(?:n['’]t|not|cannot)(?: \w+)? (?:know|sure|recall|remember|have|find|see|tell)\b"
    r"|\byou(?:['’]ve| \w+)? ?(?:n['’]t|not|never)(?: \w+)? (?:told|tell|mention(?:ed)?|said|shared?)\b"
    r"|\bI have no (?:idea|information|record|memory|way)\b",
    re.IGNORECASE,
)
_OPENING = 160  # characters


def echoes(connection: Connection, memory: MemoryRow, index: Index, query: Query, scan: Scan, bearing: Bearing) -> Rows:
    """Their rows, with those of the assistant's replies. One that was really answered is evidence, and is not listed.

    A reply is no answer if it admits to not knowing, or if a known fact is asked for: it could only repeat that fact
    as it stood then.
    """
    asked = {hit.term for hit in scan.hits}
    rows = _suspects(index, scan) if query.is_a_question and not query.of_the_assistant else np.empty(0, int)
    if not len(rows) or not _OF_ASKING.isdisjoint(asked):
        return rows[:0]
    following = index.following[rows]
    replies = [row for row in following.tolist() if row != NOBODY and index.by_machine[row]]
    said = by_seq(connection, memory, index.seq[[*rows, *replies]].tolist())

    def message(row: int) -> Message:
        return said[int(index.seq[row])]

    found: list[int] = []
    for row, reply in zip(rows.tolist(), following.tolist(), strict=True):
        if not (reads_as_a_question(text := message(row).text) and set(terms(text)) <= asked | _FRAMING):
            continue
        if reply == NOBODY or index.speaker[reply] == index.speaker[row]:
            found.append(row)
        elif index.by_machine[reply] and (bearing.slotted or _DISCLAIMS.search(message(reply).text[:_OPENING])):
            found += [row, reply]
    return np.array(found, int)


def _suspects(index: Index, scan: Scan) -> Rows:
    """People's messages that hold all that the question is about, and next to nothing else. Mostly there are none."""
    needed = [hit.rows for hit in scan.hits if hit.term not in _FRAMING] or [hit.rows for hit in scan.hits]
    rows = min(needed, key=len, default=np.empty(0, int))
    rows = rows[~index.by_machine[rows] & (index.words[rows] <= len(scan.hits) + _MOST_FRAMING)]
    for others in needed:
        rows = rows[places_in(others, rows) != NOBODY]
    is_marked = index.traits[rows] & Trait.ASKS > 0  # a transcript may have no question mark
    suspects: Rows = rows[is_marked | (index.words[rows] <= len(scan.hits))]
    return suspects
