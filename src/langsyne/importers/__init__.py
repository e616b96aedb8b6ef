"""Reading files into the records that `Memory.restore` or `Store.restore` takes.

A file is read twice, as a stream: once to check all of it, and once to store it. So a bad line
leaves nothing half-imported. A new format is a class with the `Reader` interface, listed in `_READERS`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from langsyne.errors import InvalidInput
from langsyne.importers.exports import ExportReader, StoreExportReader
from langsyne.importers.reader import Reader, Record
from langsyne.importers.sources import Source
from langsyne.importers.transcripts import TranscriptReader

__all__ = ["CheckedFile", "Source", "check"]

_READERS: tuple[type[Reader], ...] = (StoreExportReader, ExportReader, TranscriptReader)  # the most particular first


@dataclass(frozen=True, slots=True)
class CheckedFile:
    source: Source
    reader: Reader
    messages: int

    @property
    def is_of_a_store(self) -> bool:
        return isinstance(self.reader, StoreExportReader)

    def records(self, *, redact_contacts: bool = False) -> Iterator[Record]:
        """`redact_contacts` is the memory's setting: what it will not store must not shape an id."""
        return self.reader.records(redact_contacts=redact_contacts)


def check(source: Source) -> CheckedFile:
    """Detect a file's format from its content and read it through, or raise an error that names the line."""
    try:
        kind = next((kind for kind in _READERS if kind.recognises(source)), None)
        if kind is None:
            formats = " or ".join(dict.fromkeys(kind.description for kind in _READERS))
            raise InvalidInput(f"line 1: this is not the start of {formats}")
        reader = kind(source)
        file = CheckedFile(source, reader, reader.check())
        if not (file.messages or file.is_of_a_store):
            raise InvalidInput("it holds no messages")
    except InvalidInput as error:
        raise type(error)(f"{source.name}: {error}") from None
    return file
