"""Keeping each conversation's running summary up to date, in the background.

A stretch of a hundred turns is summarised once. A deleted or back-dated message reopens the stretches from its own on.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, or_, select, tuple_

from langsyne.brief.loading import speaker_of
from langsyne.dialogue import summarising
from langsyne.dialogue.summarising import TURNS, Quote
from langsyne.extraction.statement import FOLLOWER
from langsyne.facts.ledger import Ledger
from langsyne.facts.loading import LedgerCache
from langsyne.journal import memories
from langsyne.journal.core import SUMMARISE, Entry, Journal, Record
from langsyne.journal.following import is_said_after, mark_of
from langsyne.journal.memories import MemoryRow
from langsyne.journal.messages import IN_ORDER
from langsyne.journal.visits import ON_SCREEN
from langsyne.language.sentences import overlap
from langsyne.storage.database import AnyRow, in_chunks
from langsyne.storage.jobs import AT_ONCE, JobKind
from langsyne.storage.schema import messages, progress, statements, summaries

Place = tuple[int, int]  # when a turn was said, and its position

_RUNNING = 0
_THE_START: Place = (-(2**62), 0)
_OF_CONVERSATION = summaries.c.memory_id == bindparam("memory"), summaries.c.conversation == bindparam("name")
_STRETCHES = select(summaries).where(*_OF_CONVERSATION, summaries.c.stretch > _RUNNING).order_by(summaries.c.stretch)
_QUOTES = select(summaries.c.quotes).where(*_OF_CONVERSATION, summaries.c.stretch == _RUNNING)
_REOPEN = summaries.delete().where(
    *_OF_CONVERSATION,
    or_(
        summaries.c.stretch == _RUNNING,
        tuple_(summaries.c.said_at, summaries.c.position) >= tuple_(bindparam("from_at"), bindparam("from_position")),
    ),
)
_OF_MESSAGE = (statements.c.memory_id == messages.c.memory_id) & (statements.c.seq == messages.c.seq)
_TURNS = (
    select(*messages.c["said_at", "position", "seq", "id", "role", "name"])
    .add_columns(*statements.c["span_start", "span_end", "text", "kinds"])
    .outerjoin_from(messages, statements, _OF_MESSAGE & statements.c.vector.is_not(None))
    .where(messages.c.memory_id == bindparam("memory"), messages.c.conversation == bindparam("name"))
    .where(tuple_(*IN_ORDER) > tuple_(bindparam("after_at"), bindparam("after_position")))
    .order_by(*IN_ORDER)
)


class Summaries:
    tables = (summaries,)

    def __init__(self, journal: Journal, ledgers: LedgerCache) -> None:
        self._journal = journal
        self._ledgers = ledgers
        self.job = JobKind(SUMMARISE, self._step)

    def text(self, read: MemoryRow | None, conversation: str, without: Collection[str] = ()) -> str:
        """A quote is left out once what it says was replaced, corrected or unlearned."""
        with self._journal.database.read() as connection:
            memory = read and memories.by_id(connection, read.id)
            stored = memory and connection.scalar(_QUOTES, {"memory": memory.id, "name": conversation})
            if not (memory and stored):
                return ""
            with self._ledgers.current(connection, memory) as ledger:
                quotes = (each for each in _quotes(stored) if each.message_id not in without)
                sound = [each for each in quotes if _holds(each, ledger, self._journal.clock())]
        return " ".join(each.worded(speaker_of(memory.settings.speaker("user", each.name), memory)) for each in sound)

    def derive(self, connection: Connection, memory: MemoryRow, added: Sequence[Entry]) -> None:
        """The job is requested once the messages have been learned from."""

    def invalidate(self, connection: Connection, memory: MemoryRow, seqs: Sequence[int] | None) -> None:
        for chunk in in_chunks(seqs or ()):
            changed = _earliest(connection, memory.id, messages.c.seq.in_(chunk))
            _replace(connection, memory.id, changed, [_row(name, _RUNNING, _THE_START, None) for name in changed])
        if seqs:
            self._journal.jobs.request(connection, memory.id, SUMMARISE)
            self._drop_emptied(connection, memory, set(seqs))

    def export(self, connection: Connection, memory: MemoryRow, ids: Mapping[int, str] | None) -> list[Record]:
        own = select(summaries).filter_by(memory_id=memory.id).order_by(*summaries.primary_key)
        return [
            {"type": "summary", "conversation": row.conversation, "stretch": row.stretch}
            | {"quotes": [{"message_id": each.message_id, "text": each.text} for each in _quotes(row.quotes)]}
            for row in (connection.execute(own) if ids is None else ())
            if row.quotes
        ]

    def _drop_emptied(self, connection: Connection, memory: MemoryRow, gone: set[int]) -> None:
        """Not even its name stays of a conversation that is forgotten whole."""
        for name in connection.scalars(_waiting(memory.id)).all():
            some = select(messages.c.seq).filter_by(memory_id=memory.id, conversation=name).limit(len(gone) + 1)
            if gone.issuperset(connection.scalars(some)):
                connection.execute(summaries.delete().filter_by(memory_id=memory.id, conversation=name))

    def _step(self, memory_id: int) -> datetime | None:
        database = self._journal.database
        with database.read() as connection:
            read, learned = memories.by_id(connection, memory_id), mark_of(connection, memory_id, FOLLOWER)
            if read is None or learned.version is None or is_said_after(connection, memory_id, learned.through):
                return None  # learning asks again when it has caught up
            done = mark_of(connection, memory_id, SUMMARISE)
            after = done.through if done.version == learned.version else 0
            changed = dict.fromkeys(connection.scalars(_waiting(memory_id)), (2**62, 0))
            changed |= _earliest(connection, memory_id, messages.c.seq > after)
            rows = [row for name, place in changed.items() for row in _remade(connection, memory_id, name, place)]
        with database.write() as connection:
            if (memory := memories.by_id(connection, memory_id, lock=True)) is None:
                return None
            if memory.edits != read.edits or mark_of(connection, memory_id, SUMMARISE) != done:
                return AT_ONCE  # something was forgotten meanwhile
            _replace(connection, memory_id, changed, rows)
            database.put(connection, progress, {"memory_id": memory_id, "follower": SUMMARISE, **learned._asdict()})
        return None


def _waiting(memory_id: int) -> Select[str]:
    return select(summaries.c.conversation).where(summaries.c.memory_id == memory_id, summaries.c.quotes.is_(None))


def _earliest(connection: Connection, memory_id: int, which: ColumnElement[bool]) -> dict[str, Place]:
    """For each conversation of these messages, a place that none of them precedes."""
    found: dict[str, Place] = {}
    query = select(messages.c.conversation, *IN_ORDER).where(messages.c.memory_id == memory_id, ~ON_SCREEN, which)
    for name, at, position in connection.execute(query):  # grouping in SQL would walk the whole memory's index
        if name is not None:
            found[name] = min(found.get(name, (at, position)), (at, position))
    return found


def _remade(connection: Connection, memory_id: int, name: str, changed: Place) -> Iterator[dict[str, Any]]:
    key = {"memory": memory_id, "name": name}
    kept = [row for row in connection.execute(_STRETCHES, key) if (row.said_at, row.position) < changed]
    closed = [_quotes(row.quotes) for row in kept]
    place = (kept[-1].said_at, kept[-1].position) if kept else _THE_START
    rows = connection.execute(_TURNS, key | {"after_at": place[0], "after_position": place[1]})
    latest: list[Quote] = []
    for number, (place, own) in enumerate(groupby(rows, attrgetter("said_at", "position")), 1):
        latest += (_quote(row) for row in own if row.text and row.role == "user")
        if number % TURNS == 0:
            closed.append(summarising.summary(latest))
            latest = []
            yield _row(name, len(closed), place, closed[-1])
    if quotes := summarising.running(closed, latest):
        yield _row(name, _RUNNING, place, quotes)


def _replace(connection: Connection, memory_id: int, changed: Mapping[str, Place], rows: Sequence[Record]) -> None:
    if changed:
        starts = [{"name": name, "from_at": at, "from_position": position} for name, (at, position) in changed.items()]
        connection.execute(_REOPEN, [{"memory": memory_id, **start} for start in starts])
    if rows:
        connection.execute(summaries.insert(), [{"memory_id": memory_id, **row} for row in rows])


def _row(name: str, stretch: int, last: Place, quotes: list[Quote] | None) -> Record:
    return {"conversation": name, "stretch": stretch, "said_at": last[0], "position": last[1], "quotes": quotes}


def _quote(row: AnyRow) -> Quote:
    span, weight = (row.span_start, row.span_end), summarising.weight(row.kinds)
    return Quote(row.said_at, row.position, span, row.seq, row.id, row.name, row.text, weight)


def _quotes(stored: Sequence[Sequence[Any]]) -> list[Quote]:
    return [Quote(at, position, tuple(span), *rest) for at, position, span, *rest in stored]


def _holds(quote: Quote, ledger: Ledger, now: datetime) -> bool:
    return quote.message_id not in ledger.directed and not any(
        overlap(said.claim.span, quote.span)
        and said.claim.mode not in ("end", "wrong", "past")
        and belief.state(ledger.present(now)) in ("superseded", "retracted")
        for said, belief in ledger.beliefs.by_message.get(quote.seq, ())
    )
