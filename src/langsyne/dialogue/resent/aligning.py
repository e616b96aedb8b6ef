"""Laying a resent history over a stored conversation. No I/O.

A client may have trimmed its history, edited it or gone back in it, and we may have forgotten part of it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from langsyne.dialogue.resent.fingerprints import Known

_MOST_COMPARED = 1_000  # messages after the first difference


class Sent(NamedTuple):
    role: str
    fingerprint: int
    characters: int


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


def align(stored: Sequence[Known], sent: Sequence[Sent]) -> Alignment:
    """A history that can be read as going on from the last exchange has left no branch."""
    found = _by_differences(stored, sent)
    return (found.abandoned_turns and _as_continuation(stored, sent)) or found


def _by_differences(stored: Sequence[Known], sent: Sequence[Sent]) -> Alignment:
    same = _run(stored, sent, range(len(sent)))
    revised: dict[int, Known] = {}
    # Backwards, so that a message which was said many times is taken for its latest.
    rest = stored[len(same) :][::-1][:_MOST_COMPARED]
    places = range(len(same), len(sent))[::-1][:_MOST_COMPARED]
    matcher = SequenceMatcher(None, [each.fingerprint for each in rest], [sent[n].fingerprint for n in places])
    for change, stored_from, stored_to, sent_from, sent_to in matcher.get_opcodes():
        ours, theirs = rest[stored_from:stored_to], places[sent_from:sent_to]
        # The newest message alone, far from any other match, is only said again: a second "yes".
        is_repeat = list(theirs) == [len(sent) - 1] and stored_to < len(rest)
        if change == "equal" and not is_repeat:
            same |= zip(theirs, ours, strict=True)
        elif change == "replace" and [each.role for each in ours] == [sent[n].role for n in theirs]:
            revised |= {place: known for place, known in zip(theirs, ours, strict=True) if known.role != "tool"}
    if not same:
        return Alignment()
    last = max(same)
    abandoned = [each for each in stored if each.position > same[last].position]
    return Alignment(same, {place: known for place, known in revised.items() if place < last}, abandoned)


def _as_continuation(stored: Sequence[Known], sent: Sequence[Sent]) -> Alignment | None:
    for place in reversed(range(len(sent) - 1)):
        if len(same := _run(reversed(stored), sent, range(place, -1, -1))) > 1:
            return Alignment(same)
    return None


def _run(stored: Iterable[Known], sent: Sequence[Sent], places: range) -> dict[int, Known]:
    """As far as the two agree."""
    same = {}
    for known, place in zip(stored, places, strict=False):
        if known.fingerprint != sent[place].fingerprint:
            break
        same[place] = known
    return same
