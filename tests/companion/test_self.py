"""What the assistant has said of itself."""

import pytest


def own(memory):
    return [(fact.attribute, fact.value.lower()) for fact in memory.facts() if fact.subject == "assistant"]


def test_opinions_promises_and_jokes_are_remembered_for_one_relationship(store, memory, tell, values):
    tell(
        "2026-05-01 What's your favourite colour?",
        "2026-05-01T12:01 assistant:: My favourite colour is teal. I promise to ask about your garden every week.",
        "2026-05-01T12:02 assistant:: Our running joke is the haunted toaster.",
    )
    assert {attribute for attribute, _ in own(memory)} == {"favourite colour", "promise", "joke"}
    assert all(words in memory.brief().text for words in ("is teal", "your garden", "haunted toaster"))
    assert values() == []
    assert store.memory("omar", "robin").facts() == []


def test_the_brief_holds_one_answer_the_last_that_the_person_heard(memory, tell):
    tell("2026-05-01 assistant:: My favourite colour is teal.", "2026-05-09 assistant:: My favourite colour is red.")
    [item] = memory.brief().own
    assert "red" in item.text
    assert memory.forget(item.id) == 1
    assert "is red" not in memory.brief().text


@pytest.mark.parametrize(
    "said",
    [
        "You told me: “I love sea kayaking.” How did that begin?",
        'Here is a draft:\n\n"My name is Dana and I love gardening."',
        "I'd be happy to help with that.",
    ],
)
def test_others_words_and_pleasantries_are_not_its_own(memory, tell, said):
    tell(f"2026-05-01 assistant:: {said}")
    assert own(memory) == []
