"""A question that was asked before is stored too, and must not pass for its own answer."""

import pytest

pytestmark = pytest.mark.one_backend

KNOWN = ["2026-01-01 I live in Ghent.", "2026-01-01 I love chess.", "2026-01-01 My sister Ana is a nurse."]


def askings(questions, reply):
    for day, question in enumerate(questions, 1):
        yield f"2026-02-{day:02} {question}"
        if reply:
            yield f"2026-02-{day:02} assistant:: {reply}"


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "I don't have any information about which car you drive.",
        "Sorry, I can't find your car in my notes.",
        "I'm not sure which car you drive.",
        "You've never told me what car you drive.",
    ],
)
def test_asking_again_and_again_does_not_make_an_answer(tell, memory, reply):
    tell(*KNOWN, *askings(["What car do I drive?", "what car do i drive", "Remind me, which car do I drive?"], reply))
    memory.add(["What car do I drive?", "Never mind."], conversation="now")  # not yet encoded
    found = memory.recall("What car do I drive?")
    assert found.status == "NoKnownSupport"
    assert [item.text for item in found.nearest if "car" in item.text] == []
    assert memory.why("What car do I drive?", "m3").stage == "excluded"


def test_old_replies_do_not_bury_a_change(tell, memory):
    tell(*KNOWN, *askings(["Where do I live?"] * 6, "You live in Ghent."), "2026-03-01 I moved to Leeds.")
    found = memory.recall("Where do I live?")
    assert (found.status, found.evidence[0].text) == ("Supported", "I moved to Leeds.")
    assert "You live in Ghent." not in [item.text for item in found.evidence]


@pytest.mark.parametrize(
    ("said", "reply", "question", "first"),
    [
        ("How do I poach an egg?", "Simmer it for three minutes.", "How do I poach an egg?", "How do I poach an egg?"),
        ("Do I need a visa?", "You don't have to get a visa.", "Do I need a visa?", "Do I need a visa?"),
        ("What car do I drive?", None, "When did I ask what car I drive?", "What car do I drive?"),
        ("What car do I drive?", None, "car drive", "What car do I drive?"),
        ("What wax suits my Volvo car?", None, "What car do I have?", "What wax suits my Volvo car?"),
        ("I smoke.", None, "Do I smoke?", "I smoke."),
    ],
)
def test_what_tells_something_is_still_found(tell, memory, said, reply, question, first):
    tell(*KNOWN, *askings([said], reply))
    found = memory.recall(question)
    assert (found.evidence or found.nearest)[0].text == first
