"""Finding what is wrong with a store, and mending what can be derived or fetched again."""

import os
import shutil
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, select, true

from langsyne.brief.digest import Digest
from langsyne.errors import REPAIR, EncoderUnavailable, StoreError
from langsyne.facts import loading as ledgers
from langsyne.journal import census, memories, writing
from langsyne.journal.core import TABLES
from langsyne.journal.memories import MemoryRow, Scope
from langsyne.language.encoder import Encoder
from langsyne.runtime import Runtime
from langsyne.search import vectors
from langsyne.search.loading import IndexCache
from langsyne.storage import schema
from langsyne.storage.backup import salvage
from langsyne.storage.embedded import EmbeddedDatabase

_SPARE_BYTES = 16 * 2**20


@dataclass(frozen=True, slots=True)
class Check:
    part: Literal["disk", "file", "encoder", "index", "jobs"]
    problem: str | None = None
    """None if all is well."""
    remedy: str | None = None


def check(runtime: Runtime) -> list[Check]:
    database, found = runtime.database, [_encoder(runtime)]
    if isinstance(database, EmbeddedDatabase):
        if damage := database.damage():
            return [_disk(database), Check("file", f"it is damaged: {damage}", REPAIR), *found]
        found = [_disk(database), Check("file"), *found]
    damaged = len(_damaged_memories(runtime))
    problem = f"it is damaged in {damaged:,} {'memory' if damaged == 1 else 'memories'}"
    return [*found, Check("index", problem, REPAIR) if damaged else Check("index"), _jobs(runtime)]


def repair(runtime: Runtime) -> None:
    database = runtime.database
    if isinstance(database, EmbeddedDatabase) and database.damage():
        salvage(database, (schema.store_settings, schema.jobs, *TABLES))
    if runtime.encoder and _encoder(runtime).problem:
        runtime.encoder.fetch_anew()
    for scope in _damaged_memories(runtime):
        with database.write() as connection:
            writing.rebuild(runtime.journal, connection, scope)
    runtime.parts.worker.wake()


def _disk(database: EmbeddedDatabase) -> Check:
    folder = database.file.parent
    if locked := [path for path in (folder, *folder.glob("langsyne.*")) if not os.access(path, os.W_OK)]:
        return Check("disk", f"{locked[0]} is read-only", "make it writable, or copy the folder to where it can be")
    free, needed = shutil.disk_usage(folder).free, database.file.stat().st_size + _SPARE_BYTES
    if free < needed:
        problem = f"{free / 2**20:,.0f} MB are free, and clearing what was forgotten takes {needed / 2**20:,.0f} MB"
        return Check("disk", problem, "free some space")
    return Check("disk")


def _encoder(runtime: Runtime) -> Check:
    if (source := runtime.encoder) is None:
        return Check("encoder")
    try:
        source.load()
    except EncoderUnavailable as error:
        return Check("encoder", str(error).removesuffix(f"; {REPAIR}"), REPAIR if source.on_hub else "copy it again")
    return Check("encoder")


def _jobs(runtime: Runtime) -> Check:
    if failing := [job for job in runtime.jobs.due(runtime.parts.worker.can_run) if job.error]:
        problem = f"{len(failing):,} failing, such as {failing[0].kind}: {failing[0].error}"
        return Check("jobs", problem, "once the cause is gone, run `langsyne worker --once`")
    return Check("jobs")


def _damaged_memories(runtime: Runtime) -> list[Scope]:
    encoder = runtime.encoder.load() if runtime.encoder and not _encoder(runtime).problem else None

    def is_damaged(scope: Scope) -> bool:
        with runtime.database.read() as connection:
            memory = memories.find(connection, scope)
            return memory is not None and not _is_whole(connection, memory, encoder)

    with runtime.database.read() as connection:
        scopes = census.scopes(connection, true())
    return list(filter(is_damaged, scopes))


def _is_whole(connection: Connection, memory: MemoryRow, encoder: Encoder | None) -> bool:
    """Whether what was derived loads, with no cache, and leaves no message out."""
    try:
        IndexCache().current(connection, memory, encoder)
        ledgers.load(connection, memory)
        if digest := connection.scalar(select(schema.digests.c.content).filter_by(memory_id=memory.id)):
            Digest.from_json(digest)
    except (StoreError, ValueError, TypeError, KeyError):
        return False
    return not vectors.any_missing(connection, memory.id)
