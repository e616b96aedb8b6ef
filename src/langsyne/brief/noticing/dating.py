"""Putting dates in place of "tomorrow" and "on Friday", which would mislead anyone who read them a week later."""

import re
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from langsyne.language.date_words import MONTHS, day_words, month_words, weekday_words
from langsyne.language.timephrases import TimePhrase, find_time_phrases

_ABSOLUTE = re.compile(rf"\b(?:\d{{4}}|{'|'.join(month[:3] for month in MONTHS)})", re.IGNORECASE)
_RELATIVE = re.compile(r"\b(?:next|last|this|tomorrow|today|yesterday)\b", re.IGNORECASE)
_PART = re.compile(r"morning|afternoon|evening|night|weekend|spring|summer|autumn|fall|winter", re.IGNORECASE)
_OLD_DATE = re.compile(
    r"\b(?:from|not|of|than|was|were|since|can(?:no|['’])t (?:do|make))(?: on| for| this)? $", re.IGNORECASE
)
_NAMED_DAY = re.compile(r"christmas|easter|thanksgiving|halloween|new year|valentine", re.IGNORECASE)
_DAY = timedelta(days=1)
_FAR = timedelta(days=200)


class Due(NamedTuple):
    start: datetime
    end: datetime
    words: str
    """As it stands in the remark's text, without its brackets."""

    @property
    def days(self) -> tuple[int, int]:
        """The first and the last, as ordinals. A night belongs to the day before it."""
        first = self.start.toordinal()
        return first, max(first, self.end.toordinal() - (self.end.hour < 12))

    def meets(self, other: "Due") -> bool:
        return self.days[0] <= other.days[1] and other.days[0] <= self.days[1]


def dated(text: str, said_at: datetime, lean: Literal["past", "future"] | None) -> tuple[str, Due | None]:
    """The text with its dates in brackets, and the time to come that it is about."""
    phrases = find_time_phrases(text, said_at, prefer=lean)
    if any(abs(each.period.start - said_at) > _FAR for each in phrases):  # "since 15 January" is not next year's
        phrases = find_time_phrases(text, said_at)
    coming = [each for each in phrases if each.period.end > said_at and not _OLD_DATE.search(text, 0, each.span[0])]
    due = min(coming, key=lambda each: max(each.period.end - each.period.start, _DAY), default=None)
    for phrase in reversed(phrases):
        stands = _ABSOLUTE.search(phrase.text) and not _RELATIVE.search(phrase.text)
        if phrase is due or not (stands or phrase.period.end == said_at):  # "lately" needs only the day it was said
            text = f"{text[: phrase.span[0]]}[{_words(phrase, said_at)}]{text[phrase.span[1] :]}"
    return text, Due(due.period.start, due.period.end, _words(due, said_at)) if due else None


def shifted(due: Due, by: timedelta) -> Due:
    return Due(due.start + by, due.end + by, weekday_words(due.start + by))


def retimed(due: Due, time_of_day: str) -> Due:
    """The same day, "at 5pm" or "in the afternoon"."""
    midnight = due.start.replace(hour=0, minute=0)
    _, found = dated(f"{day_words(midnight)} {time_of_day}", midnight - _DAY, "future")
    return found if found and found.meets(due) else due


def _words(phrase: TimePhrase, said_at: datetime) -> str:
    start, length = phrase.period.start, phrase.period.end - phrase.period.start
    year = start.year != said_at.year
    part = found[0].lower() if (found := _PART.search(phrase.text)) else ""
    if _NAMED_DAY.search(phrase.text):
        return f"{phrase.text}, {day_words(start)}"
    if length <= _DAY * 1.1:
        if phrase.slack >= _DAY:
            return f"around {day_words(start, year=year)}"
        clock = f", {start:%H:%M}" if phrase.grain == "minute" or (phrase.grain == "hour" and not part) else ""
        return weekday_words(start, year=year) + (clock or (part and f", {part}"))
    if part == "weekend" or (phrase.grain == "week" and length < 8 * _DAY):
        return f"the {part or 'week'} of {day_words(start, year=year)}"
    if phrase.grain == "season" and part:
        return f"{part} {start.year}"
    if start.day == 1 and (phrase.grain, round(length / _DAY / 30)) in (("month", 1), ("year", 12)):
        return month_words(start) if phrase.grain == "month" else str(start.year)
    return f"{day_words(start, year=False)} to {day_words(phrase.period.end - _DAY / 2, year=year)}"
