"""What every format provides."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Protocol

from langsyne.errors import InvalidInput
from langsyne.importers.sources import Source

Record = dict[str, Any]


class Reader(Protocol):
    name: ClassVar[str]
    description: ClassVar[str]

    def __init__(self, source: Source) -> None: ...

    @classmethod
    def recognises(cls, source: Source) -> bool:
        """Judged from the opening of the file."""

    def check(self) -> int:
        """Read the whole file, raise on anything that could not be stored, and count the messages."""

    def records(self, *, redact_contacts: bool) -> Iterator[Record]:
        """What `check` saw, in the form of an export. A file that has grown since is cut short."""


@contextmanager
def on_line(number: int) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise type(error)(f"line {number}: {error}") from None
