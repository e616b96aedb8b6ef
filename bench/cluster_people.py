"""Invented people for the cluster, what each has had acknowledged, and the checks on what comes back.

Memories share the names of their people, conversations and message ids, and say much the same. Only a mark, a word
of its own in every message, tells one from another.
"""

import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

ACCOUNTS = ("north", "south", "east", "west")
ASSISTANTS = ("default", "coach")
QUESTIONS = ("Where do I work?", "Where do I live?", "What am I allergic to?", "What did I plan for the weekend?")

_SYLLABLES = "ba de fi go ku la me ni po ru".split()
_MARK = re.compile(f"zor(?:{'|'.join(_SYLLABLES)})+x", re.IGNORECASE)
_CHOICES = {
    "city": "Ghent Leeds Porto Tartu Lyon Graz Bergen Cork".split(),
    "food": "sesame peanuts shellfish celery walnuts".split(),
    "hobby": "chess climbing pottery rowing birdwatching baking".split(),
    "day": "Monday Tuesday Thursday Friday Saturday".split(),
}
_OPENING = "I work at {mark}."
_SAID = (
    "I live in {city}, and it takes me about half an hour to get to the {mark} office by tram.",
    "I'm allergic to {food}, so I have to be careful with whatever they serve in the {mark} canteen.",
    "I love {hobby}. A few people from {mark} have asked whether they could come along some time.",
    "I have a presentation at {mark} next {day} and I'm quite nervous about the questions afterwards.",
    "Could you help me word a short reply to the {mark} newsletter? It should sound friendly but firm.",
    "We're planning a trip to {city} for the weekend, if I can get away from {mark} early enough.",
)
_REPLY = (
    "That makes sense, given how things stand at {mark}. One way to go about it is to write down the two or three "
    "points that matter most to you, decide which of them can wait until {day}, and begin with the smallest. If you "
    "tell me how it goes, we can adjust the plan together, and look at anything else that has come up by then."
)


@dataclass
class Person:
    """One client at a time speaks for each."""

    number: int
    said: dict[str, str] = field(default_factory=dict)
    """The acknowledged messages' texts, by id."""

    @property
    def account(self) -> str:
        return ACCOUNTS[self.number % len(ACCOUNTS)]

    @property
    def scope(self) -> dict[str, str]:
        person, assistant = divmod(self.number // len(ACCOUNTS), len(ASSISTANTS))
        return {"person": f"person-{person}", "assistant": ASSISTANTS[assistant]}

    @property
    def mark(self) -> str:
        return f"Zor{''.join(_SYLLABLES[int(digit)] for digit in str(self.number))}x"

    def next_messages(self, count: int) -> list[dict[str, str]]:
        """The person and the assistant take turns."""
        return [self._message(place) for place in range(len(self.said), len(self.said) + count)]

    def strangers_in(self, reply: str) -> set[str]:
        return {mark.capitalize() for mark in _MARK.findall(reply)} - {self.mark}

    def faults(self, messages: Sequence[Mapping[str, Any]], facts: Sequence[Mapping[str, Any]]) -> Iterator[str]:
        """Given all that its memory holds."""
        stored, sent = Counter((each["id"], each["text"]) for each in messages), Counter(self.said.items())
        yield from (f"lost: {self.mark}'s message {id_}" for id_, _ in sent - stored)
        yield from (f"doubled: {self.mark}'s message {id_}" for id_, _ in stored - sent)
        held = ((each["subject"], each["attribute"], each["value"]) for each in facts if each["state"] == "current")
        if _has_repeats(held) or any(_has_repeats(map(repr, each["sources"])) for each in facts):
            yield f"doubled: a fact of {self.mark}"

    def _message(self, place: int) -> dict[str, str]:
        chance = random.Random(f"{self.number} {place}")
        template = _REPLY if place % 2 else chance.choice(_SAID) if place else _OPENING
        text = template.format(mark=self.mark, **{name: chance.choice(words) for name, words in _CHOICES.items()})
        return {"id": f"m{place}", "role": "assistant" if place % 2 else "user", "content": text}


def _has_repeats(items: Iterable[object]) -> bool:
    return any(count > 1 for count in Counter(items).values())
