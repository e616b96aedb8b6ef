"""Writing down how each consolidation changed what the brief can hold."""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlalchemy import Connection, select

from langsyne.brief.consolidating import Consolidated
from langsyne.journal import audit
from langsyne.journal.audit import Event
from langsyne.journal.core import Journal
from langsyne.journal.memories import MemoryRow
from langsyne.storage.schema import audited

_Held = Mapping[str, list[Any]]
"""For each item, and each open matter: what it is, the seqs behind it, and the day on which it is due."""


def record_changes(journal: Journal, connection: Connection, memory: MemoryRow, made: Consolidated) -> None:
    last = connection.execute(select(audited).filter_by(memory_id=memory.id)).first()
    before, through = (last.held, last.through) if last else ({}, 0)
    held: dict[str, list[Any]] = {
        item.id: [f"the profile, under {item.section}", list(item.seqs), None] for item in made.digest.items
    }
    for matter in made.digest.matters:
        held[matter.id] = [
            f"the open matters, as: {matter.kind}",
            list(matter.seqs),
            matter.due_days and matter.due_days[0],
        ]
    events = sorted(_events(before, held, made, through), key=lambda event: (event.seq or 0, event.item))
    audit.record(connection, memory, journal.clock(), events)
    journal.database.put(connection, audited, {"memory_id": memory.id, "through": made.through, "held": held})


def _events(before: _Held, held: _Held, made: Consolidated, through: int) -> Iterator[Event]:
    for id_, (place, seqs, due) in held.items():
        if id_ not in before:
            yield Event("captured", id_, seqs[-1], f"it joined {place}")
        elif before[id_] != held[id_]:
            grew = set(seqs) > set(before[id_][1])
            how = "it was said again, or updated" if grew else "its sources changed"
            yield Event("changed", id_, seqs[-1], "its date changed" if due != before[id_][2] else how)
    dropped = {each.id: each for each in made.dropped if each.id not in held}
    for id_, seq, reason in dropped.values():
        if id_ in before or seq > through:
            yield Event("dropped", id_, seq, reason)
    for id_ in before.keys() - held.keys() - dropped.keys():
        yield Event("dropped", id_, before[id_][1][-1], "it or its source was deleted, or another item now covers it")
