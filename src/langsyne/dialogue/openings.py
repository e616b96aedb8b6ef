"""How a conversation's prompts begin. It is kept from turn to turn, so that the model's prompt cache stays valid.

Learning leaves the brief in the system prompt as it is, and the note tells what changed. A deletion, an edit, a pin
or a new day replaces it. Losing an opening costs only a cache miss.
"""

from collections.abc import Collection
from typing import NamedTuple

from langsyne.brief.results import Brief, FollowUp, ProfileItem
from langsyne.journal.memories import Scope
from langsyne.language.blocks import inert
from langsyne.storage.cache import Cache

_CONVERSATIONS = 1_024
_CHARACTERS = 8_000_000


class Opening(NamedTuple):
    room: int
    brief: Brief
    brief_budget: int
    basis: object
    start: str | None
    """The id of the first turn shown, once the conversation no longer fits whole."""


class Openings:
    def __init__(self) -> None:
        self._kept: Cache[tuple[Scope, str], Opening] = Cache(_CONVERSATIONS, _CHARACTERS)

    def get(self, scope: Scope, conversation: str, room: int) -> Opening | None:
        kept = self._kept.get((scope, conversation))
        return kept if kept and kept.room == room else None

    def keep(self, scope: Scope, conversation: str, opening: Opening) -> None:
        self._kept.keep((scope, conversation), opening, len(opening.brief.text))


def may_stand(kept: Opening, current: Brief, basis: object) -> bool:
    """An empty brief holds nothing that could have been deleted."""
    return kept.basis == basis or not (kept.brief.text or current.pins)


def news(kept: Brief, current: Brief, shown: Collection[str]) -> list[str]:
    """What the latest turns say themselves is no news."""
    before, after = _lines(kept), _lines(current)
    known = {each.text for each in before}
    still = {each.id for each in after} | {each.id for each in current.left_out if each.lacks_room}
    changes = {
        "Out of date in what you remembered before": [each for each in before if each.id not in still],
        "Newly learned": [each for each in after if each.text not in known and not set(each.sources) <= set(shown)],
    }
    return [
        line
        for heading, items in changes.items()
        if items
        for line in (f"{heading}:", *(f"- {inert(item.text)}" for item in items))
    ]


def _lines(brief: Brief) -> list[ProfileItem | FollowUp]:
    return [*brief.profile, *brief.own, *brief.follow_ups]
