"""The thoughts that are alive at a moment, those that fit a turn, and noticing that one was voiced."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import MAXYEAR, datetime, timedelta, timezone
from functools import cached_property

from sqlalchemy import Connection, func, select

from langsyne.brief.subjects import subject_of
from langsyne.brief.views import View, Views
from langsyne.companion import sparks
from langsyne.companion.motivation import FADED, WORTH_SAYING, Spark
from langsyne.companion.results import Thought
from langsyne.journal import jottings, memories
from langsyne.journal.core import Journal
from langsyne.journal.jottings import Jotting, Voicing
from langsyne.journal.memories import MemoryRow, Scope
from langsyne.journal.messages import IN_ORDER
from langsyne.language.sentences import sentences
from langsyne.language.tone import is_crisis, is_painful
from langsyne.storage.schema import from_micros, messages

_IN_A_PROMPT = 2
_RELATED = 0.8  # what a thought gains by bearing on the message
_RAISES = re.compile(r"\b(?:how|luck|hope|happy|ready|news|fingers crossed)\b|\?", re.IGNORECASE)
_A_LULL = 1  # terms in the message
_REPLIES, _READ = 40, 4_000  # of the assistant's, and characters of each


@dataclass
class Moment:
    view: View
    now: datetime
    """In the person's zone."""

    @cached_property
    def sparks(self) -> list[Spark]:
        return sparks.of(self.view, self.now)

    @cached_property
    def unvoiced(self) -> list[Spark]:
        voiced = {each.id for each in self.view.jotted}
        return [spark for spark in self.sparks if voicing_id(spark.id) not in voiced]

    @property
    def alive(self) -> list[Spark]:
        """The strongest first."""
        found = (spark for spark in self.unvoiced if spark.motivation(self.now) >= FADED)
        return sorted(found, key=lambda spark: (-spark.motivation(self.now), spark.id))


class Mind:
    def __init__(self, journal: Journal, views: Views) -> None:
        self._journal = journal
        self._views = views

    def at(self, scope: Scope, now: datetime | None) -> Moment:
        """Until the person's zone is set, the offset that they last spoke in stands for it."""
        view = self._views.current(scope, now)
        zone = view.settings.zone or timezone(timedelta(seconds=view.digest.utc_offset))
        return Moment(view, view.settings.localise(now or self._journal.clock()).astimezone(zone))

    def thoughts(self, scope: Scope, now: datetime | None) -> list[Thought]:
        moment = self.at(scope, now)
        return [spark.thought(moment.now) for spark in moment.alive]

    def fitting(
        self, scope: Scope, now: datetime, message: str, replies: Iterable[str], hidden: Collection[str], *, opens: bool
    ) -> list[Thought]:
        """Those that bear on the message, and one more if it `opens` a talk or is small talk. Pain gets no whimsy.

        `replies` are the assistant's latest, which the background work may not have read yet.
        """
        moment = self.at(scope, now)
        if is_crisis(message[:_READ]) or not (
            alive := [each for each in moment.alive if each.said_on < moment.now.toordinal()]
        ):
            return []
        about, said = subject_of(message[:_READ]).terms, [each[:_READ] for each in replies]
        is_grave = is_painful(message[:_READ])
        has_room = not is_grave and (len(about) <= _A_LULL or (opens and "?" not in message))
        related, others = [], []
        for spark in alive:
            is_related, strength = not about.isdisjoint(spark.terms), spark.motivation(moment.now)
            if any(_voices(each, spark) for each in said) or not set(spark.sources).isdisjoint(hidden):
                continue
            if is_related and strength + _RELATED >= WORTH_SAYING and (spark.kind == "follow-up" or not is_grave):
                related.append(spark)
            elif has_room and strength >= WORTH_SAYING:
                others.append(spark)
        return [spark.thought(moment.now) for spark in [*related, *others[:1]][:_IN_A_PROMPT]]

    def named(self, scope: Scope, id_: str) -> Spark | None:
        """Whether or not it is alive now."""
        moment, year = self.at(scope, None), id_.rpartition("_")[2]
        if len(year) == 4 and year.isascii() and year.isdecimal() and 1 < int(year) < MAXYEAR - 2:
            moment.now = datetime(int(year), 1, 1, tzinfo=moment.now.tzinfo)
        return next((spark for spark in moment.sparks if spark.id == id_), None)

    def mark_voiced(self, scope: Scope, ids: Sequence[str]) -> None:
        database = self._journal.database
        with database.write() as connection:
            if memory := memories.find(connection, scope, lock=True):
                jottings.store(database, connection, memory, [voicing(id_, self._journal.clock()) for id_ in ids])

    def notice_voiced(self, memory: MemoryRow) -> None:
        """A thought counts as voiced once a reply, made while it was alive, speaks of its subject."""
        with self._journal.database.read() as connection:
            replies = _replies(connection, memory)
        if not replies:
            return
        moment = self.at(memory.scope, None)
        if abs(moment.now.year - replies[0][0].year) > 1:
            moment.now = replies[0][0].astimezone(moment.now.tzinfo)
        voiced = [
            spark.id
            for spark in moment.unvoiced
            if any(
                spark.motivation(at) >= FADED
                and spark.said_on < at.astimezone(moment.now.tzinfo).toordinal()
                and _voices(text, spark)
                for at, text in replies
            )
        ]
        if voiced:
            self.mark_voiced(memory.scope, voiced)


def voicing_id(thought_id: str) -> str:
    return f"voiced {thought_id}"


def voicing(thought_id: str, at: datetime) -> Jotting:
    return Voicing(id=voicing_id(thought_id), at=at)


def _voices(reply: str, spark: Spark) -> bool:
    """ "How was the interview?" is enough for a job interview, and "Great job!" is not."""
    shared = len(subject_of(reply).terms & spark.terms)
    if spark.kind not in ("follow-up", "anniversary"):
        return shared > 0 and shared >= len(spark.terms) / 2
    if shared == 1:
        raising = (each for span in sentences(reply) if _RAISES.search(each := reply[slice(*span)]))
        return len(spark.terms) <= 3 and any(subject_of(each).terms & spark.terms for each in raising)
    return shared > 0 and shared >= len(spark.terms) / 3


def _replies(connection: Connection, memory: MemoryRow) -> list[tuple[datetime, str]]:
    """The latest first."""
    own = select(messages.c.said_at, messages.c.role, func.substr(messages.c.text, 1, _READ)).filter_by(
        memory_id=memory.id
    )
    rows = connection.execute(own.order_by(*(column.desc() for column in IN_ORDER)).limit(2 * _REPLIES))
    return [(from_micros(at), text) for at, role, text in rows if role == "assistant"]
