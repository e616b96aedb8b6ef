"""Bringing the journal into step with a resent history: each turn once, and no branch that was left."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from langsyne import limits
from langsyne.dialogue.resent import fingerprints
from langsyne.dialogue.resent.aligning import Alignment, align
from langsyne.dialogue.resent.fingerprints import LIVE, RELAYED, RESENT, Known
from langsyne.dialogue.resent.history import Said
from langsyne.dialogue.resent.recognising import Candidate, recognised
from langsyne.journal import directives, forgetting, memories, tombstones, writing
from langsyne.journal.core import Journal
from langsyne.journal.memories import MemoryRow, Scope
from langsyne.journal.messages import content_of
from langsyne.journal.shapes import Draft
from langsyne.storage import schema

_SOUGHT = 40  # of the history's latest messages, to find its conversation by
_TRIVIAL = re.compile(r"(?i)(?:y(?:es|eah|ep)?|no|ok(?:ay)?|sure|thanks|thank you|hi|hello|hey|go on|continue)\W{0,3}")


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
    draft = replace(writing.scrubbed(reply, contacts=False), conversation=synced.conversation, is_said_now=True)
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
    known = _recognised(connection, memory, said, named, schema.to_micros(journal.clock())) if memory else None
    found = known.found if known else Alignment()
    places = [*sorted(found.revised), *range(found.first_new, len(said))[-limits.BATCH_MESSAGES :]]
    live = max((place for place, each in enumerate(said) if each.draft.role == "assistant"), default=-1) + 1
    # Said anew cannot be told from sent again, so forgotten words stay out, unless they name nothing, as "yes" does.
    trivial = {place for place in range(live, len(said)) if _is_trivial(said[place].draft)}
    forgotten = _forgotten(connection, memory, said, [place for place in places if place not in trivial])

    def draft(place: int) -> Draft:
        if place in found.revised:
            return replace(said[place].scrubbed, id=found.revised[place].id)
        heard = {RELAYED: LIVE if place >= live else RESENT}
        return replace(said[place].scrubbed, id=secrets.token_hex(10), metadata=heard, is_said_now=place in trivial)

    conversation = known.conversation if known else named or f"chat-{secrets.token_hex(8)}"
    return _Plan(conversation, found, {place: draft(place) for place in places if place not in forgotten})


def _recognised(
    connection: Connection, memory: MemoryRow, said: Sequence[Said], named: str | None, now: int
) -> Candidate | None:
    sent, candidates = [each.sent for each in said], []
    sought = [each.fingerprint for each in (*sent[:2], *sent[-_SOUGHT:])]
    for name in [named] if named else fingerprints.conversations_with(connection, memory, sought):
        found = align(fingerprints.known(connection, memory, name), sent)
        unmatched = [place for place in range(len(said))[: found.first_new + 1] if place not in found.same]
        forgotten = _forgotten(connection, memory, said, unmatched)
        candidates.append(Candidate(name, found, sent, forgotten, now, is_named=bool(named)))
    return recognised(candidates)


def _is_trivial(draft: Draft) -> bool:
    return draft.role == "user" and bool(_TRIVIAL.fullmatch(draft.text))


def _forgotten(connection: Connection, memory: MemoryRow | None, said: Sequence[Said], places: list[int]) -> set[int]:
    if memory is None or not memory.tombstone_keys:
        return set()
    drafts = {place: said[place].scrubbed for place in places}
    contents = {place: content_of(draft.role, draft.text, draft.tools) for place, draft in drafts.items()}
    buried = tombstones.buried_contents(connection, memory, contents.values())
    return {place for place in places if contents[place] in buried}


def _drop(journal: Journal, connection: Connection, memory: MemoryRow, branch: Sequence[Known]) -> None:
    """With no tombstone, since the client may return to the branch."""
    if branch:
        forgetting.remove(journal, connection, memory, [each.seq for each in branch])
        directives.drop_orphans(connection, memory)
