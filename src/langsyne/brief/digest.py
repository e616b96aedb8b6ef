"""What consolidation leaves for `brief` to read. None of it depends on today's date. Days are ordinals.

These are named tuples so that they are stored, and read back, as plain JSON lists.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

from langsyne.journal.directives import Anchor

RULES = 1  # raise this when consolidation changes, and stored digests and periods are made again

Grain = Literal["conversation", "day", "week", "month", "year"]


class Item(NamedTuple):
    """A candidate for the profile."""

    id: str
    section: str
    text: str
    weight: float
    anchors: Sequence[Anchor]
    """The words that it was read from. The first gives it its id."""
    seqs: Sequence[int]
    attribute: str | None = None
    shown_from: int | None = None
    shown_until: int | None = None
    """A planned change ends one item and begins another."""
    outranked_by: str | None = None
    """The id of a pin that gives its attribute another value."""


class Matter(NamedTuple):
    """Something still open, which is a follow-up on some days."""

    id: str
    kind: str
    text: str
    weight: float
    anchors: Sequence[Anchor]
    seqs: Sequence[int]
    last_said: int
    due: str | None = None
    due_days: Sequence[int] | None = None
    """The first and the last."""


class Highlight(NamedTuple):
    text: str
    weight: float
    message_id: str
    seqs: Sequence[int]
    order: Sequence[float]
    lasts: bool
    """Whether it outlives the days in which its conversation is shown alone."""


class Stretch(NamedTuple):
    """One conversation's part of a day, or a whole period."""

    id: str
    grain: Grain
    first_day: int
    last_day: int
    conversations: int
    openings: Sequence[tuple[int, str, str | None]]
    """Where its latest conversations begin: a seq, a message id and a conversation."""
    highlights: Sequence[Highlight]
    """Best first."""

    @property
    def seqs(self) -> list[int]:
        """The messages whose words or ids it holds."""
        return [*(opening[0] for opening in self.openings), *(seq for each in self.highlights for seq in each.seqs)]

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> Self:
        stretch = cls(*stored)
        return stretch._replace(highlights=[Highlight(*each) for each in stretch.highlights])


class Dropped(NamedTuple):
    id: str
    seq: int
    reason: str


class Digest(NamedTuple):
    items: Sequence[Item] = ()
    matters: Sequence[Matter] = ()
    last_day: int = 0

    @classmethod
    def from_json(cls, stored: Sequence[Any]) -> Self:
        items, matters, last_day = stored
        return cls([Item(*each) for each in items], [Matter(*each) for each in matters], last_day)


def message_ids(anchors: Sequence[Anchor]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(anchor[0] for anchor in anchors))
