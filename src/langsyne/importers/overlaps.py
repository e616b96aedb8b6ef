"""Telling another copy of a chat from another chat, in a format that gives chats no ids.

A message's id is made from its minute, sender and words, so that a renamed or later export adds only what is new.
The same greeting sent to two people has the same id too, and must be kept twice.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from langsyne.importers.identities import digest
from langsyne.importers.reader import Record
from langsyne.journal.checks import composed
from langsyne.journal.messages import Message

UNNAMED = "WhatsApp chat "  # opens the name of a chat whose file did not give one
_NO_BROADCAST = 5  # shared messages


@dataclass(slots=True)
class _Chat:
    said_at: dict[str, datetime] = field(default_factory=dict)
    """By id."""
    speakers: set[str] = field(default_factory=set)

    def add(self, id_: str, at: datetime, speaker: str | None) -> None:
        self.said_at[id_] = at
        self.speakers.add(composed(speaker or ""))


class Chats:
    """Those of one app that a memory holds."""

    def __init__(self, stored: Iterable[Message]) -> None:
        self._chats: dict[str, _Chat] = defaultdict(_Chat)
        self._holders: dict[str, str] = {}
        for each in stored:
            self._note(each.conversation or "", each.id, each.at, each.name)

    def name_for(self, records: Iterable[Record]) -> str:
        """The stored chat that these messages are a copy of, or else their own name."""
        name, own, senders = "", _Chat(), {}
        for record in (each for each in records if each["type"] == "message"):
            name, senders[record["id"]] = composed(record["conversation"]), record["name"]
            own.add(record["id"], datetime.fromisoformat(record["at"]), record["name"])
        if name in self._chats and not name.startswith(UNNAMED):
            return name
        first, last = min(own.said_at.values()), max(own.said_at.values())
        for other, chat in self._chats.items():
            if own.speakers.isdisjoint(chat.speakers):
                continue
            shared = [id_ for id_ in own.said_at if self._id_in(other, id_) in chat.said_at]
            agrees = 2 * len(shared) > sum(first <= at <= last for at in chat.said_at.values())
            is_plain = len(shared) >= _NO_BROADCAST or len({senders[id_] for id_ in shared}) > 1
            has_one_cast = own.speakers <= chat.speakers or own.speakers >= chat.speakers
            if agrees and (is_plain or (has_one_cast and any(each.startswith(UNNAMED) for each in (name, other)))):
                return other
        return f"{name} ({digest(sorted(own.speakers))[:6]})" if name in self._chats else name

    def filed_under(self, name: str, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if record["type"] == "message":
                record = {**record, "id": self._id_in(name, record["id"]), "conversation": name}
                self._note(name, record["id"], datetime.fromisoformat(record["at"]), record["name"])
            yield record

    def _id_in(self, name: str, id_: str) -> str:
        """The first chat to hold a message keeps its plain id."""
        if self._holders.get(id_) == name:
            return id_
        own = digest(id_, name)
        return own if id_ in self._holders or own in self._holders else id_

    def _note(self, name: str, id_: str, at: datetime, speaker: str | None) -> None:
        self._chats[name].add(id_, at, speaker)
        self._holders[id_] = name
