"""What every journal operation works with, and how a feature hooks into them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from datetime import date
from typing import Any, Protocol

from sqlalchemy import Connection, Table

from langsyne.journal.memories import MemoryRow
from langsyne.journal.messages import Message
from langsyne.storage import schema
from langsyne.storage.database import Database
from langsyne.storage.jobs import Clock, JobQueue

Record = dict[str, Any]

TABLES = (
    *(schema.assistants, schema.llm_usage, schema.access_keys),
    *(schema.memories, schema.messages, schema.visits, schema.directives, schema.pins, schema.jottings),
    *(schema.readings, schema.reading_parts, schema.tombstones, schema.progress, schema.audit, schema.audited),
)

# The jobs that follow the journal. The local models learn; the brief and the summaries follow; an LLM may read too.
LEARN, CONSOLIDATE, SUMMARISE, READ = "learn", "consolidate", "summarise", "read"
THINK, DELIVER = "think", "deliver"  # a companion's, once the brief has followed


@dataclass(frozen=True, slots=True)
class Entry:
    """A message with its place in the journal."""

    seq: int
    position: int
    message: Message


class Feature(Protocol):
    """Something that derives rows from the journal. Each of its tables cascades from a message or a memory."""

    @property
    def tables(self) -> Sequence[Table]: ...

    def derive(self, connection: Connection, memory: MemoryRow, added: Sequence[Entry]) -> None:
        """Runs in the transaction that adds the messages: only what is quick. A `Follower` does the rest."""

    def invalidate(self, connection: Connection, memory: MemoryRow, seqs: Sequence[int] | None) -> None:
        """Runs before messages are forgotten (None: the whole memory), for what no cascade reaches."""

    def export(self, connection: Connection, memory: MemoryRow, ids: Mapping[int, str] | None) -> list[Record]:
        """What was derived from these messages, given as their ids by seq; for None, from the memory as a whole."""


@dataclass(frozen=True, slots=True)
class Journal:
    database: Database
    jobs: JobQueue
    clock: Clock
    features: Callable[[], Sequence[Feature]]


def as_record(kind: str, value: object, **more: object) -> Record:
    return {"type": kind, **more, **plain(value)}


def plain(value: object) -> Any:
    """Dataclasses, tuples and times, as JSON data."""
    if is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.isoformat() if isinstance(value, date) else value
