"""Turning a caller's values into storable ones, or saying why they are not."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any

from langsyne import limits
from langsyne.errors import InvalidInput, LimitExceeded

When = datetime | date | str | int | float
"""A moment: a datetime, a date, ISO 8601 text, or seconds since 1970."""

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL refuses the first, UTF-8 the rest
_LONGEST_NUMBER_BITS = 14_000  # Python neither writes nor reads more than 4,300 digits
_YEARS = range(1000, 9000)
_EPOCH_ZONE = timezone(timedelta(0), "epoch")  # marks an instant that came with no local time


def storable(text: str) -> str:
    if not _UNSTORABLE.search(text):
        return text
    rejoined = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return rejoined.replace("\0", "\N{REPLACEMENT CHARACTER}")


def name(what: str, value: object, limit: int = limits.NAME_CHARACTERS) -> str:
    """An id, or other short text that comes back unchanged, and so is refused rather than repaired."""
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be text, not {type(value).__name__}")
    limits.enforce(what, len(value), limit)
    if not value.strip():
        raise InvalidInput(f"{what} is empty")
    if _UNSTORABLE.search(value):
        raise InvalidInput(f"{what} holds a NUL or a lone surrogate")
    return value


def optional_name(what: str, value: object) -> str | None:
    return None if value is None else name(what, value)


def composed(text: str) -> str:
    """In NFC, so that "é" is the same whether it came as one character or as a letter and an accent."""
    return unicodedata.normalize("NFC", text)


def label(what: str, value: object, limit: int = limits.NAME_CHARACTERS) -> str:
    """The name of a person, an assistant, a speaker, a conversation or an app, in its one stored spelling."""
    return composed(name(what, value, limit))


def optional_label(what: str, value: object) -> str | None:
    return None if value is None else label(what, value)


def names(what: str, each: str, value: object, limit: int) -> list[str]:
    """One name, or several, without repeats."""
    given = [value] if isinstance(value, str) else value or ()
    if not isinstance(given, Iterable):
        raise InvalidInput(f"{what} must be a list of names")
    found = [label(each, item) for item in given]
    limits.enforce(f"the list of {what}", len(found), limit, "names")
    return list(dict.fromkeys(found))


def flag(what: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InvalidInput(f"{what} must be True or False")
    return value


def count(what: str, value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < 1:
        raise InvalidInput(f"{what} must be a whole number of at least 1")
    return value


def optional_count(what: str, value: object) -> int | None:
    return None if value is None else count(what, value)


def seconds(timeout: object) -> float | None:
    if timeout is None or (isinstance(timeout, int | float) and timeout >= 0):
        return timeout
    raise InvalidInput("timeout must be a number of seconds, or None")


def text(what: str, value: object, limit: int) -> str:
    if not isinstance(value, str):
        raise InvalidInput(f"{what} must be text, not {type(value).__name__}")
    limits.enforce(what, len(value), limit)
    return storable(value)


def json_data(what: str, value: object, limit: int = limits.MESSAGE_CHARACTERS, *, depth: int = 0) -> Any:
    """A storable copy of JSON-like data, of at most `limit` characters as JSON."""
    size = 0

    def copy(value: object, depth: int) -> Any:
        nonlocal size
        # Counted on the way, as a list that holds another twice can unfold into billions of items.
        if (size := size + 1 + (len(value) if isinstance(value, str) else 0)) > limit:
            raise LimitExceeded(f"{what} has more characters than the limit of {limit:,}")
        if depth > limits.NESTING:
            raise LimitExceeded(f"{what} is nested too deeply; the limit is {limits.NESTING} levels")
        match value:
            case str():
                return storable(value)
            case float() if value - value != 0:
                raise InvalidInput(f"{what} holds {value}, which JSON cannot")
            case int() if value.bit_length() > _LONGEST_NUMBER_BITS:
                raise InvalidInput(f"{what} holds a number that is too long for JSON")
            case None | bool() | int() | float():
                return value
            case date():
                return value.isoformat()
            case list() | tuple():
                return [copy(item, depth + 1) for item in value]
            case Mapping() if all(isinstance(key, str) for key in value):
                return {copy(key, depth): copy(item, depth + 1) for key, item in value.items()}
            case Mapping():
                raise InvalidInput(f"{what} has a key that is not text")
        raise InvalidInput(f"{what} holds a {type(value).__name__}, which is not JSON data")

    data = copy(value, depth)
    limits.enforce(what, json_size(data), limit)
    return data


def json_size(data: object) -> int:
    return len(json.dumps(data, ensure_ascii=False)) if data else 0


def metadata(what: str, value: object) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InvalidInput(f"{what} must be a dict, not {type(value).__name__}")
    data: dict[str, Any] = json_data(what, value, limits.METADATA_CHARACTERS)
    return data


def moment(what: str, value: object, *, end_of_day: bool = False) -> datetime:
    """A datetime, naive if the caller gave no offset. A bare date is its first instant, or the next day's."""
    try:
        if isinstance(value, str):
            value = _from_iso(value.strip())
        elif isinstance(value, int | float) and not isinstance(value, bool):
            value = datetime.fromtimestamp(value, _EPOCH_ZONE)
    except (ValueError, OverflowError, OSError):
        raise InvalidInput(f"{what} is not a time like 2026-03-14T09:30+01:00: {value!r:.40}") from None
    if not isinstance(value, date):
        raise InvalidInput(f"{what} must be a datetime or ISO 8601 text, not {type(value).__name__}")
    if value.year not in _YEARS:
        raise InvalidInput(f"{what} is in the year {value.year}, outside {_YEARS[0]} to {_YEARS[-1]}")
    return value if isinstance(value, datetime) else datetime.combine(value + timedelta(end_of_day), time())


def optional_moment(what: str, value: object, *, end_of_day: bool = False) -> datetime | None:
    return None if value is None else moment(what, value, end_of_day=end_of_day)


def in_zone(value: datetime, zone: tzinfo | None) -> datetime:
    """The person's zone fills in a missing offset, and never overrides a given one."""
    if value.tzinfo is _EPOCH_ZONE:
        return value.astimezone(zone or UTC)
    return value if value.utcoffset() is not None else value.replace(tzinfo=zone or UTC)


def _from_iso(text: str) -> date:
    if text.isdecimal() and len(text) != len("20260314"):
        raise ValueError  # Python would read the timestamp 1712031200 as 12 March 1712
    try:
        return date.fromisoformat(text)
    except ValueError:
        return datetime.fromisoformat(text)
