"""A temporary copy of a stream. It still has its secrets, so what outgrows memory reaches the disk only encrypted."""

import io
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

import sqlcipher3

IN_MEMORY = 64 << 20
BLOCK = 1 << 16


@contextmanager
def spooled(chunks: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """Read the chunks to their end, and give them back as a seekable file."""
    rest, head = iter(chunks), io.BytesIO()
    for chunk in rest:
        head.write(chunk)
        if head.tell() > IN_MEMORY:
            break
    is_large = head.tell() > IN_MEMORY
    head.seek(0)
    if not is_large:
        yield head
        return
    with _scratch_database() as database:
        file = _Blocks(database, chain(iter(lambda: head.read(BLOCK), b""), rest))
        head.close()
        yield io.BufferedReader(file, BLOCK)


@contextmanager
def _scratch_database() -> Iterator[Any]:
    """Open a SQLCipher file whose key is written nowhere."""
    with tempfile.TemporaryDirectory(prefix="langsyne-") as folder:
        path = Path(folder, "spool")
        with closing(sqlcipher3.connect(path, check_same_thread=False)) as database:
            database.execute(f"PRAGMA key = \"x'{secrets.token_hex(32)}'\"")
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = 256")
            database.execute("CREATE TABLE blocks (start INTEGER PRIMARY KEY, data BLOB)")
            with suppress(PermissionError):  # so that a killed process leaves no file; Windows does not allow it
                path.unlink()
            yield database


class _Blocks(io.RawIOBase):
    """A read-only file, kept as rows."""

    def __init__(self, database: Any, chunks: Iterable[bytes]) -> None:
        self._database, self._size, self._position = database, 0, 0
        try:
            for chunk in filter(None, chunks):
                database.execute("INSERT INTO blocks VALUES (?, ?)", (self._size, chunk))
                self._size += len(chunk)
        except sqlcipher3.OperationalError as error:
            raise OSError(f"the temporary folder cannot hold the input: {error}") from None

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        origin = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        self._position = max(origin + offset, 0)
        return self._position

    def readinto(self, buffer: Any, /) -> int:
        holding = "SELECT start, data FROM blocks WHERE start <= ? ORDER BY start DESC LIMIT 1"
        start, block = self._database.execute(holding, (self._position,)).fetchone()
        data = block[self._position - start :][: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
