"""Scratch folders and databases, and what they and a process weigh."""

import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy import make_url


def bytes_in(folder: Path) -> int:
    """As `du` counts them."""
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


def peak_of(process: int | str = "self") -> float:
    """The most memory that it has held, in MB. `getrusage` would count its parent's too."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1_024


@contextmanager
def new_place(server: str | None) -> Iterator[tuple[str, Callable[[], int]]]:
    """An empty folder or database, and a way to weigh it."""
    if server is None:
        with tempfile.TemporaryDirectory() as folder:
            yield folder, lambda: bytes_in(Path(folder))
        return
    name = f"bench_{secrets.token_hex(4)}"
    with psycopg.connect(server, autocommit=True) as connection:

        def size() -> int:
            return connection.execute("SELECT pg_database_size(%s)", [name]).fetchone()[0]

        connection.execute(f"CREATE DATABASE {name}")
        try:
            empty = size()
            yield make_url(server).set(database=name).render_as_string(hide_password=False), lambda: size() - empty
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
