"""Deciding which stored conversation a history is. No I/O.

Two chats may begin alike. Where a fork cannot be told from another chat, it is another chat.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise

from langsyne.dialogue.resent.aligning import Alignment, Sent

_RECENT_MICROS = 3_600 * 1_000_000
_UNIQUE_REPLY = 200  # characters; a shorter one, such as a greeting, may well be given twice
_FOR_NO_FORK = 1.5  # more than one shared message, and less than an exchange


@dataclass(frozen=True)
class Candidate:
    conversation: str
    found: Alignment
    sent: Sequence[Sent]
    forgotten: Collection[int]
    """Places in the history, of those up to the first new one."""
    now: int
    is_named: bool

    @property
    def fit(self) -> float:
        found = self.found
        return len(found.same) + _FOR_NO_FORK * ((not found.abandoned_turns) + (not found.abandoned))

    @property
    def is_credible(self) -> bool:
        if not self.found.same:
            return False
        if self.found.abandoned_turns:
            return self._mostly_agrees and self._is_surely_an_edit
        if self._our_replies or self._exchanges:
            return self._mostly_agrees or bool(self._our_replies and self._exchanges)
        # Only an opening is shared: a retry or a regeneration if it is soon, and otherwise the same words again.
        return self._mostly_agrees and self._is_recent and any(each.role == "user" for each in self.found.same.values())

    @property
    def _is_surely_an_edit(self) -> bool:
        if self.found.first_new in self.forgotten and not self.is_named:
            return False  # it goes on as a forgotten chat did
        if not self._our_replies:  # what is shared may be a client's canned examples
            return bool(self._exchanges) and self.found.abandoned_turns == 1 and self._is_recent
        is_unique = self._exchanges > 1 or any(reply.characters >= _UNIQUE_REPLY for reply in self._our_replies)
        return self.is_named or is_unique or self._is_recent

    @property
    def _mostly_agrees(self) -> bool:
        same = self.found.same
        strangers = sum(place not in same and place not in self.forgotten for place in range(self.found.first_new))
        return self.is_named or strangers < len(same)

    @property
    def _our_replies(self) -> list[Sent]:
        """Those that were relayed in that conversation, as a canned greeting was not."""
        return [
            self.sent[place] for place, each in self.found.same.items() if each.role == "assistant" and each.is_live
        ]

    @property
    def _exchanges(self) -> int:
        roles = [self.sent[place].role for place in sorted(self.found.same)]
        return sum(pair == ("user", "assistant") for pair in pairwise(roles))

    @property
    def _is_recent(self) -> bool:
        latest = max(each.said_at for each in (*self.found.same.values(), *self.found.abandoned))
        return self.now - latest <= _RECENT_MICROS


def recognised(candidates: Sequence[Candidate]) -> Candidate | None:
    """They are given latest first. Of two that fit alike, neither is forked."""
    best = max((each for each in candidates if each.is_credible), key=lambda each: each.fit, default=None)
    if best is None or not best.found.abandoned_turns:
        return best
    twins = (each for each in candidates if each is not best and each.found.same.keys() >= best.found.same.keys())
    return None if any(twins) else best
