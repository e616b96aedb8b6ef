"""When it happened, when it was said, and when it was recorded."""

from datetime import date, datetime

import pytest

pytestmark = pytest.mark.served_too


def test_back_filled_history_keeps_its_own_dates(memory, clock, ranked):
    memory.add("I ran a half marathon yesterday", at="2022-09-14T10:00Z")
    memory.add("I want to run a marathon")
    message = memory.messages()[0]
    assert (message.happened_at.date(), message.at.date()) == (date(2022, 9, 13), date(2022, 9, 14))
    assert message.recorded_at == clock()
    assert ranked(memory, "marathon", since="2022-09-01", until="2022-09-30") == [message.text]


def test_tomorrow_is_the_speakers_tomorrow(memory):
    memory.configure(timezone="Pacific/Auckland")  # a given offset wins over it
    days = {
        "2026-03-03T00:30:00+09:00": "2026-03-04",
        "2026-03-03T21:30:00-08:00": "2026-03-04",
        "2026-03-07T23:30:00-08:00": "2026-03-08",  # the night that the clocks go forward
        "2026-11-01T00:30:00-07:00": "2026-11-02",  # a day of 25 hours
    }
    memory.add([{"content": "The dentist is tomorrow", "at": at} for at in days])
    assert {message.at.isoformat(): str(message.happened_at.date()) for message in memory.messages()} == days


def test_the_machines_zone_plays_no_part(python, location):
    script = """
        memory = langsyne.open(sys.argv[1], encoder=False).memory("dana")
        for at in ("2026-03-03T21:30-08:00", "2026-03-05T21:30", 1773000000):
            memory.add("The dentist is tomorrow", at=at)
        print(*(f"{message.at:%dT%H%z}>{message.happened_at:%d}" for message in memory.messages()))
    """
    assert python.run(script, location, env={"TZ": "JST-9"}) == "03T21-0800>04 05T21+0000>06 08T20+0000>09"


@pytest.mark.local_only  # ISO 8601 cannot tell the second 01:30 of a night without its offset
def test_the_persons_zone_fills_in_a_missing_offset(memory):
    memory.configure(timezone="America/Los_Angeles")
    times = {
        date(2026, 1, 1): "2026-01-01T00:00:00-08:00",
        "2026-03-07T21:30": "2026-03-07T21:30:00-08:00",
        1773000000: "2026-03-08T13:00:00-07:00",
        datetime(2026, 3, 8, 21, 30, 0, 7): "2026-03-08T21:30:00.000007-07:00",
        None: "2026-06-01T05:00:00-07:00",
        datetime(2026, 11, 1, 1, 30, fold=1): "2026-11-01T01:30:00-08:00",
    }
    memory.add([{"content": "hello", "at": at} for at in times])
    memory.configure(timezone="Asia/Tokyo")  # what was said stays as it was said
    assert [message.at.isoformat() for message in memory.messages()] == list(times.values())


@pytest.mark.parametrize("at", ["1000-01-01T00:00:00+14:00", "1969-12-31T23:59:59+05:45", "8999-12-31T23:59:59-12:00"])
def test_the_furthest_times_work(store, memory, ranked, at):
    memory.add("We moved last year and leave next year", at=at)
    assert store.settle()
    assert memory.messages()[0].at.isoformat() == at
    assert ranked(memory, "who moved last year?", now=at)
    assert list(memory.export())
