"""Finding what an id names, so that a command can say what it changed."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from langsyne import FollowUp, Memory
    from langsyne.brief.results import LeftOut, ProfileItem, TimelineEntry
    from langsyne.journal.pins import Pin

    Learned = ProfileItem | TimelineEntry | FollowUp | LeftOut

_NOUNS = {"f_": "fact", "c_": "conflict", "e_": "entity", "p_": "pin", "r_": "remark", "t_": "timeline entry"}
_NOUNS |= {"n_": "line", "th_": "thought", "i_": "insight", "d_": "leaning", "o_": "unsent message"}
_ROOM_FOR_ALL = 1_000_000  # tokens


def noun(id_: str) -> str | None:
    return _NOUNS.get(id_[: id_.find("_") + 1])


def named(memory: "Memory", id_: str) -> "list[Pin] | list[Learned]":
    """The pin with this id, or the item, if today's brief knows of it."""
    if noun(id_) == "pin":
        return [pin for pin in memory.pins() if pin.id == id_]
    return [item for item in _learned(memory) if item.id == id_][:1]


def _learned(memory: "Memory") -> "list[Learned]":
    brief = memory.brief(budget=_ROOM_FOR_ALL)
    return [*brief.profile, *brief.own, *brief.timeline, *brief.follow_ups, *brief.left_out]
