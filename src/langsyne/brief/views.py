"""Reading what a day's brief is made from, and keeping it in process until something changes."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, and_, bindparam, or_, select

from langsyne.brief import timeline
from langsyne.brief.consolidating import Consolidator, basis_of
from langsyne.brief.digest import Digest, Stretch
from langsyne.brief.noticing.writer import FOLLOWER
from langsyne.brief.results import Brief
from langsyne.journal import assistants, memories, pins
from langsyne.journal.assistants import Assistant
from langsyne.journal.core import Journal
from langsyne.journal.following import mark_of
from langsyne.journal.memories import Scope
from langsyne.journal.pins import Pin
from langsyne.journal.settings import Settings
from langsyne.storage.cache import Cache
from langsyne.storage.schema import digests, periods

_CACHE_MEMORIES = 4_096
_CACHE_CHARACTERS = 16_000_000
_PER_LINE = 200  # characters, for what is kept beside its words
_STAMP = select(digests.c.basis, digests.c.stamp).where(digests.c.memory_id == bindparam("memory_id"))


@dataclass(eq=False)
class View:
    today: int
    assistant: Assistant
    pins: list[Pin] = field(default_factory=list)
    digest: Digest = field(default_factory=Digest)
    stretches: list[Stretch] = field(default_factory=list)
    """Oldest first."""
    basis: object = None
    """All that it depends on, besides what has been learned."""
    key: object = None
    latest: tuple[object, Brief] | None = None
    """The last brief made from it, and with what."""

    @property
    def size(self) -> int:
        texts = [each.text for each in self.pins] + [each.text for each in self.digest.items]
        texts += [each.text for each in self.digest.matters]
        texts += [each.text for stretch in self.stretches for each in stretch.highlights]
        return sum(map(len, texts)) + _PER_LINE * len(texts)


class Views:
    def __init__(self, journal: Journal, consolidator: Consolidator) -> None:
        self._journal = journal
        self._consolidator = consolidator
        self._cache: Cache[int, View] = Cache(_CACHE_MEMORIES, _CACHE_CHARACTERS)

    def current(self, scope: Scope, now: datetime | None) -> View:
        """After an edit or a deletion, and until the job has run, the digest is worked out here instead."""
        with self._journal.database.read() as connection:
            memory, assistant = memories.find(connection, scope), assistants.of(connection, scope)
            settings = memory.settings if memory else Settings()
            view = View(settings.local_now(settings.localise(now or self._journal.clock())).toordinal(), assistant)
            if memory is None:
                return view
            basis, stored = basis_of(memory, assistant), connection.execute(_STAMP, {"memory_id": memory.id}).first()
            stamp = stored.stamp if stored and stored.basis == basis else None
            view.pins = pins.of_memory(connection, memory.id)
            view.basis = memory.id, basis, view.today, assistant, view.pins
            view.key = view.basis, stamp or mark_of(connection, memory.id, FOLLOWER)
            if (cached := self._cache.get(memory.id)) and cached.key == view.key:
                return cached
            if stamp:
                _read(connection, memory.id, view)
        if not stamp and (made := self._consolidator.consolidate(memory.id)):
            ranges = timeline.ranges(max(view.today, made.digest.last_day))
            keys = sorted((day, grain) for grain, day in made.periods if day in ranges[grain])
            view.digest, view.stretches = made.digest, [each for day, g in keys for each in made.periods[g, day].make()]
        self._cache.keep(memory.id, view, view.size)
        return view

    def drop(self, memory_id: int) -> None:
        self._cache.drop(memory_id)


def _read(connection: Connection, memory_id: int, view: View) -> None:
    view.digest = Digest.from_json(connection.scalar(select(digests.c.content).filter_by(memory_id=memory_id)))
    within = (
        and_(periods.c.memory_id == memory_id, periods.c.grain == grain, periods.c.first_day.between(days[0], days[-1]))
        for grain, days in timeline.ranges(max(view.today, view.digest.last_day)).items()
    )
    stored = connection.scalars(select(periods.c.content).where(or_(*within)).order_by(periods.c.first_day))
    view.stretches = [Stretch.from_json(each) for content in stored for each in content]
