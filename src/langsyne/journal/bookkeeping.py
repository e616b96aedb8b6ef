"""What the journal's own background work notes down. It holds no words, and a rebuild starts it afresh."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from langsyne.journal.core import Entry, Record
from langsyne.journal.memories import MemoryRow
from langsyne.storage.schema import expiries, set_aside, withheld


class Bookkeeping:
    tables = (expiries, set_aside, withheld)

    def derive(self, connection: Connection, memory: MemoryRow, added: Sequence[Entry]) -> None:
        """The jobs write these rows."""

    def invalidate(self, connection: Connection, memory: MemoryRow, seqs: Sequence[int] | None) -> None:
        """They go by cascade."""

    def export(self, connection: Connection, memory: MemoryRow, ids: Mapping[int, str] | None) -> list[Record]:
        return []
