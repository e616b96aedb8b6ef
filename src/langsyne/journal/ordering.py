"""Keeping live messages in the order in which they came, when the clock steps back."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, select

from langsyne.journal.memories import MemoryRow
from langsyne.storage.schema import from_micros, messages, to_micros

_LONGEST_STEP = timedelta(hours=26)  # the span of time zones; beyond it, one wrong clock would misdate all that follows

_LATEST_LIVE = (
    select(messages.c.said_at)
    .where(messages.c.memory_id == bindparam("memory_id"), messages.c.said_at <= messages.c.recorded_at)
    .where(messages.c.said_at > bindparam("now"), messages.c.said_at <= bindparam("until"))
    .order_by(messages.c.said_at.desc())
    .limit(1)
)


def after_the_latest(connection: Connection, memory: MemoryRow, now: datetime) -> datetime:
    """`now`, or just after the latest message if that seems yet to come. One that its sender dated ahead is ignored."""
    span = {"now": to_micros(now), "until": to_micros(now + _LONGEST_STEP)}
    latest = connection.scalar(_LATEST_LIVE, {"memory_id": memory.id, **span})
    return now if latest is None else from_micros(latest + 1).astimezone(now.tzinfo)
