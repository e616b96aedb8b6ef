"""What a memory knows of its person before any message."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from enum import Enum
from typing import Any, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from langsyne import limits
from langsyne.errors import InvalidInput
from langsyne.journal import checks

VIVID = 100_000  # messages; below this, scanning every vector is too small a part of a recall to save
_LONGEST_RETENTION_DAYS = 365_000


class Unchanged(Enum):
    """The default of an argument for which None means "switch it off"."""

    UNCHANGED = "unchanged"

    def __repr__(self) -> str:
        return "UNCHANGED"


UNCHANGED = Unchanged.UNCHANGED


@dataclass(frozen=True, slots=True)
class Settings:
    timezone: str | None = None
    aliases: tuple[str, ...] = ()
    retention: timedelta | None = None
    redact_contacts: bool = False
    attributes: dict[str, str] = field(default_factory=dict)
    vivid: int | None = VIVID

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        days = stored.get("retention")
        return cls(
            timezone=stored.get("timezone"),
            aliases=tuple(stored.get("aliases", ())),
            retention=None if days is None else timedelta(days=days),
            redact_contacts=stored.get("redact_contacts", False),
            attributes=stored.get("attributes", {}),
            vivid=stored.get("vivid", VIVID),
        )

    @property
    def zone(self) -> tzinfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    def localise(self, moment: datetime) -> datetime:
        return checks.in_zone(moment, self.zone)

    def span(self, since: datetime | None, until: datetime | None) -> tuple[datetime | None, datetime | None]:
        since, until = since and self.localise(since), until and self.localise(until)
        if since and until and since > until:
            raise InvalidInput("since is later than until")
        return since, until

    def local_now(self, now: datetime) -> datetime:
        return now.astimezone(self.zone) if self.timezone else now

    def speaker(self, role: str, name: str | None) -> str:
        """Who spoke: "user" for the person, another's name, a note's source, or else the role."""
        if name is None or role not in ("user", "note"):
            return role
        is_person = role == "user" and any(name.casefold() == alias.casefold() for alias in self.aliases)
        return "user" if is_person else name


def checked(changes: Mapping[str, object]) -> dict[str, Any]:
    """The settings that change, in their stored form."""
    if unknown := changes.keys() - _CHECKS.keys():
        raise InvalidInput(f"there is no setting {min(unknown)!r}")
    return {name: _CHECKS[name](value) for name, value in changes.items() if value is not UNCHANGED}


def _timezone(value: object) -> str | None:
    if value is None:
        return None
    key = checks.name("timezone", str(value) if isinstance(value, tzinfo) else value)
    try:
        ZoneInfo(key)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInput(f"{key!r} is not a time zone name, such as 'Europe/Lisbon'") from None
    return key


def _retention(value: object) -> float | None:
    days = value / timedelta(days=1) if isinstance(value, timedelta) else value
    if days is None:
        return None
    if isinstance(days, bool) or not isinstance(days, int | float) or not 0 < days <= _LONGEST_RETENTION_DAYS:
        raise InvalidInput("retention must be a positive timedelta or number of days, or None to keep everything")
    return days


def _attributes(value: object) -> dict[str, str]:
    declared = checks.metadata("attributes", value)
    for name, holds in declared.items():
        if holds not in ("many", "one", "fixed"):
            raise InvalidInput(f'the attribute {checks.name("an attribute", name)!r} must be "many", "one" or "fixed"')
    return declared


_CHECKS: dict[str, Callable[[object], Any]] = {
    "timezone": _timezone,
    "aliases": lambda value: checks.names("aliases", "an alias", value, limits.ALIASES),
    "retention": _retention,
    "redact_contacts": lambda value: checks.flag("redact_contacts", value),
    "attributes": _attributes,
    "vivid": lambda value: None if value is None else checks.count("vivid", value),
}
