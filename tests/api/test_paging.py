import json

import pytest


@pytest.fixture
def pages(api):
    def read(path, field, **asked):
        cursor = {"cursor": ""}
        while True:
            page = api.get(path, params=asked | cursor).json()
            yield [item[field] for item in page["items"]]
            if page["next_cursor"] is None:
                return
            cursor = {"cursor": page["next_cursor"]}

    return read


@pytest.mark.parametrize("location", ["sqlcipher", "postgres"], indirect=True)
def test_messages_come_once_each_whatever_is_deleted_between_pages(store, pages):
    memory = store.memory("me")
    memory.add([{"id": name, "content": name} for name in "abcdefg"])
    assert list(pages("messages", "id", limit=2, last=3)) == [["e", "f"], ["g"]]
    assert list(pages("messages", "id", limit=7)) == [list("abcdefg")]
    reading = pages("messages", "id", limit=3)
    for name in next(reading):
        memory.forget(name)
    assert list(reading) == [["d", "e", "f"], ["g"]]


@pytest.mark.parametrize("location", ["sqlcipher", "postgres"], indirect=True)
def test_memories_come_once_each(store, pages):
    people = ["ana", "Ana", "Zoë", "a b", "ab"]
    for person in people:
        for assistant in ("coach", "default"):
            store.memory(person, assistant).add("hello")
    assert sorted(person for page in pages("memories", "person", limit=3) for person in page) == sorted(people * 2)


@pytest.mark.parametrize("gone", ["a", "b"])
def test_a_list_that_is_worked_out_goes_on_after_a_deletion(store, pages, gone):
    memory = store.memory("me")
    ids = {text: memory.pin(text) for text in "abcde"}
    reading = pages("pins", "text", limit=2)
    assert next(reading) == ["a", "b"]
    memory.forget(ids[gone])
    assert list(reading) == [["c", "d"], ["e"]]


@pytest.mark.parametrize("path", ["messages", "memories", "facts"])
def test_a_bad_cursor_or_limit_is_refused(api, refusal, path):
    for asked in ({"cursor": "???"}, {"cursor": "WzEsMiwzXQ"}, {"cursor": "é"}, {"limit": 0}, {"limit": "many"}):
        assert refusal(api.get(path, params=asked)) == (400, "invalid_input")
    assert refusal(api.get(path, params={"limit": 1_001})) == (413, "limit_exceeded")


def test_an_export_streams_and_can_be_sent_back_as_it_is(api, store, refusal):
    store.memory("me").add([f"Line\u2028{number}" for number in range(450)])
    exported, lines = api.get("export"), {"Content-Type": "application/x-ndjson"}
    assert sum(json.loads(line)["type"] == "message" for line in exported.text.splitlines()) == 450
    for added in (450, 0):
        assert api.post("restore?person=twin", content=exported.content, headers=lines).json() == {"added": added}
    assert store.memory("twin").messages() == store.memory("me").messages()
    first_line = exported.content.splitlines(keepends=True)[0]
    damaged = api.post("restore?person=twin", content=first_line + b"{", headers=lines)
    assert (refusal(damaged), damaged.json()["error"]["message"]) == ((400, "invalid_json"), "line 2 is not JSON")
