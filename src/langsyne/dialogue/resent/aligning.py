"""Laying a resent history over a stored conversation. No I/O.

A client may have trimmed its history, edited it or gone back in it, and we may have forgotten part of it. Two chats
may also begin alike. Where an edit cannot be told from a new chat, it is a new chat, since that deletes nothing.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from langsyne.dialogue.resent.fingerprints import Known

_RECENT_MICROS = 3_600 * 1_000_000
_MOST_COMPARED = 1_000  # messages after the first difference


class Sent(NamedTuple):
    role: str
    fingerprint: int


@dataclass(frozen=True, slots=True)
class Alignment:
    same: dict[int, Known] = field(default_factory=dict)
    """By place in the history."""
    revised: dict[int, Known] = field(default_factory=dict)
    """Edited where they stood, with the rest kept."""
    abandoned: Sequence[Known] = ()
    """The stored branch that the history has left."""

    @property
    def first_new(self) -> int:
        return max(self.same, default=-1) + 1

    @property
    def abandoned_turns(self) -> int:
        """How many of them are the person's."""
        return sum(each.role == "user" for each in self.abandoned)

    @property
    def fit(self) -> float:
        """Of two conversations that begin alike, the one that simply goes on fits better."""
        return len(self.same) + 1.5 * (not self.abandoned_turns) + 1.5 * (not self.abandoned)


def align(stored: Sequence[Known], sent: Sequence[Sent]) -> Alignment:
    same = dict(enumerate(known for known, _ in takewhile(_are_same, zip(stored, sent, strict=False))))
    revised: dict[int, Known] = {}
    # Backwards, so that a message which was said many times is taken for its latest.
    rest = stored[len(same) :][::-1][:_MOST_COMPARED]
    places = range(len(same), len(sent))[::-1][:_MOST_COMPARED]
    matcher = SequenceMatcher(None, [each.fingerprint for each in rest], [sent[n].fingerprint for n in places])
    for change, first, last, start, end in matcher.get_opcodes():
        pairs = dict(zip(places[start:end], rest[first:last], strict=False))
        is_chance = (start, end) == (0, 1) and last < len(rest)  # the new message alone, as a second "yes" would be
        if change == "equal" and not is_chance:
            same |= pairs
        elif change == "replace" and last - first == end - start and all(sent[n].role == pairs[n].role for n in pairs):
            revised |= {place: known for place, known in pairs.items() if known.role != "tool"}
    if not same:
        return Alignment()
    end = max(same)
    abandoned = [each for each in stored if each.position > same[end].position]
    return Alignment(same, {place: known for place, known in revised.items() if place < end}, abandoned)


def is_credible(found: Alignment, forgotten: Collection[int], now: int, *, is_named: bool) -> bool:
    """Whether the history is that conversation. `forgotten` are places in the history."""
    if not found.same:
        return False
    shared = [found.same[place] for place in sorted(found.same)]
    roles = [each.role for each in shared]
    has_dialogue = "user" in roles and "assistant" in roles[roles.index("user") :]
    has_our_reply = any(each.role == "assistant" and each.is_live for each in shared)  # no canned greeting is that
    is_recent = now - max(each.said_at for each in (*shared, *found.abandoned)) <= _RECENT_MICROS
    strangers = sum(place not in found.same and place not in forgotten for place in range(found.first_new))
    mostly_agrees = is_named or strangers < len(shared)
    if found.abandoned_turns:
        return mostly_agrees and (has_our_reply or (has_dialogue and found.abandoned_turns == 1 and is_recent))
    if has_our_reply or has_dialogue:
        return mostly_agrees or (has_our_reply and has_dialogue)
    return is_named or (mostly_agrees and "user" in roles and is_recent)


def _are_same(pair: tuple[Known, Sent]) -> bool:
    return pair[0].fingerprint == pair[1].fingerprint
