"""Ids, order, revisions, notes and speakers."""

from datetime import UTC, datetime

import pytest

from langsyne import InvalidInput

pytestmark = [pytest.mark.served_too, pytest.mark.sometimes_served]

NOON = "2026-03-01T12:00Z"


def texts(memory, conversation=None):
    return [message.text for message in memory.messages(conversation)]


def test_a_message_comes_back_as_it_was_given(memory, clock):
    ids = memory.add("I keep bees", conversation="c", at=NOON, app="chat", metadata={"tags": ["hive"], "n": 1.5})
    [message] = memory.messages()
    assert ids == [message.id]
    assert (message.text, message.role, message.speaker) == ("I keep bees", "user", "user")
    assert (message.conversation, message.app, message.metadata) == ("c", "chat", {"tags": ["hive"], "n": 1.5})
    assert (message.at, message.recorded_at) == (datetime(2026, 3, 1, 12, tzinfo=UTC), clock())


def test_a_message_is_found_by_keyword_before_any_background_work(memory, ranked):
    memory.add(["I keep bees", "The boiler is broken"])
    assert ranked(memory, "boiler")[0] == "The boiler is broken"


def test_a_message_overrides_what_its_batch_shares(memory):
    own = {"content": "two", "at": "2026-03-02T00:00Z", "conversation": "d", "metadata": {"b": 2}}
    memory.add(["one", own], at=NOON, conversation="c", metadata={"a": 1, "b": 1})
    assert (texts(memory, "c"), texts(memory, "d"), texts(memory, "e")) == (["one"], ["two"], [])
    assert (memory.messages()[1].at.day, memory.messages()[1].metadata) == (2, {"a": 1, "b": 2})


def test_callers_ids_come_back_unchanged(memory):
    ids = ["007", "7", "a", "A", " a ", "é", "e\u0301", "%_'\"; --", "🎻" * 500]
    assert memory.add([{"id": id_, "content": "hello"} for id_ in ids]) == ids
    assert [message.id for message in memory.messages()] == ids


def test_messages_are_in_the_order_said_and_equal_times_keep_theirs(memory):
    memory.add(["z", "a", "m"], at=NOON)
    memory.add("b", at="2026-03-01T13:00+01:00")
    memory.add("first", at="2026-03-01T20:59+09:00")
    assert texts(memory) == ["first", "z", "a", "m", "b"]


def test_a_known_id_changes_nothing(memory, clock):
    memory.add([{"id": "m", "content": "red"}, {"id": "m", "content": "red"}])
    before = memory.messages()
    clock.advance(days=1)
    assert memory.add({"id": "m", "content": "green"}, conversation="other") == ["m"]
    assert memory.messages() == before
    assert texts(memory) == ["red"]


def test_one_id_for_two_messages_in_a_batch_is_refused(memory):
    for other in (
        {"content": "blue"},
        {"content": "red", "role": "assistant"},
        {"content": "red", "conversation": "d"},
    ):
        with pytest.raises(InvalidInput, match="messages 1 and 3 differ, but have the same id"):
            memory.add([{"id": "m", "content": "red"}, "between", {"id": "m", **other}])
    assert texts(memory) == []


def test_the_same_words_with_no_time_or_id_are_said_again(memory):
    assert memory.add("ok") != memory.add("ok")
    assert texts(memory) == ["ok", "ok"]


def test_a_dated_batch_keeps_its_repeats_and_is_stored_once(memory):
    assert memory.add(["ok", "ok"], at=NOON) == memory.add(["ok", "ok"], at=NOON)
    assert texts(memory) == ["ok", "ok"]


def test_importing_a_longer_transcript_adds_only_what_is_new(memory, clock):
    red = {"content": "Paint it red", "at": "2026-07-01T08:00Z"}
    green = {"content": "Make it green instead", "at": "2026-07-01T11:00Z"}
    memory.add([red], conversation="c")
    clock.advance(days=40)
    memory.add([red, green], conversation="c")
    before = memory.messages()
    memory.add([red, green], conversation="c")
    assert memory.messages() == before
    assert [(message.text, message.at.hour) for message in before] == [("Paint it red", 8), (green["content"], 11)]


