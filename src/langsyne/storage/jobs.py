"""A durable queue in the store's own database: at most one job for each memory and kind.

A job says only "there may be work here". Its step finds the work from the data, so a step that
runs twice, after a crash or a lapsed lease, does no harm.
"""

import secrets
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, and_, case, false, or_, select, true, tuple_

from langsyne.storage.database import Database
from langsyne.storage.schema import jobs, memories, to_micros

WHOLE_STORE = 0
AT_ONCE = datetime(1970, 1, 1, tzinfo=UTC)  # due by any process's clock
LEASE_SECONDS = 20.0
_LONGEST_BACK_OFF_SECONDS = 3_600
_BLOCKED_SECONDS = 0.25

Clock = Callable[[], datetime]


@dataclass(frozen=True, slots=True)
class JobKind:
    name: str
    step: Callable[[int], datetime | None]
    """Does a short stretch of one memory's work. Returns when to go on, or None when it is done."""
    pause: float = 0.0
    """Seconds for which a worker lets requests gather. `settle` does not wait for them."""
    slow: bool = False
    """A step may wait minutes for a server, so it has a thread of its own and its lease is renewed."""
    among: ColumnElement[bool] | None = None
    """The memories for which this process may run it, if not all."""


@dataclass(frozen=True, slots=True)
class Lease:
    memory_id: int
    kind: str
    token: str
    requests: int
    failures: int


@dataclass(frozen=True, slots=True)
class Job:
    """Background work that is due. `error` is why its last try failed; it will be tried again."""

    kind: str
    person: str | None
    assistant: str | None
    running: bool
    failures: int
    error: str | None


