import pytest

from langsyne import InvalidInput


def calendar(*events, edited="20260520T080000Z"):
    """Each event is its lines, with " | " between them."""
    parts = (f"BEGIN:VEVENT | UID:{n} | LAST-MODIFIED:{edited} | {each} | END:VEVENT" for n, each in enumerate(events))
    return f"BEGIN:VCALENDAR | VERSION:2.0 | {' | '.join(parts)} | END:VCALENDAR | ".replace(" | ", "\r\n")


DENTIST = "SUMMARY:Dentist | DTSTART:20260612T140000 | DTEND:20260612T143000"


@pytest.mark.parametrize(
    ("event", "text"),
    [
        (DENTIST, "Dentist is on Friday 12 June 2026 at 14:00, until 14:30."),
        (
            f"{DENTIST} | STATUS:CANCELLED",
            "Dentist is cancelled. It was to be on Friday 12 June 2026 at 14:00, until 14:30.",
        ),
        (
            "SUMMARY:Fair | DTSTART;VALUE=DATE:20260612 | DTEND;VALUE=DATE:20260614 | LOCATION:Ghent\\, Bel |  gium",
            "Fair is from Friday 12 June 2026 to Saturday 13 June 2026.\nWhere: Ghent, Belgium",
        ),
        (
            "SUMMARY:Choir | DTSTART;TZID=Europe/Oslo:20260601T190000 | RRULE:FREQ=WEEKLY;BYDAY=MO,TH",
            "Choir is every week on Mondays and Thursdays at 19:00 (Europe/Oslo), starting on Monday 1 June 2026.",
        ),
    ],
)
def test_an_event_is_a_sentence(read, event, text):
    assert read(calendar(event), "text", "app") == [(text, "Calendar")]


def test_ways_of_saving(read):
    clean = calendar(DENTIST.replace("Dentist", "Café"))
    saved = clean.replace("\r\n", " \n\n"), clean.encode("utf-16"), clean.encode("cp1252"), f"\ufeff{clean}\x1a"
    assert [read(each, "text", "at") for each in saved] == [read(clean, "text", "at")] * len(saved)


def test_times_are_on_the_persons_clock_and_a_broken_event_is_reported(imported, memory):
    memory.configure(timezone="America/New_York")
    report = imported(calendar("SUMMARY:Call | DTSTART:20260612T020000Z", "SUMMARY:Odd | DTSTART:someday"))
    assert [message.text for message in memory.messages()] == ["Call is on Thursday 11 June 2026 at 22:00."]
    assert [(each.broken, each.reason[:8]) for each in report.skipped] == [(True, "line 9: ")]
    with pytest.raises(InvalidInput, match="the file ends before END:VEVENT"):
        imported(calendar(DENTIST).partition("END:VEVENT")[0])


def test_a_moved_event_replaces_its_earlier_self(load, memory):
    old, moved = calendar(DENTIST), calendar(DENTIST.replace("0612", "0615"), edited="20260525T080000Z")
    assert [load(old), load(moved), load(moved), load(old)] == [1, 1, 0, 0]
    memory.settle()
    assert [item.text[:31] for item in memory.recall("When is the dentist?").evidence] == [
        "Dentist is on Monday 15 June 20"
    ]
    assert memory.facts() == []


@pytest.mark.parametrize("location", ["sqlcipher"], indirect=True)
@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("My dentist appointment is on 11 June.", "Conflicted"),
        ("I have a dentist appointment on June 12 at 9am.", "Conflicted"),
        ("I'm seeing the dentist on June 10th.", "Conflicted"),
        ("My dentist appointment is on 12 June.", "Supported"),
        ("My dentist appointment is on 12 June at 2pm.", "Supported"),
        ("I need to call the dentist on 3 June.", "Supported"),
        ("My sister's dentist appointment is on 11 June.", "Supported"),
        ("My dentist appointment is on 4 November.", "Supported"),
    ],
)
def test_a_calendar_that_disagrees_with_a_message(load, memory, said, status):
    load(calendar(DENTIST, "SUMMARY:Haircut | DTSTART:20260611T100000"))
    memory.add(said, at="2026-05-28")
    memory.settle()
    found = memory.recall("When is my dentist appointment?")
    assert found.status == status
    if status == "Conflicted":
        assert [item.text[:12] for item in found.evidence[:2]] == [said[:12], "Dentist is o"]
    assert memory.recall("When is my haircut?").status == "Supported"


def test_a_change_told_later_outranks_the_calendar(load, memory):
    load(calendar(DENTIST))
    memory.add("My dentist appointment was moved to 16 June.", at="2026-05-28")
    memory.settle()
    found = memory.recall("When is my dentist appointment?")
    assert found.status == "Supported"
    assert [(item.app, item.superseded) for item in found.evidence] == [(None, False), ("Calendar", True)]
