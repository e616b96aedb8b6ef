"""The default database: one SQLCipher file in a folder, shared by any number of processes.

Writers queue on a file lock, since SQLite's own busy handler starves some of them.
"""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection, QueuePool, Table, create_engine
from sqlalchemy.dialects import sqlite
from sqlcipher3 import dbapi2 as sqlcipher

from langsyne.errors import StoreError, StoreKeyError
from langsyne.storage import keys
from langsyne.storage.database import Database, with_way_back

FILE_NAME = "langsyne.db"
_DRAFT = "langsyne.draft"
_PRAGMAS = (
    *("cipher_log_level = NONE", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON"),
    "cache_size = -16000",  # kB; a page that has left the cache must be decrypted again
)
_BUSY_SECONDS = 10
_CHECKPOINT_SECONDS = 5
_CHECKPOINT_TRY_SECONDS = 0.1


class EmbeddedDatabase(Database):
    needs_purging = True

    def __init__(self, folder: Path, key: keys.Key | None = None) -> None:
        self.file = folder / FILE_NAME
        self._threads = threading.Lock()
        self._processes = FileLock(folder / "langsyne.lock", thread_local=False)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._only_writer():
                shutil.rmtree(folder / _DRAFT, ignore_errors=True)  # forgetting would not reach a copy left by a crash
                self.key = key or self._find_key()
                self._set_up()
        except OSError as error:
            cause = "it is a file" if folder.is_file() else with_way_back(error.strerror or str(error))
            raise StoreError(f"cannot use {folder} as a store's folder: {cause}") from error
        engine = create_engine(
            "sqlite://",
            module=sqlcipher,
            creator=self._open_file,
            poolclass=QueuePool,
            pool_use_lifo=True,  # the connection used last has the warmest page cache
            max_overflow=-1,
            hide_parameters=True,
        )
        super().__init__(engine, str(folder))
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._only_writer(), self._connect() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()

    def upsert(self, table: Table) -> sqlite.Insert:
        return sqlite.insert(table)

    def purge(self) -> None:
        """`secure_delete` misses some keys in index pages, and the log holds whole old pages."""
        with self._only_writer(), self._connect() as connection:
            connection.exec_driver_sql("VACUUM")
        deadline = time.monotonic() + _CHECKPOINT_SECONDS
        while not self._clear_log():
            if time.monotonic() > deadline:
                raise StoreError("a long read, such as a backup, is keeping the write-ahead log from being cleared")
            time.sleep(_CHECKPOINT_TRY_SECONDS)

    def damage(self) -> str | None:
        """On a connection of its own, since SQLCipher refuses all else on one that has met a bad page."""
        try:
            with closing(self._open_file()) as connection:
                verdict = str(connection.execute("PRAGMA integrity_check(1)").fetchone()[0])
        except sqlcipher.Error as error:
            return str(error)
        return None if verdict == "ok" else verdict.splitlines()[-1]

    @contextmanager
    def replacement(self) -> Iterator["EmbeddedDatabase"]:
        """An empty database, which takes this one's place if the block ends well. Writers wait meanwhile."""
        folder = self.file.with_name(_DRAFT)
        with self._only_writer():
            self._engine.pool.dispose()
            try:
                with closing(EmbeddedDatabase(folder, self.key)) as draft:
                    yield draft
                self._engine.pool.dispose()
                self._leave_the_log()
                draft.file.replace(self.file)
            finally:
                shutil.rmtree(folder, ignore_errors=True)

    def _leave_the_log(self) -> None:
        """This empties the log, and works only if nobody else has the file open."""
        try:
            with closing(self._open_file()) as connection:
                connection.execute("PRAGMA journal_mode = DELETE")
        except sqlcipher.Error as error:
            raise StoreError(f"close the other programs that use {self.location}, and try again ({error})") from error

    def _clear_log(self) -> bool:
        """One short try, since every writer waits while a checkpoint waits for readers."""
        with self._only_writer(), self._connect() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {_CHECKPOINT_TRY_SECONDS * 1_000:.0f}")
            try:
                return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1_000}")

    @contextmanager
    def _only_writer(self) -> Iterator[None]:
        with self._threads:
            try:
                lock = self._processes.acquire(poll_interval=0.002)
            except OSError as error:
                cause = with_way_back(error.strerror or str(error))
                raise StoreError(f"cannot lock the store at {self.file.parent}: {cause}") from error
            with lock:
                yield

    def _find_key(self) -> keys.Key:
        if not self.file.exists() or self.file.stat().st_size == 0:
            return keys.create(self.file.parent)
        try:
            salt = _read_salt(self.file)
        except sqlcipher.Error as error:
            raise StoreError(f"cannot open {self.file}: {error}") from error
        if bytes.fromhex(salt).startswith(b"SQLite format"):
            raise StoreError(f"{self.file} is an unencrypted SQLite file, not a Langsyne store")
        return keys.find(salt, self.file.parent)

    def _set_up(self) -> None:
        if not self.file.exists():
            self.file.touch(mode=0o600)
        try:
            with closing(self._open_file()) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
        except sqlcipher.Error as error:
            if "not a database" not in str(error):
                raise StoreError(f"cannot open {self.file}: {with_way_back(str(error))}") from error
            raise StoreKeyError(
                f"the key in {self.key.source} does not open the store at {self.file.parent}: "
                "it is the wrong key, or the file is damaged. Nothing was changed."
            ) from None

    def _open_file(self) -> Any:
        connection = sqlcipher.connect(self.file, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            connection.execute(f"PRAGMA key = \"x'{self.key.secret}{self.key.store_id}'\"")
            for pragma in _PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
        except sqlcipher.Error:
            connection.close()
            raise
        return connection


def _read_salt(file: Path) -> str:
    """Ask SQLCipher: closing a descriptor of our own would drop this process's locks on the file."""
    with closing(sqlcipher.connect(file)) as connection:
        connection.execute(f"PRAGMA key = \"x'{'0' * 64}'\"")
        return str(connection.execute("PRAGMA cipher_salt").fetchone()[0])
