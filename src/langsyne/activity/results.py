"""What the activity's calls return."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class App:
    name: str
    denied: bool


@dataclass(frozen=True, slots=True)
class Policy:
    paused: bool
    paused_until: datetime | None
    """None while recording, and while paused until resumed."""
    apps: list[App]
    """Those that have been seen."""
    denied_apps: list[str]
    """The person's own rules, as are the next two. Password managers and private windows need none."""
    denied_sites: list[str]
    denied_titles: list[str]
    exceptions: list[str]
    """What is allowed although a wider rule, or one built in, would deny it."""
    share_activity: bool
    """Whether models see activity."""


@dataclass(frozen=True, slots=True)
class Visit:
    """An unbroken stretch of time in one window."""

    app: str
    title: str
    url: str | None
    start: datetime
    end: datetime
    message_ids: list[str]
    """The pieces of text that it showed."""


@dataclass(frozen=True, slots=True)
class Quote:
    """Words from the screen or from a message, and where they were."""

    text: str
    at: datetime
    app: str | None
    title: str | None
    url: str | None
    message_id: str


@dataclass(frozen=True, slots=True)
class RollUp:
    """Ten minutes of activity."""

    start: datetime
    end: datetime
    summary: str
    tags: list[str]
    apps: list[str]
    """The longest used first."""
    links: list[str]
    todos: list[Quote]
    visits: list[Visit]


@dataclass(frozen=True, slots=True)
class Hint:
    """An error that has come back, and what followed it last time."""

    id: str
    text: str
    error: Quote
    last_seen: datetime
    followed: list[Quote]
