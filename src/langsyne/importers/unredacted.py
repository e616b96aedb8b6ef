"""Knowing the messages that were imported before contacts were redacted, whose ids were made from other words."""

from collections.abc import Iterable, Iterator

from langsyne.importers.identities import digest
from langsyne.importers.reader import Record
from langsyne.journal.messages import Message
from langsyne.language.scrubbing import scrub


class EarlierImport:
    """What a memory holds of one file, under the ids and conversations that it has without redaction."""

    def __init__(self, stored: Iterable[Message], unredacted: Iterable[Record]) -> None:
        held = {each.id: each for each in stored}
        conversations = {each.conversation for each in held.values()}
        self._changes: dict[str, Record] = {}
        for place, record in enumerate(unredacted if held else ()):
            if record["type"] != "message":
                continue
            changes = {"conversation": record["conversation"]} if record["conversation"] in conversations else {}
            id_, spare = record["id"], record.get("spare_id")
            if spare in held:
                changes |= {"id": spare, "spare_id": None}
            elif id_ in held and (not spare or _is_stored_as(record, held[id_])):
                changes |= {"id": id_, "spare_id": None}
            self._changes[_key(place, record)] = changes

    def applied_to(self, redacted: Iterable[Record]) -> Iterator[Record]:
        for place, record in enumerate(redacted):
            yield {**record, **self._changes.get(_key(place, record), {})} if self._changes else record


def _is_stored_as(record: Record, holder: Message) -> bool:
    """An id that only counts may name another file's message."""
    return holder.conversation == record["conversation"] and holder.text == scrub(record["text"], contacts=False)


def _key(place: int, record: Record) -> str:
    return digest(place, record.get("text"))
