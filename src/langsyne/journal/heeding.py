"""What a person says about being messaged first, as it is added."""

import re
from collections.abc import Sequence
from operator import itemgetter

from sqlalchemy import Connection, func, select

from langsyne.journal import audit, memories
from langsyne.journal.audit import Event
from langsyne.journal.core import Entry
from langsyne.journal.jottings import OFFER_PREFIX
from langsyne.journal.memories import MemoryRow
from langsyne.language import consent
from langsyne.storage.schema import messages, to_micros

_SENT_FIRST = re.compile(OFFER_PREFIX + "[0-9a-f]{20}")  # whole, since a caller's id may begin alike


def heed(connection: Connection, memory: MemoryRow, added: Sequence[Entry]) -> None:
    """ "Stop messaging me" becomes a setting at once, so it waits for no job and outlives its message."""
    own = (
        each for each in added if each.message.role == "user" and each.message.speaker in ("user", memory.scope.person)
    )
    wishes = [(each.message.at, wish, each) for each in own if (wish := _wish(connection, memory, each)) is not None]
    if not wishes:
        return
    at, is_welcome, entry = max(reversed(wishes), key=itemgetter(0))
    latest = select(func.max(messages.c.said_at)).filter_by(memory_id=memory.id, role="user")
    if not is_welcome or to_micros(at) == connection.scalar(latest):  # an old yes never undoes a no
        memories.update(connection, memory, settings={**memory.stored_settings, "outreach": is_welcome})
        reason = f"the person asked {'to be' if is_welcome else 'not to be'} messaged first"
        audit.record(connection, memory, entry.message.recorded_at, [Event("changed", "outreach", entry.seq, reason)])


def _wish(connection: Connection, memory: MemoryRow, entry: Entry) -> bool | None:
    if consent.objects(entry.message.text):
        earlier = select(messages.c.id).where(messages.c.memory_id == memory.id, messages.c.seq < entry.seq)
        if _SENT_FIRST.fullmatch(str(connection.scalar(earlier.order_by(messages.c.seq.desc()).limit(1)))):
            return False
    return consent.wish(entry.message.text)
