"""Every thought that a memory gives rise to, past and to come. They are worked out on each read. No I/O, no clock."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo

from langsyne.brief import follow_ups
from langsyne.brief.digest import Anniversary, Digest, Matter, Stirring, message_ids
from langsyne.brief.moments import SILENCE_DAYS
from langsyne.brief.noticing.dating import day_words, month_words
from langsyne.brief.subjects import subject_of
from langsyne.brief.views import View
from langsyne.companion import openers
from langsyne.companion.motivation import DAY, Opener, Spark, Window
from langsyne.facts.topics import topics
from langsyne.journal.jottings import Musing, Wording, of_kind
from langsyne.language.tone import is_crisis, is_hopeful, is_painful

PREFIX = "th_"
RATINGS = {"relevance": "it bears on their life now", "warmth": "they would enjoy it", "novelty": "it is new"}

_NOON, _AFTER_IT_BEGAN = timedelta(hours=13), timedelta(hours=5)
_ASKS_WITHIN, _LINGERS = 3 * DAY, 3 * DAY
_MOURNS = 14 * DAY
_MAJOR = 0.2
_LONGEST_OCCASION = 7  # days
_WEIGHS = {"worry": "it worries them", "blocker": "they are stuck on it", "commitment": "they meant to do it"}
_BY_DAY = re.compile(r"(?:morning|afternoon)\]")
_DATE = re.compile(r"\[[^][]*\]")


def of(view: View, now: datetime) -> list[Spark]:
    """`now` is in the person's zone. It chooses only the anniversaries' years, and words such as "Tomorrow"."""
    zone, digest = now.tzinfo, view.kept
    yearly = [spark for each in digest.anniversaries for spark in _anniversaries(each, now)]
    celebrated = {(source, spark.peak.start.date()) for spark in yearly for source in spark.sources}
    matters = (each for each in digest.matters if celebrated.isdisjoint(_occasions(each)))
    found = [
        *(spark for matter in matters for spark in _follow_ups(matter, now)),
        *yearly,
        *(_memory(each, zone) for each in digest.stirrings),
        *_musings(view, zone),
    ]
    withheld = topics(view.assistant.never_learn)
    allowed = (each for each in found if not withheld.touch(each.text))
    return list(_tactful(digest, now, _reworded(view, allowed)))


def thought_id(*parts: object) -> str:
    return PREFIX + hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def _follow_ups(matter: Matter, now: datetime) -> Iterator[Spark]:
    zone, occasion = now.tzinfo, thought_id(matter.id, matter.due_days and list(matter.due_days))
    said, weight = _midnight(matter.last_said, zone), min(matter.weight + matter.major / 2, 1.5)
    reasons = [_WEIGHS.get(matter.kind, "they have it planned"), *["it matters to them"] * (matter.major >= _MAJOR)]
    spark = Spark(
        id=occasion,
        kind="follow-up",
        text=follow_ups.worded(matter, now.toordinal()),
        trigger="date",
        at=said,
        sources=message_ids(matter.anchors),
        strength=3.1 + 0.8 * weight,
        reasons=tuple(reasons),
        peak=Window(said, said),
        terms=subject_of(_DATE.sub(",", matter.words or matter.text)).terms,
        said_on=matter.last_said,
        closes=matter.id,
    )

    def opener(text: str, start: datetime, end: datetime, *, is_dated: bool = True) -> Opener | None:
        is_minor = not is_dated or (
            matter.kind == "commitment" and matter.major < _MAJOR and not is_hopeful(matter.text)
        )
        may_quote = matter.words and not is_crisis(matter.text)
        return Opener(text, Window(start, end), occasion, is_dated, is_minor) if may_quote else None

    if not (matter.due and matter.due_days) or matter.kind == "blocker" or matter.last_said > matter.due_days[1]:
        peak, weighs = Window(said + 2 * DAY, said + 5 * DAY), matter.kind in ("worry", "blocker")
        asking = opener(openers.still_open(matter), peak.start, peak.end + DAY, is_dated=False) if weighs else None
        yield replace(
            spark, trigger="pause", strength=spark.strength - (0.2 if weighs else 0.7), peak=peak, opener=asking
        )
        return
    (first, last), due = matter.due_days, datetime.fromisoformat(matter.due)
    day, is_one_day = _midnight(first, zone), first == last
    begins = due.replace(tzinfo=zone) if is_one_day and due.time() != time() else None
    in_time = day + _NOON if begins is None or _BY_DAY.search(matter.text) else begins
    over = min(in_time + _AFTER_IT_BEGAN, day + DAY) if begins else _midnight(last + 1, zone)
    wishing = opener(openers.before(matter), day, in_time) if is_one_day and matter.last_said < first else None
    yield replace(
        spark,
        id=f"{occasion}_before",
        at=max(said, day - follow_ups.LEAD_DAYS * DAY),
        reasons=(*reasons, "its day is near"),
        peak=Window(day, over if last - first < _LONGEST_OCCASION else day + _LINGERS),
        until=over,
        opener=wishing,
        closes=None,
    )
    if last - first < _LONGEST_OCCASION:
        asking = opener(openers.after(matter), over, over + _ASKS_WITHIN)
        unheard = (*reasons, "it is past, and they have not said how it went")
        peak, text = Window(over, over + _ASKS_WITHIN), follow_ups.worded(matter, max(now.toordinal(), last + 1))
        text = f"Earlier today, so ask how it went: {matter.text}" if now.toordinal() == last else text
        yield replace(spark, id=f"{occasion}_after", text=text, at=over, reasons=unheard, peak=peak, opener=asking)


def _occasions(matter: Matter) -> Iterator[tuple[str, date]]:
    """A birthday is read both as an event and as a day that comes round, and gets one thought."""
    if matter.due_days:
        yield from ((source, date.fromordinal(matter.due_days[0])) for source in message_ids(matter.anchors))


def _anniversaries(each: Anniversary, now: datetime) -> Iterator[Spark]:
    was, counts_years = date.fromordinal(each.day), each.kind in ("news", "first talk")
    for year in range(max(now.year - 1, was.year + 1), now.year + 2):
        day = _midnight((date(year, was.month, 1) + (was.day - 1) * DAY).toordinal(), now.tzinfo)
        id_, years = f"{thought_id(each.id)}_{year}", year - was.year
        sendable = Window(day, day + DAY)
        yield Spark(
            id=id_,
            kind="anniversary",
            text=openers.anniversary_thought(each, years),
            trigger="date",
            at=day,
            sources=message_ids(each.anchors),
            strength=3.2 + 1.3 * min(each.weight, 1),
            reasons=(f"it happened on {day_words(was)}" if counts_years else "it comes round each year",),
            peak=sendable,
            terms=subject_of(_DATE.sub(",", each.text) or "year anniversary").terms,
            until=sendable.end,
            opener=Opener(openers.anniversary(each, years), sendable, id_, is_dated=True, is_minor=False),
        )


def _memory(each: Stirring, zone: tzinfo | None) -> Spark:
    after = datetime.fromisoformat(each.after).astimezone(zone)
    at = after + {"message": timedelta(), "pause": timedelta(minutes=30), "silence": SILENCE_DAYS * DAY}[each.trigger]
    id_, when = thought_id(each.id), month_words(date.fromordinal(each.said_on))
    why = {"message": "something they just said is like it", "pause": "it drifted up in a pause"}
    lift = {"message": 0.5 + 0.2 * min(each.closeness, 1.5), "pause": 0.35, "silence": 0.7}[each.trigger]
    return Spark(
        id=id_,
        kind="memory",
        text=f'In {when} they said: "{each.text}"',
        trigger=each.trigger,
        at=at,
        sources=message_ids(each.anchors),
        strength=2.5 + each.weight + lift,
        reasons=(why.get(each.trigger, "it came back in a long silence"), "it is dear to them, and long unspoken"),
        peak=Window(at, at + _LINGERS),
        terms=subject_of(_DATE.sub(",", each.text)).terms,
        opener=Opener(openers.memory(each), Window(at, at + 2 * _LINGERS), id_),
    )


def _musings(view: View, zone: tzinfo | None) -> Iterator[Spark]:
    for each in of_kind(Musing, view.jotted):
        if view.notebook.may_rest_on(each.cites):
            at = each.at.astimezone(zone)
            rated = [each.ratings.get(name, 3) for name in RATINGS]
            lingers = _LINGERS * (2 if each.kind == "next-time" else 1)
            about = subject_of(f"{each.text}. {each.opener}").terms
            # A dated matter has its own message, at its own time.
            is_taken = any(m.due and about & subject_of(_DATE.sub(",", m.words)).terms for m in view.digest.matters)
            may_send = each.opener and not (is_taken or is_painful(each.text))
            yield Spark(
                id=each.id,
                kind=each.kind,
                text=each.text,
                trigger=each.trigger,
                at=at,
                sources=each.cites,
                strength=1.5
                + 0.55 * sum(rated) / len(rated),  # a model that gives itself all fives cannot outbid a date
                reasons=tuple(f"{why}: {score} of 5" for why, score in zip(RATINGS.values(), rated, strict=True)),
                peak=Window(at, at + lingers),
                terms=subject_of(each.text).terms,
                opener=Opener(str(each.opener), Window(at, at + lingers + DAY), each.id) if may_send else None,
            )


def _reworded(view: View, found: Iterable[Spark]) -> Iterator[Spark]:
    wordings = {each.id: each.text for each in of_kind(Wording, view.jotted)}
    for spark in found:
        text = wordings.get(spark.wording_id) if wordings else None
        yield replace(spark, opener=spark.opener._replace(text=text)) if text and spark.opener else spark


def _tactful(digest: Digest, now: datetime, found: Iterable[Spark]) -> Iterator[Spark]:
    """After a loss nothing light comes to mind, and earlier plans start no message. After a crisis nothing does."""
    blow, crisis = (each and datetime.fromisoformat(each) for each in (digest.last_blow, digest.last_crisis))
    is_silent = isinstance(crisis, datetime) and crisis <= now < crisis + _MOURNS
    if not (isinstance(blow, datetime) and blow <= now < blow + _MOURNS) and not is_silent:
        yield from found
        return
    for spark in found:
        if spark.kind in ("follow-up", "next-time"):
            is_overtaken = isinstance(blow, datetime) and spark.said_on < blow.toordinal() and now < blow + _MOURNS / 2
            yield replace(spark, opener=None) if is_silent or is_overtaken or spark.kind == "next-time" else spark


def _midnight(day: int, zone: tzinfo | None) -> datetime:
    return datetime.combine(date.fromordinal(day), time(), zone)
