"""Importing a framework that may not be installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from langsyne.extras import install_command


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(f"this adapter needs an extra: {install_command(extra)}") from error
