"""Bringing the journal into step with a resent history: each turn once, and no branch that was left."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from langsyne import limits
from langsyne.dialogue.resent import fingerprints
from langsyne.dialogue.resent.aligning import Alignment, align, is_credible
from langsyne.dialogue.resent.fingerprints import LIVE, RELAYED, RESENT, Known
from langsyne.dialogue.resent.history import Said
from langsyne.journal import directives, forgetting, memories, tombstones, writing
from langsyne.journal.core import Journal
from langsyne.journal.memories import MemoryRow, Scope
from langsyne.journal.shapes import Draft
from langsyne.storage import schema

_SOUGHT = 40  # of the history's latest messages, to find its conversation by


@dataclass(frozen=True, slots=True)
class Synced:
    conversation: str
    stored: dict[int, Known]
    """By place in the history."""
    leaving: Sequence[Known]
    """What a regenerated reply will replace. It stays until there is one."""


@dataclass(frozen=True, slots=True)
class _Plan:
    conversation: str
    alignment: Alignment
    writes: dict[int, Draft]


def sync(journal: Journal, scope: Scope, said: Sequence[Said], named: str | None, app: str | None) -> Synced:
    with journal.database.read() as connection:
        read = memories.find(connection, scope)
        plan = _plan(journal, connection, read, said, named)
    if not plan.writes:
        return Synced(plan.conversation, plan.alignment.same, plan.alignment.abandoned)
    with journal.database.write() as connection:
        memory = memories.reserve(journal.database, connection, scope)
        if memory != read:  # another request got here first, perhaps with the same history
            plan = _plan(journal, connection, memory, said, named)
        found = plan.alignment
        has_branched = max(plan.writes, default=-1) >= found.first_new
        _drop(journal, connection, memory, found.abandoned if has_branched else ())
        drafts = [replace(each, conversation=plan.conversation, app=app) for each in plan.writes.values()]
        if drafts:
            writing.add_scrubbed(journal, connection, scope, drafts, replace=True)
        fresh = fingerprints.known(connection, memory, plan.conversation, schema.fingerprints.c.seq > memory.head)
    by_id = {each.id: each for each in fresh}
    added = {place: by_id[draft.id] for place, draft in plan.writes.items() if draft.id in by_id}
    return Synced(plan.conversation, found.same | added, () if has_branched else found.abandoned)


def add_reply(journal: Journal, scope: Scope, synced: Synced, to: Known, reply: Draft) -> str | None:
    """A reply that comes after its conversation has moved on, or was forgotten, is not stored."""
    draft = replace(writing.scrubbed(reply, contacts=False), id=None, conversation=synced.conversation)
    with journal.database.write() as connection:
        if (memory := memories.find(connection, scope, lock=True)) is None:
            return None
        tail = fingerprints.known(
            connection, memory, synced.conversation, schema.fingerprints.c.position >= to.position
        )
        if tail[:1] != [to] or any(each.role == "user" and each not in synced.leaving for each in tail[1:]):
            return None
        _drop(journal, connection, memory, tail[1:])
        added = writing.add_scrubbed(journal, connection, scope, [replace(draft, metadata={RELAYED: LIVE})])
    return added.ids[0] if added.stored else None


def _plan(
    journal: Journal, connection: Connection, memory: MemoryRow | None, said: Sequence[Said], named: str | None
) -> _Plan:
    conversation, found = named or f"chat-{secrets.token_hex(8)}", Alignment()
    sent, now = [each.sent for each in said], schema.to_micros(journal.clock())
    if memory:
        sought = [each.fingerprint for each in (*sent[:2], *sent[-_SOUGHT:])]
        names = [named] if named else fingerprints.conversations_with(connection, memory, sought)
        aligned = {name: align(fingerprints.known(connection, memory, name), sent) for name in names}
        for name, each in sorted(aligned.items(), key=lambda item: -item[1].fit):
            unmatched = [place for place in range(each.first_new) if place not in each.same]
            if is_credible(each, _forgotten(connection, memory, said, unmatched), now, is_named=bool(named)):
                conversation, found = name, each
                break
    last = len(said) - 1
    places = [*sorted(found.revised), *range(found.first_new, len(said))[-limits.BATCH_MESSAGES :]]
    # Words that were forgotten once may be said anew, but only as the next turn of a known conversation.
    is_said_anew = last - 1 in found.same and said[last].draft.role == "user"
    forgotten = _forgotten(connection, memory, said, [n for n in places if not (n == last and is_said_anew)])
    live = max((place for place, each in enumerate(said) if each.draft.role == "assistant"), default=-1) + 1
    writes = {
        place: replace(
            said[place].scrubbed,
            id=found.revised[place].id if place in found.revised else secrets.token_hex(10),
            metadata={} if place in found.revised else {RELAYED: LIVE if place >= live else RESENT},
        )
        for place in places
        if place not in forgotten
    }
    return _Plan(conversation, found, writes)


def _forgotten(connection: Connection, memory: MemoryRow | None, said: Sequence[Said], places: list[int]) -> set[int]:
    if memory is None or not memory.tombstone_keys:
        return set()
    words = {place: (said[place].draft.role, said[place].scrubbed.text) for place in places}
    buried = tombstones.buried_words(connection, memory, words.values())
    return {place for place in places if words[place] in buried}


def _drop(journal: Journal, connection: Connection, memory: MemoryRow, branch: Sequence[Known]) -> None:
    """With no tombstone, since the client may return to the branch."""
    if branch:
        forgetting.remove(journal, connection, memory, [each.seq for each in branch])
        directives.drop_orphans(connection, memory)