def test_a_revision_keeps_its_place_and_what_it_does_not_restate(store, memory, clock, ranked):
    turns = [{"id": "m", "name": "Ines", "content": "I play the tuber"}, {"content": "Lovely"}]
    memory.add(turns, at=NOON, conversation="c", app="voice", metadata={"final": False})
    store.settle()
    old = memory.messages()[0]
    clock.advance(minutes=1)
    memory.add({"id": "m", "content": "I play the tuba"}, replace=True)
    new = memory.messages()[0]
    assert texts(memory) == ["I play the tuba", "Lovely"]
    for field in ("id", "at", "conversation", "app", "metadata", "speaker"):
        assert getattr(new, field) == getattr(old, field)
    assert new.recorded_at == clock()
    assert ranked(memory, "tuba")[0] == "I play the tuba"
    assert "I play the tuber" not in ranked(memory, "tuber")


def test_replacing_adds_an_unknown_id_and_the_last_revision_of_a_batch_wins(memory):
    memory.add([{"id": "m", "content": "one"}, "between", {"id": "m", "content": "two"}], replace=True)
    assert texts(memory) == ["two", "between"]


def test_replacing_with_the_same_words_changes_nothing(memory, clock):
    memory.add({"id": "m", "content": "same"})
    before = memory.messages()
    clock.advance(days=1)
    memory.add({"id": "m", "content": "same"}, replace=True)
    assert memory.messages() == before


def test_a_note_is_second_hand(memory, ranked):
    id_ = memory.note("Likes jazz", at=NOON, source="crm")
    memory.note("Owns a kayak")
    notes = memory.messages()
    assert notes[0].id == id_
    assert [(note.role, note.speaker) for note in notes] == [("note", "crm"), ("note", "note")]
    assert ranked(memory, "jazz")[0] == "Likes jazz"


def test_an_ended_conversation_is_recorded_once_and_can_go_on(memory):
    memory.add("hello", conversation="c")
    for conversation in ("c", "c", "never held"):
        memory.end(conversation)
    memory.add("one more thing", conversation="c")
    assert [record["conversation"] for record in memory.export() if record.get("kind") == "end"] == ["c"]
    assert texts(memory, "c") == ["hello", "one more thing"]


def test_aliases_say_who_is_the_person_even_in_older_messages(memory, ranked):
    memory.add([{"name": "DANA", "content": "I row"}, {"name": "Ines", "content": "I row too"}])
    memory.add({"role": "assistant", "name": "Dana", "content": "Well done"})
    assert [message.speaker for message in memory.messages()] == ["DANA", "Ines", "assistant"]
    memory.configure(aliases=["Dana"])
    assert [message.speaker for message in memory.messages()] == ["user", "Ines", "assistant"]
    assert ranked(memory, "row", speaker="user") == ["I row"]


def test_configure_changes_only_what_it_is_given(memory):
    memory.configure(timezone="Europe/Lisbon", aliases=["Dee"], retention=30)
    settings = memory.configure(retention=None)
    assert (settings.timezone, settings.aliases, settings.retention) == ("Europe/Lisbon", ("Dee",), None)


def test_contacts_are_kept_until_the_setting_says_otherwise(memory):
    memory.add("Write to dana@example.org")
    memory.configure(redact_contacts=True)
    memory.add("Write to dana@example.org")
    assert texts(memory) == ["Write to dana@example.org", "Write to [redacted:email]"]


@pytest.mark.parametrize(("given", "stored"), [("a\0b\ud83d", "a\ufffdb\ufffd"), ("\ud83c\udfbb Huế", "🎻 Huế")])
def test_text_that_no_database_can_hold_is_repaired(store, memory, given, stored):
    memory.add(given, metadata={given: given})
    assert store.settle()
    assert (texts(memory), memory.messages()[0].metadata) == ([stored], {stored: stored})
    memory.recall(given)


def test_a_revision_keeps_the_calls_that_it_does_not_restate(memory):
    memory.add({"id": "m", "role": "assistant", "content": "One moment", "tool_calls": [{"name": "look_up"}]})
    memory.add({"id": "m", "role": "assistant", "content": "One moment, please"}, replace=True)
    assert [call["name"] for call in memory.messages()[0].tools] == ["look_up"]


def test_notes_are_one_speaker_whatever_their_source(memory, ranked):
    memory.note("Likes jazz", source="a survey")
    memory.add("I like jazz")
    assert ranked(memory, "jazz", speaker="note") == ["Likes jazz"]
