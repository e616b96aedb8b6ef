"""What one message asserts, and the interface of whatever reads it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from langsyne.journal.following import Encode
from langsyne.journal.messages import Message
from langsyne.language.sentences import Span

MENTION = "mention"  # the attribute of a claim that only names someone
ANSWER = "answer"  # of a bare value, whose attribute an earlier message must supply
GAME = "game"  # of a claim that only begins or ends a role-play


@dataclass(frozen=True, slots=True)
class Claim:
    """Read from one message alone, so "she" and "I meant Cedar" are still unresolved."""

    attribute: str
    value: str
    span: Span
    """Where the value stands in the message."""
    quote: str
    quote_start: int
    mode: str = "holds"
    """One of `reading.labels.MODES`: whether it holds, is new, has ended, corrects, and so on."""
    subject: str | None = None
    """As it was said ("my sister", "she"). None for the speaker."""
    key: str | None = None
    """What an open attribute is about: "locker number"."""
    period: tuple[datetime, datetime] | None = None
    """The time that it names."""
    by_llm: bool = False


class Reader(Protocol):
    def version(self) -> str:
        """Changes whenever the same message could yield other claims."""

    def read(self, message: Message, encode: Encode) -> list[Claim]: ...
