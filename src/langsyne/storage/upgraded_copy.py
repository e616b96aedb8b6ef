"""Reading a store of an earlier format that cannot be upgraded where it is."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from sqlalchemy import Connection, MetaData

from langsyne.errors import StoreError
from langsyne.storage import connections, migrations
from langsyne.storage.database import StoreDamaged
from langsyne.storage.embedded import EmbeddedDatabase
from langsyne.storage.salvage import copy_readable

_SALVAGE = "`langsyne backup --salvage FOLDER` makes a new store of all that can be read"


class _AsItIs(EmbeddedDatabase):
    def _migrate(self) -> None:
        """It keeps its format."""


class UpgradedCopy(EmbeddedDatabase):
    """A read-only stand-in for that store. It lies in a temporary folder, under a key that is written nowhere."""

    def __init__(self, folder: Path, revision: str) -> None:
        self._maker, self._scratch = os.getpid(), Path(tempfile.mkdtemp(prefix="langsyne-"))
        try:
            with closing(_AsItIs(folder)) as source:
                self._own_key = replace(source.key, secret=secrets.token_hex(32))
                self._is_damaged = bool(source.damage())
                with closing(_AsItIs(self._scratch, self._own_key)) as copy:
                    self.lost = _fill(copy, source, revision)
            super().__init__(self._scratch, self._own_key)
        except BaseException:
            shutil.rmtree(self._scratch, ignore_errors=True)
            raise
        self.key, self.location = source.key, source.location  # a backup takes the store's own key

    @contextmanager
    def read(self) -> Iterator[Connection]:
        if self.lost:
            raise StoreDamaged(f"the store at {self.location} is damaged; {_SALVAGE}")
        with super().read() as connection:
            yield connection

    def write(self) -> NoReturn:
        way = _SALVAGE if self._is_damaged else "make its folder and files writable, free some space, and open it again"
        raise StoreError(f"the store at {self.location} could not be upgraded, so it is open only for reading; {way}")

    def damage(self) -> str | None:
        return "it cannot be read whole" if self._is_damaged else None

    def replacement(self) -> NoReturn:
        raise StoreError(f"the store at {self.location} has an earlier format, and cannot be repaired; {_SALVAGE}")

    def close(self) -> None:
        super().close()
        if os.getpid() == self._maker:  # a forked child shares the copy
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _migrate(self) -> None:
        """`_fill` has done it."""

    def _open_file(self) -> Any:
        return connections.connect(self.file, self._own_key)


def _fill(copy: EmbeddedDatabase, source: EmbeddedDatabase, revision: str) -> list[str]:
    """Copy the rows in their old format, and upgrade them. Returns the tables that lost some."""
    old = MetaData()
    with copy.write() as connection:
        migrations.upgrade(connection, revision)
        old.reflect(connection)
    lost = copy_readable(source, copy, [table for name, table in old.tables.items() if name != "alembic_version"])
    with copy.write() as connection:
        migrations.upgrade(connection)
    return [table.name for table in lost]
