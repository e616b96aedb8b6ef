"""Copying one snapshot of a database into a new embedded one: a backup, or the salvage of a damaged file."""

import tempfile
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from sqlalchemy import Table

from langsyne.errors import REPAIR, InvalidInput, StoreError
from langsyne.storage import schema
from langsyne.storage.database import Database
from langsyne.storage.embedded import EmbeddedDatabase


def back_up(source: Database, folder: Path) -> None:
    """The folder appears whole or not at all. An embedded store's backup has the store's key."""
    key = source.key if isinstance(source, EmbeddedDatabase) else None
    try:
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InvalidInput(f"{folder} already exists; a backup needs a new or empty folder")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
            draft = Path(scratch) / "store"
            with closing(EmbeddedDatabase(draft, key)) as target:
                _copy(source, target)
            if folder.exists():
                folder.rmdir()
            draft.rename(folder)
    except OSError as error:
        raise StoreError(f"cannot write a backup to {folder}: {error.strerror}") from error


def salvage(database: EmbeddedDatabase, kept: Collection[Table]) -> None:
    """Move these tables to a new file, and leave the damage behind with all the others."""
    with database.replacement() as draft:
        try:
            _copy(database, draft, kept)
        except StoreError as error:
            if REPAIR not in str(error):
                raise
            raise StoreError(
                f"the journal itself is damaged in {database.file}, and nothing was changed; go back to a backup"
            ) from error


def _copy(source: Database, target: Database, tables: Collection[Table] = schema.metadata.sorted_tables) -> None:
    with source.read() as reading, target.write() as writing:
        for table in (each for each in schema.metadata.sorted_tables if each in tables):
            rows = reading.execute(table.select().execution_options(yield_per=500)).mappings()
            for batch in rows.partitions():
                writing.execute(table.insert(), [dict(row) for row in batch])
        writing.execute(schema.jobs.update().values(lease=None, held_until=0))
