"""The turns before a message, in whose light it is read, and reading it again when they change."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise

from sqlalchemy import Connection, select, tuple_

from langsyne.journal.core import LEARN, Journal
from langsyne.journal.memories import MemoryRow
from langsyne.journal.messages import IN_ORDER, SPOKEN, Message, by_seq
from langsyne.storage.database import in_chunks
from langsyne.storage.schema import messages, rereads

TURNS = 3
FORKS_FROM = "forks_from"  # in the metadata of the first turn of a branch: the id of the turn that it follows
_LONGEST_PAUSE = timedelta(hours=6)


def before(connection: Connection, memory: MemoryRow, read: dict[int, Message]) -> dict[int, list[Message]]:
    """For each of these messages, the last few turns of its conversation, oldest first."""
    near = _neighbours(connection, memory.id, [seq for seq in read if read[seq].role == "user"], later=False)
    known = read | by_seq(connection, memory, list({seq for seqs in near.values() for seq in seqs} - read.keys()))
    return {seq: _leading_to(read[seq], [known[each] for each in near.get(seq, [])]) for seq in read}


def _leading_to(message: Message, nearest_first: Sequence[Message]) -> list[Message]:
    """Stop at a long pause, and at a fork: a "yes" must not be read as the answer to another branch's question."""
    turns: list[Message] = []
    for later, turn in pairwise([message, *nearest_first]):
        if FORKS_FROM in later.metadata or message.at - turn.at > _LONGEST_PAUSE:
            break
        turns.insert(0, turn)
    return turns


def reread_after(
    journal: Journal, connection: Connection, memory_id: int, seqs: Sequence[int], *, read_through: int
) -> None:
    """These messages have come or are going, so the turns after them have another context."""
    after = {each for near in _neighbours(connection, memory_id, seqs, later=True).values() for each in near}
    if stale := sorted(seq for seq in after.difference(seqs) if seq <= read_through):
        insert = journal.database.upsert(rereads).on_conflict_do_nothing()
        connection.execute(insert, [{"memory_id": memory_id, "seq": seq} for seq in stale])
        journal.jobs.request(connection, memory_id, LEARN)


def _neighbours(connection: Connection, memory_id: int, seqs: Sequence[int], *, later: bool) -> dict[int, list[int]]:
    """Nearest first. It reads a range of each conversation: a subquery for each message is quadratic on PostgreSQL."""
    spoken = messages.c.memory_id == memory_id, messages.c.role.in_(SPOKEN)
    places: dict[str | None, list[tuple[int, int]]] = defaultdict(list)
    for chunk in in_chunks(seqs):
        given = select(messages.c.conversation, *IN_ORDER).where(*spoken, messages.c.seq.in_(chunk))
        for conversation, said_at, position in connection.execute(given):
            places[conversation].append((said_at, position))
    found: dict[int, list[int]] = {}
    place = tuple_(*IN_ORDER)
    for conversation, own in places.items():
        turns = select(messages.c.seq).where(*spoken, messages.c.conversation == conversation)
        turns = turns.order_by(*(each if later else each.desc() for each in IN_ORDER))
        first, last = min(own), max(own)
        within, beyond = (
            turns.where(place >= first, place <= last),
            turns.where(place > last if later else place < first),
        )
        line = [*connection.scalars(within), *connection.scalars(beyond.limit(TURNS))]
        found |= {seq: line[number + 1 : number + 1 + TURNS] for number, seq in enumerate(line)}
    return {seq: found[seq] for seq in seqs if seq in found}
