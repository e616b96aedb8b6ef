"""The calls by which a memory is looked through, a part at a time."""

import pytest

from langsyne import InvalidInput

pytestmark = [pytest.mark.served_too, pytest.mark.one_backend]


@pytest.fixture
def lived(memory):
    memory.add("I work at Alder.", at="2025-01-15", conversation="a", app="Chat")
    memory.add(["I've just started at Birch.", "My sister Ines lives in Porto."], at="2026-04-15", conversation="b")
    memory.add("I've decided to sell the boat.", at="2026-04-30T23:30", conversation="c", app="Chat")
    memory.add("I've moved to Ghent.", at="2026-05-01", conversation="c", app="Diary")
    memory.settle()
    return memory


def test_a_memory_that_is_not_there_is_not_made_by_looking(memory, store):
    assert (memory.contents().messages, memory.settings().timezone, memory.timeline()) == (0, None, [])
    assert (memory.forget(app="Chat", preview=True), store.memories()) == (0, [])


def test_contents_and_a_preview(lived):
    lived.pin("Call me Dee")
    lived.activity.record("Lunch?", app="Signal", title="Kai")
    assert lived.forget(app="Chat", preview=True) == 2
    held = lived.contents()
    assert (held.messages, held.conversations, held.pieces, held.pins) == (6, 3, 1, 1)
    assert list(held.apps.items()) == [("Chat", 2), ("Diary", 1), ("Signal", 1)]
    assert held.facts == len(lived.facts(history=True)) == sum(held.subjects.values())
    assert held.subjects["Ines"] == 1


def test_choosing_facts(lived):
    def values(**choice):
        return [fact.value for fact in lived.facts(**choice)]

    assert values(attribute="employer", history=True) == ["Alder", "Birch"]
    assert values(attribute="employer", history=True, last=1) == ["Birch"]
    assert values(attribute="home", last=1) == ["Porto", "Ghent"]
    assert values(subject="Ines") == values(id=lived.facts(subject="Ines")[0].id) == ["Porto"]
    assert values(state="superseded") == values(as_of="2025-06-01") == ["Alder"]
    with pytest.raises(InvalidInput, match="state must be one of current"):
        lived.facts(state="old")


def test_the_timeline_at_each_grain(lived):
    def starts(*grain, **span):
        return [(str(entry.start), entry.count) for entry in lived.timeline(*grain, **span)]

    lived.add("I passed my driving test today!", at="2025-03-01")
    lived.settle()
    assert starts("year") == [("2025-03-01", 1), ("2026-04-15", 3)]
    assert starts(since="2026-04-20") == [("2026-04-15", 2), ("2026-05-01", 1)]
    assert starts("day", since="2026-04-01", until="2026-04-30") == [("2026-04-15", 1), ("2026-04-30", 1)]
    assert lived.timeline("conversation", since="2026-04-30")[0].highlights == ('"I\'ve decided to sell the boat."',)
    lived.forget(conversation="c")
    unsettled = lived.timeline()
    lived.settle()
    assert "boat" not in repr(unsettled)
    assert unsettled == lived.timeline()
    with pytest.raises(InvalidInput, match="grain must be one of"):
        lived.timeline("decade")


def test_messages_around_one_whose_time_they_share(memory):
    ids = memory.add(list("abcde"), at="2026-05-01")

    def texts(**choice):
        return "".join(message.text for message in memory.messages(**choice))

    assert [texts(id=ids[2]), texts(after=ids[2]), texts(before=ids[3], last=2)] == ["c", "de", "bc"]
    assert texts(after=ids[0], before=ids[3]) == "bc"
    with pytest.raises(InvalidInput, match="no message with the id 'z'"):
        texts(after="z")


def test_highlights_are_the_questions_words_and_the_answers_value(memory):
    memory.add("🎉 I have been living in Porto for years.")
    memory.settle()
    [item] = memory.recall("Where do I live?", highlight=True).evidence
    assert [item.text[start:end] for start, end in item.highlights] == ["living", "Porto"]
    assert memory.recall("Where do I live?").evidence[0].highlights == []


@pytest.mark.parametrize("winner", [0, 1])
@pytest.mark.parametrize(
    "said",
    [
        ("I was born in Lisbon.", "I was born in Braga."),
        ("I've been to Japan.", "I've never been to Japan."),
        ("My dentist appointment is on 3 June.", "My dentist appointment is on 4 June."),
    ],
)
def test_confirming_one_side_of_a_conflict(memory, said, winner):
    for text, hour in zip(said, (9, 10), strict=True):
        memory.add(text, at=f"2026-05-20T{hour:02}:00", conversation=str(hour))
    memory.settle()
    sides = memory.facts(state="conflicted")
    assert [fact.rivals for fact in sides] == [[sides[1].id], [sides[0].id]]
    confirmation = memory.confirm(sides[winner].id)
    memory.settle()
    assert [(fact.id, fact.state, fact.rivals) for fact in memory.facts()] == [(sides[winner].id, "current", [])]
    assert "conflict" not in memory.brief().text
    with pytest.raises(InvalidInput, match="no fact in conflict"):
        memory.confirm(sides[winner].id)
    memory.forget(confirmation)
    assert memory.facts() == sides
