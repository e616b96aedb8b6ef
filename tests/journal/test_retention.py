"""Conversations expire only when asked to, by the store's clock."""

from datetime import timedelta

import pytest

pytestmark = pytest.mark.served_too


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
    for step, left in [(19.99, ["early figs", "late figs"]), (0.01, ["late figs"]), (10, [])]:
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


def test_the_background_thread_expires_messages(open_store, location, memory, clock, eventually):
    memory.configure(retention=10)
    memory.add("old")
    clock.advance(days=11)
    memory.add("recent")
    open_store(location, worker=True)
    eventually(lambda: texts(memory) == ["recent"])
