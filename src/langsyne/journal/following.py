"""Background work that reads each message once, in order, with a model.

A follower's rows commit together with the mark of how far it has come, so it resumes after a
crash, two workers never store the same message, and one memory's rows all come from one version.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple, Protocol

from sqlalchemy import Connection, Table, bindparam, func, select, true

from langsyne.errors import EncoderUnavailable
from langsyne.journal import assistants, memories
from langsyne.journal.core import CONSOLIDATE, LEARN, SUMMARISE, Journal
from langsyne.journal.memories import MemoryRow
from langsyne.journal.messages import Message
from langsyne.journal.visits import ON_SCREEN
from langsyne.language.encoder import Encoder, Passage
from langsyne.storage.jobs import AT_ONCE
from langsyne.storage.schema import messages, progress, store_settings
from langsyne.storage.sweeps import Sweep

_STEP_MESSAGES = 256
_STEP_SECONDS = 1.0
_RUN_MESSAGES, _RUN_CHARACTERS = 16, 4_000
_LONGEST_READ = 50_000  # characters

Encode = Callable[[Encoder, str, int], list[Passage]]
"""Encodes so many tokens of a text. Followers that ask for the same share one pass of the model."""

Screen = Callable[[Message, Sequence[str], Encode], Message]
"""Blanks out the sentences that touch any of these topics."""


class Follower(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def tables(self) -> Sequence[Table]: ...

    @property
    def learns(self) -> bool:
        """If so, it is not shown the topics that the assistant must never learn."""

    def version(self) -> str:
        """Names the model and the rules. Fetches the model if need be, or raises `EncoderUnavailable`."""

    def rows(self, message: Message, encode: Encode) -> list[tuple[Table, dict[str, Any]]]:
        """What to store for a message. No transaction is open."""


class Mark(NamedTuple):
    version: str | None = None
    through: int = 0


_MARK = select(progress.c.version, progress.c.through).where(
    progress.c.memory_id == bindparam("memory_id"), progress.c.follower == bindparam("follower")
)


def mark_of(connection: Connection, memory_id: int, follower: str) -> Mark:
    return Mark(*connection.execute(_MARK, {"memory_id": memory_id, "follower": follower}).first() or ())


def last_seq(connection: Connection, memory_id: int) -> int:
    return connection.scalar(select(func.max(messages.c.seq)).where(messages.c.memory_id == memory_id)) or 0


def is_said_after(connection: Connection, memory_id: int, seq: int) -> bool:
    """Nothing is learned from the screen, so what follows learning need not wait for it, or run for it."""
    later = select(messages.c.seq).where(messages.c.memory_id == memory_id, messages.c.seq > seq, ~ON_SCREEN)
    return connection.scalar(later.order_by(messages.c.seq).limit(1)) is not None


def plainly(encoder: Encoder, text: str, tokens: int) -> list[Passage]:
    """An `Encode` that shares nothing."""
    return encoder.encode(text, max_tokens=tokens)


class _Batch(NamedTuple):
    memory: MemoryRow
    never_learn: Sequence[str]
    messages: dict[int, Message]


@dataclass
class _Stint:
    """One follower's share of a step."""

    follower: Follower
    version: str
    after: int = 0
    rows: dict[int, list[tuple[Table, dict[str, Any]]]] = field(default_factory=dict)

    def position(self, connection: Connection, memory_id: int) -> int:
        mark = mark_of(connection, memory_id, self.follower.name)
        return mark.through if mark.version == self.version else 0


