"""Conversations expire only when asked to, by the store's clock."""

import io
import json
from datetime import timedelta

import pytest

from langsyne.importers import import_files

pytestmark = [pytest.mark.served_too, pytest.mark.sometimes_served]


def texts(memory):
    return [message.text for message in memory.messages()]


def test_nothing_expires_by_default(store, memory, clock):
    memory.add("ancient", at="1999-01-01")
    clock.advance(days=36_500)
    assert store.settle()
    assert texts(memory) == ["ancient"]


def test_each_message_expires_when_its_time_comes(store, memory, clock, ranked):
    memory.configure(retention=timedelta(days=30))
    memory.add("early figs")
    clock.advance(days=10)
    memory.add("late figs")
    for step, left in [
        (10, ["early figs", "late figs"]),
        (9.99, ["early figs", "late figs"]),
        (0.01, ["late figs"]),
        (10, []),
    ]:
        clock.advance(days=step)
        assert memory.settle()
        assert texts(memory) == sorted(ranked(memory, "figs")) == left
    assert store.status().jobs == []


def test_age_counts_from_when_it_was_said_and_notes_and_other_memories_stay(store, memory):
    store.memory("dana", "coach").add("old", at="2020-01-01")
    memory.configure(retention=30)
    memory.add("recent")
    store.settle()
    memory.add("back-filled", at="2020-01-01")
    memory.note("Likes jazz", at="2020-01-01")
    store.settle()
    assert texts(memory) == ["Likes jazz", "recent"]
    assert texts(store.memory("dana", "coach")) == ["old"]


def test_the_setting_in_force_is_the_one_that_counts(store, memory, clock):
    memory.add("hello")
    for days in (5, 50, None):
        memory.configure(retention=days)
        store.settle()
        clock.advance(days=30)
    store.settle()
    assert texts(memory) == ["hello"]
    memory.configure(retention=60)
    store.settle()
    assert texts(memory) == []


def test_an_expired_message_can_be_imported_again_once_retention_is_off(store, memory):
    memory.configure(retention=1)
    memory.add("old", at="2020-01-01")
    store.settle()
    memory.configure(retention=None)
    memory.add("old", at="2020-01-01")
    assert texts(memory) == ["old"]


def test_what_a_retention_would_take_is_counted_and_said(memory, caplog):
    memory.add(["old", "older"], at="2020-01-01")
    memory.note("Likes jazz", at="2020-01-01")
    memory.activity.record("Plans", app="Notes", title="Plans", at="2026-04-01")
    counts = [memory.expiring(**given) for given in ({}, {"retention": 30}, {"activity_retention": 30})]
    assert [(each.messages, each.pieces) for each in counts] == [(0, 0), (2, 1), (0, 1)]
    assert (memory.settle(), len(texts(memory)), caplog.text) == (True, 4, "")
    memory.configure(retention=30)
    memory.add("back-filled", at="2020-01-01")
    assert [record.args for record in caplog.records] == [(3,), (1,)]


def test_an_import_says_first_what_retention_will_not_keep(store, memory, caplog):
    def chat():
        lines = (f"{day}, 09:00 - Kai: on {day}\n" for day in ("13/04/25", "14/04/25", "30/05/26"))
        return "chat.txt", io.BytesIO("".join(lines).encode())

    def check_told(step):
        assert step.stage == "checking" or "2 of 3 messages are past this memory's retention" in caplog.text

    memory.configure(retention=30)
    report = import_files(memory, chat(), progress=check_told)
    assert (report.new, report.known, report.expired, texts(memory)) == (1, 0, 2, ["on 30/05/26"])
    memory.configure(retention=None)
    assert import_files(memory, chat()).new == 2

    opening, *rest = memory.export()
    lines = map(json.dumps, [opening | {"settings": {"retention": 30}}, *rest])
    report = import_files(store.memory("copy"), ("export.jsonl", io.BytesIO("\n".join(lines).encode())))
    assert (report.new, report.expired) == (1, 2)


@pytest.mark.local_only
def test_activity_never_goes_before_its_time(memory, clock):
    for text, hours in (("past it", 1), ("not yet", -1)):
        memory.activity.record(text, app="Notes", title=text, at=clock.now - timedelta(days=274, hours=hours))
    assert (memory.settle(), texts(memory)) == (True, ["not yet"])
    clock.advance(days=1)
    assert (memory.settle(), texts(memory)) == (True, [])


@pytest.mark.local_only
def test_a_leap_in_time_deletes_nothing_at_once(memory, clock, caplog):
    def left_after(**leap):
        clock.advance(**leap)
        assert memory.settle()
        return len(texts(memory))

    memory.activity.record("Plans", app="Notes", title="Plans")
    assert [left_after(days=365), left_after(hours=1)] == [1, 1]
    assert "will delete 1 " in caplog.text
    assert (memory.expiring().pieces, memory.expiring().held_until) == (1, clock.now + timedelta(hours=23))
    assert left_after(days=-365) == 1  # the clock is put right
    assert (memory.expiring().pieces, memory.expiring().held_until) == (0, None)
    assert [left_after(days=400), left_after(days=1)] == [1, 0]  # that time had really passed


def test_the_background_thread_expires_messages(open_store, location, memory, clock, eventually):
    memory.configure(retention=10)
    memory.add("old")
    clock.advance(days=11)
    memory.add("recent")
    open_store(location, worker=True)
    eventually(lambda: texts(memory) == ["recent"])
