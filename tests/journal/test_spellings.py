"""A name is the same whether its accents are composed or decomposed."""

import pytest

from langsyne.storage import schema

ONE, TWO = "Jos\u00e9", "Jose\u0301"


@pytest.mark.served_too
def test_either_spelling_names_the_same_person_assistant_speaker_conversation_and_app(store):
    store.assistant(TWO, role="A tutor")
    store.memory(ONE, TWO).configure(aliases=[TWO])
    for name in (ONE, TWO):
        store.memory(name, name).add({"name": name, "content": "I row"}, conversation=name, app=name)
    assert [(each.person, each.assistant) for each in store.memories(TWO)] == [(ONE, ONE)]
    assert store.assistant(ONE).role == "A tutor"
    for name in (ONE, TWO):
        memory = store.memory(name, name)
        assert [each.speaker for each in memory.messages(name, app=name)] == ["user", "user"]
        assert len(memory.recall("row", app=name, speaker=name).evidence) == 2
    assert store.erase(TWO) == 2


def test_a_store_that_holds_either_spelling_or_both_is_brought_to_one(store, open_store, location):
    """Each "X" becomes the decomposed name, as an earlier release would have stored it."""
    first, second, alone = store.memory(ONE), store.memory("X"), store.memory("ines", "X")
    store.assistant("X", never_learn=["money"])
    store.assistant(ONE, never_learn=["health"])
    store.create_key(person="X")
    first.add([{"id": "1", "content": "I live in Ghent."}, {"id": "2", "content": "I own a tuba."}], conversation=ONE)
    first.forget("2")
    second.add([{"id": "1", "content": "I work at Alder."}, {"id": "2", "content": "I speak Greek."}], conversation="X")
    alone.add("I keep bees.", conversation="X", app="X")
    assert store.settle()
    second.correct(second.facts(attribute="employer")[0].id, "Cedar")
    second.pin("Likes short answers.")
    names = [*schema.memories.c["person", "assistant"], *schema.messages.c["conversation", "app"]]
    with store._runtime.database.write() as connection:
        for column in (*names, schema.assistants.c.name, schema.access_keys.c.person):
            connection.execute(column.table.update().where(column == "X").values({column: TWO}))
        connection.execute(schema.store_settings.insert(), {"name": "compose names", "value": ""})

    store = open_store(location)
    assert store.settle()
    assert [(each.person, each.assistant) for each in store.memories()] == [(ONE, "default"), ("ines", ONE)]
    merged = store.memory(TWO)
    assert sorted(fact.value for fact in merged.facts()) == ["Cedar", "Ghent", "Greek"]
    assert (len(merged.messages(TWO)), len(merged.pins())) == (3, 1)
    assert store.memory("ines", TWO).recall("bees", app=ONE).evidence[0].conversation == ONE
    assert [each.never_learn for each in store.assistants()] == [("health", "money")]
    assert store.list_keys()[0].person == ONE
    assert store.erase(TWO) == 4