class Learning:
    def __init__(self, journal: Journal, followers: Sequence[Follower], screen: Screen) -> None:
        self._journal = journal
        self._followers = followers
        self._screen = screen
        self._adopted: set[str] = set()
        self._names = [follower.name for follower in followers]
        self.sweep = Sweep(journal.jobs, "relearn", LEARN, true())

    def notice_changes(self) -> None:
        """If the store was read by another version of a follower, queue every memory to be read again."""
        if waiting := [follower for follower in self._followers if follower.name not in self._adopted]:
            with self._journal.database.read() as connection:
                if not self._versions(connection):
                    return  # nothing has been read yet, so nothing need be fetched
        for follower in waiting:
            with suppress(EncoderUnavailable):  # recall says so, and the old rows stay for the old model
                self._adopt(follower)

    def step(self, memory_id: int) -> datetime | None:
        """One follower's missing model holds up no other."""
        stints, failures = [], []
        for follower in self._followers:
            try:
                stints.append(_Stint(follower, self._adopt(follower)))
            except EncoderUnavailable as error:
                failures.append(error)
        batch = self._next_messages(memory_id, stints) if stints else None
        if batch and not self._store(batch.memory, stints, self._read_for_a_while(stints, batch)):
            return AT_ONCE
        if failures:
            raise failures[0]
        return None

    def _adopt(self, follower: Follower) -> str:
        """Once in a process, so that two with different models cannot take turns for ever."""
        version, database = follower.version(), self._journal.database
        if follower.name in self._adopted:
            return version
        with database.write() as connection:
            if self._versions(connection).get(follower.name) != version:
                database.put(connection, store_settings, {"name": follower.name, "value": version})
                self.sweep.begin(connection)
        self._adopted.add(follower.name)
        return version

    def _versions(self, connection: Connection) -> dict[str, str]:
        adopted = select(store_settings).where(store_settings.c.name.in_(self._names))
        return {row.name: row.value for row in connection.execute(adopted)}

    def _next_messages(self, memory_id: int, stints: Sequence[_Stint]) -> _Batch | None:
        with self._journal.database.read() as connection:
            versions = self._versions(connection)
            if any(versions.get(stint.follower.name) != stint.version for stint in stints):
                raise EncoderUnavailable("another process has moved this store to a different model")
            if (memory := memories.by_id(connection, memory_id)) is None:
                return None
            for stint in stints:
                stint.after = stint.position(connection, memory_id)
            columns = (column for column in messages.c if column.name != "text")
            rows = connection.execute(
                select(*columns, func.substr(messages.c.text, 1, _LONGEST_READ).label("text"))
                .where(messages.c.memory_id == memory_id, messages.c.seq > min(stint.after for stint in stints))
                .order_by(messages.c.seq)
                .limit(_STEP_MESSAGES)
            )
            unread = {row.seq: Message.of(row, memory.settings) for row in rows}
            return _Batch(memory, assistants.of(connection, memory.scope).never_learn, unread) if unread else None

    def _read_for_a_while(self, stints: Sequence[_Stint], batch: _Batch) -> int:
        """Returns the last seq read. In a backlog the first follower, which encodes, keeps one run ahead."""
        deadline = time.monotonic() + _STEP_SECONDS
        runs = ((run, cache(plainly)) for run in _runs(batch.messages))
        run, encode = next(runs)
        self._read(stints[:1], batch, run, encode)
        with ThreadPoolExecutor(1, "langsyne-encoder") as ahead:
            while time.monotonic() < deadline and (following := next(runs, None)):
                try:
                    encoding = ahead.submit(self._read, stints[:1], batch, *following)
                except RuntimeError:  # the interpreter is exiting, and starts no thread
                    break
                self._read(stints[1:], batch, run, encode)
                encoding.result()
                run, encode = following
        self._read(stints[1:], batch, run, encode)
        return run[-1]

    def _read(self, stints: Sequence[_Stint], batch: _Batch, run: Sequence[int], encode: Encode) -> None:
        screened = cache(lambda seq: self._screen(batch.messages[seq], batch.never_learn, encode))
        for stint in stints:
            shown = screened if batch.never_learn and stint.follower.learns else batch.messages.__getitem__
            stint.rows |= {seq: stint.follower.rows(shown(seq), encode) for seq in run if seq > stint.after}

    def _store(self, read: MemoryRow, stints: Sequence[_Stint], through: int) -> bool:
        """Whether the memory has now been read to its end."""
        database, memory_id = self._journal.database, read.id
        with database.write() as connection:
            memory = memories.by_id(connection, memory_id, lock=True)
            if memory is None or memory.rebuilds != read.rebuilds:
                return False
            is_done = through >= last_seq(connection, memory_id)
            heard = is_said_after(connection, memory_id, min(stint.after for stint in stints))
            if heard and not is_said_after(connection, memory_id, through):
                # Consolidating costs more as a memory grows, so it waits.
                self._journal.jobs.request(connection, memory_id, CONSOLIDATE, pause=min(memory.head / 2_000, 60))
                self._journal.jobs.request(connection, memory_id, SUMMARISE)
            for stint in stints:
                is_overtaken = stint.position(connection, memory_id) != stint.after
                is_done &= not is_overtaken
                if is_overtaken or not stint.rows:
                    continue
                for table in stint.follower.tables if stint.after == 0 else ():
                    connection.execute(table.delete().where(table.c.memory_id == memory_id))
                _insert_unforgotten(connection, memory_id, stint)
                mark = {"follower": stint.follower.name, "version": stint.version, "through": max(stint.rows)}
                database.put(connection, progress, {"memory_id": memory_id, **mark})
        return is_done


def _runs(unread: Mapping[int, Message]) -> Iterator[list[int]]:
    """Each follower reads a run of messages before the next does, so that its model stays in the processor's cache."""
    run: list[int] = []
    characters = 0
    for seq, message in unread.items():
        run.append(seq)
        if (characters := characters + len(message.text)) >= _RUN_CHARACTERS or len(run) == _RUN_MESSAGES:
            yield run
            run, characters = [], 0
    if run:
        yield run


def _insert_unforgotten(connection: Connection, memory_id: int, stint: _Stint) -> None:
    still_there = select(messages.c.seq).where(messages.c.memory_id == memory_id, messages.c.seq.in_(stint.rows))
    seqs = connection.scalars(still_there).all()
    for table in stint.follower.tables:
        rows = [
            {"memory_id": memory_id, "seq": seq, **row} for seq in seqs for to, row in stint.rows[seq] if to is table
        ]
        if rows:
            connection.execute(table.insert(), rows)