class JobQueue:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        insert = database.upsert(jobs)
        is_asleep = and_(jobs.c.requests == 0, jobs.c.due_at > 0, jobs.c.lease.is_(None), jobs.c.failures == 0)
        held_until = case(
            (is_asleep, insert.excluded.held_until), else_=jobs.c.held_until
        )  # it pauses as a new one does
        self._request = insert.on_conflict_do_update(
            index_elements=["memory_id", "kind"], set_={"requests": jobs.c.requests + 1, "held_until": held_until}
        )

    def request(self, connection: Connection, memory_id: int, kind: str, *, pause: float = 0.0) -> None:
        """Queue work in the transaction that makes it necessary."""
        row = {"memory_id": memory_id, "kind": kind, "requests": 1, "failures": 0, "due_at": 0}
        connection.execute(self._request, row | {"held_until": time.time() + pause})

    def request_each(self, connection: Connection, which: ColumnElement[bool], kind: str) -> None:
        for memory_id in connection.scalars(select(memories.c.id).where(which).order_by(memories.c.id)).all():
            self.request(connection, memory_id, kind)

    def hasten(self, connection: Connection, memory_id: int, kind: str) -> None:
        """If there is such a job, make it due and end its pause."""
        is_paused = and_(jobs.c.lease.is_(None), jobs.c.failures == 0)
        changes = {
            "requests": jobs.c.requests + 1,
            "held_until": case((is_paused, time.time()), else_=jobs.c.held_until),
        }
        connection.execute(jobs.update().filter_by(memory_id=memory_id, kind=kind).values(changes))

    def claim(self, among: ColumnElement[bool], *, eager: bool) -> Lease | None:
        """Lease the job that has waited longest. `eager` cuts pauses and back-offs short."""
        asked = time.time()
        free = jobs.c.held_until <= asked
        ready = (
            select(jobs)
            .where(among, self._due(), or_(free, jobs.c.lease.is_(None)) if eager else free)
            .order_by(jobs.c.held_until)
            .limit(1)
        )
        with self._database.read() as connection:
            if connection.execute(ready).first() is None:
                return None  # an idle worker never takes the write lock
        with self._database.write() as connection:
            job = connection.execute(ready.with_for_update(skip_locked=True)).first()
            if job is None:
                return None
            if job.lease is not None and time.time() - asked > _BLOCKED_SECONDS:
                return None  # what kept us waiting, such as a long purge, kept the holder from reporting too
            lease = Lease(job.memory_id, job.kind, secrets.token_hex(8), job.requests, job.failures)
            connection.execute(
                jobs.update().where(_of(lease)).values(lease=lease.token, held_until=time.time() + LEASE_SECONDS)
            )
        return lease

    def finish(self, lease: Lease, again: datetime | None, *, pause: float) -> None:
        """A request that came while the step ran keeps the job due."""
        with self._database.write() as connection:
            if again is None:
                connection.execute(jobs.delete().where(_held(lease), jobs.c.requests == lease.requests))
            connection.execute(
                jobs.update()
                .where(_held(lease))
                .values(
                    requests=jobs.c.requests - lease.requests,
                    due_at=to_micros(again) if again else jobs.c.due_at,
                    lease=None,
                    held_until=time.time() + pause,
                    failures=0,
                    error=None,
                )
            )

    def fail(self, lease: Lease, error: str) -> None:
        back_off = min(2 ** (lease.failures + 1), _LONGEST_BACK_OFF_SECONDS)
        with self._database.write() as connection:
            connection.execute(
                jobs.update()
                .where(_held(lease))
                .values(lease=None, held_until=time.time() + back_off, failures=lease.failures + 1, error=error)
            )

    def renew(self, lease: Lease) -> None:
        with self._database.write() as connection:
            connection.execute(jobs.update().where(_held(lease)).values(held_until=time.time() + LEASE_SECONDS))

    def release(self, lease: Lease) -> None:
        with self._database.write() as connection:
            connection.execute(jobs.update().where(_held(lease)).values(lease=None, held_until=time.time()))

    def cancel(self, connection: Connection, memory_id: int) -> None:
        connection.execute(jobs.delete().where(jobs.c.memory_id == memory_id))

    def any_due(self, among: ColumnElement[bool]) -> bool:
        with self._database.read() as connection:
            return connection.execute(select(jobs.c.kind).where(among, self._due()).limit(1)).first() is not None

    def due(self, among: ColumnElement[bool]) -> list[Job]:
        query = (
            select(jobs, memories.c.person, memories.c.assistant)
            .outerjoin(memories, memories.c.id == jobs.c.memory_id)
            .where(among, self._due())
            .order_by(jobs.c.failures.desc(), jobs.c.held_until)
        )
        with self._database.read() as connection:
            return [
                Job(
                    kind=row.kind,
                    person=row.person,
                    assistant=row.assistant,
                    running=row.lease is not None and row.held_until > time.time(),
                    failures=row.failures,
                    error=row.error,
                )
                for row in connection.execute(query)
            ]

    def _due(self) -> ColumnElement[bool]:
        return or_(jobs.c.requests > 0, jobs.c.due_at <= to_micros(self._clock()))


def of_memories(which: ColumnElement[bool]) -> ColumnElement[bool]:
    """The jobs of some memories, with those of the whole store, on which they depend."""
    return or_(jobs.c.memory_id == WHOLE_STORE, jobs.c.memory_id.in_(select(memories.c.id).where(which)))


def of_kinds(kinds: Collection[JobKind]) -> ColumnElement[bool]:
    return or_(
        false(),
        *(and_(jobs.c.kind == kind.name, true() if kind.among is None else of_memories(kind.among)) for kind in kinds),
    )


def other_than(leases: Collection[Lease]) -> ColumnElement[bool]:
    pairs = [(lease.memory_id, lease.kind) for lease in leases]
    return tuple_(jobs.c.memory_id, jobs.c.kind).not_in(pairs) if pairs else true()


def _of(lease: Lease) -> ColumnElement[bool]:
    return and_(jobs.c.memory_id == lease.memory_id, jobs.c.kind == lease.kind)


def _held(lease: Lease) -> ColumnElement[bool]:
    return and_(_of(lease), jobs.c.lease == lease.token)
