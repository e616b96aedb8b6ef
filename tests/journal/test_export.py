"""Export and restore, within a database and between the two."""

import io
import json

import pytest

from langsyne import InvalidInput
from langsyne.importers import import_files

pytestmark = [pytest.mark.served_too, pytest.mark.sometimes_served]

NOON = "2026-03-01T12:00Z"


@pytest.mark.parametrize("destination", ["sqlcipher", "postgres"])
def test_a_restored_memory_exports_and_recalls_the_same(store, memory, open_store, new_location, destination, clock):
    memory.configure(timezone="Asia/Kathmandu", aliases=["Dee"], retention=9_000)
    history = [
        {"role": "system", "content": "You are Pip"},
        {"id": "m", "name": "Dee", "content": "I went to Huế yesterday", "metadata": {"z": [1, None], "a": 2**70}},
        {"role": "assistant", "content": None, "tool_calls": [{"name": "map", "input": {"city": "Huế"}}]},
        {"id": "gone", "content": "I own a tuba"},
        {"content": "My password is hunter2!x and I deploy on Fridays"},
    ]
    memory.add(history, at="2026-03-03T21:30-08:00", conversation="c", app="chat")
    memory.add({"id": "m", "content": "I went to Hội An yesterday 🎻"}, replace=True)
    memory.note("Likes jazz", source="crm")
    memory.pin("Reads at grade 4 level.", key="level")
    memory.end("c")
    memory.forget("gone")
    store.settle()
    records = json.loads(json.dumps(list(memory.export())))
    clock.advance(days=3)
    other = open_store(new_location(destination))
    copy = other.memory("dana")
    assert [copy.restore(records), copy.restore(records)] == [5, 0]
    other.settle()
    assert copy.messages() == memory.messages()
    # An audit trail tells of one store's own doings.
    kept = [[record for record in each if record["type"] != "audit"] for each in (copy.export(), records)]
    assert sorted(kept[0], key=json.dumps) == sorted(kept[1], key=json.dumps)
    assert copy.recall("Where did I travel?") == memory.recall("Where did I travel?")


def test_equal_times_keep_their_order_across_pages(store, memory):
    ids = memory.add([f"turn {number}" for number in range(1_000)], at=NOON)
    assert store.memory("copy").restore(memory.export()) == 1_000
    assert [message.id for message in store.memory("copy").messages()] == ids


def test_a_kept_message_is_restored_though_its_twin_was_forgotten(store, memory):
    memory.add("Yes", at=NOON, conversation="kept")
    memory.add("Yes", at=NOON, conversation="forgotten")
    memory.forget(conversation="forgotten")
    store.memory("copy").restore(memory.export())
    assert store.memory("copy").messages() == memory.messages()


def test_restoring_keeps_a_memorys_own_settings_and_expires_nothing(store, memory):
    memory.configure(timezone="Asia/Tokyo", aliases=["Dee"], retention=1)
    target = store.memory("target")
    target.configure(timezone="Europe/Lisbon")
    target.add("old", at="2020-01-01")
    target.restore(memory.export())
    settings = target.configure()
    assert (settings.timezone, settings.aliases, settings.retention) == ("Europe/Lisbon", ("Dee",), None)


def test_restoring_brings_back_the_names_that_a_blank_form_had_cleared(store, memory, values):
    original = store.memory("original")
    original.configure(aliases=["Dana Reyes"], timezone="Asia/Tokyo", attributes={"car": "one"})
    original.add({"name": "Dana Reyes", "content": "I work at Birch."})
    memory.configure(aliases=[], timezone=None, attributes={})
    memory.restore(original.export())
    assert memory.settle()
    assert (memory.settings(), values()) == (original.settings(), ["birch"])
    memory.configure(aliases=["Dee"])
    memory.restore(original.export())
    assert memory.settings().aliases == ("Dee", "Dana Reyes")


def test_an_export_that_is_not_whole_is_refused_before_anything_is_stored(store, memory, tell, caplog, tmp_path):
    tell("2026-01-01 I work at Alder.", "2026-01-01 I own a tuba.")
    memory.correct(memory.facts(attribute="employer")[0].id, "Cedar")
    memory.forget("m1")
    records, copy = list(memory.export()), store.memory("copy")

    def without(kind):
        return [record for record in records if record["type"] != kind]

    def as_file(kept):
        return "export.jsonl", io.BytesIO("".join(json.dumps(each) + "\n" for each in kept).encode())

    for damaged in (*(records[:end] for end in range(1, len(records))), without("directive"), [*records, records[1]]):
        for form in (list, iter):
            with pytest.raises(InvalidInput, match=r"cut off|damaged|after the last"):
                copy.restore(form(damaged))
    with pytest.raises(InvalidInput, match="cut off"):
        import_files(copy, as_file(records[:-1]))
    assert copy.messages() == []
    assert copy.restore(iter(without("tombstones"))) == 2
    assert (import_files(copy, as_file(records)).notices, caplog.text) == ([], "")

    older = [{name: value for name, value in records[0].items() if name != "counted"}, *records[1:-1]]
    assert store.memory("older").restore(older) == 2
    assert "cannot prove that it is whole" in caplog.text
    assert "cannot prove that it is whole" in import_files(copy, as_file(older)).notices[0]


def test_a_half_read_export_holds_up_nothing(store, memory):
    first, _ = memory.add(["one", "two"])
    records = memory.export()
    next(records), next(records)
    memory.forget(first)
    assert store.settle()


def test_a_damaged_export_is_refused_with_its_place(memory):
    head = {"type": "memory", "format": 1}
    for reason, records in [
        ("record 1", [{"type": "message", "text": "no head"}]),
        ("record 1", ["text"]),
        ("newer release", [head | {"format": 99}]),
        ("record 2", [head, head]),
        ("record 2", [head, {"type": "message"}]),
        ("record 3", [head, {"type": "message", "text": "fine"}, {"type": "message", "text": "x", "at": "soon"}]),
        ("damaged", [head, {"type": "tombstones", "keys": ["zz"], "digests": []}]),
        ("directive", [head, {"type": "directive", "kind": "dance"}]),
    ]:
        with pytest.raises(InvalidInput, match=reason):
            memory.restore(records)
    assert memory.messages() == []


@pytest.mark.parametrize("records", [None, [{"type": "memory", "format": 1}, {"type": ["message"]}]])
def test_what_is_not_an_export_at_all_is_invalid_input(memory, records):
    with pytest.raises(InvalidInput):
        memory.restore(records)
