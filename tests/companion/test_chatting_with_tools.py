"""`Dialogue.reply(tools=True)`."""

import json

import pytest

from langsyne.dialogue.replying import tokens_of
from langsyne.language.llm import Tooling


@pytest.fixture
def store(open_store, location, llm_server):
    return open_store(location, llm=llm_server.llm(context=8_000))


@pytest.fixture
def calling(llm_server):
    def reply(*calls, text=None):
        made = [
            {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
            for n, (name, arguments) in enumerate(calls)
        ]
        return llm_server.raw(text, "tool_calls", tool_calls=made)

    return reply


def say(memory, text):
    dialogue = memory.dialogue("chat")
    return "".join(dialogue.reply(dialogue.prompt(text), tools=True))


@pytest.mark.parametrize("location", ["sqlcipher", "server"], indirect=True)
@pytest.mark.served_too
def test_the_model_keeps_a_note_and_only_its_words_are_stored(memory, companion, llm_server, calling):
    llm_server.script(calling(("keep", '{"text": "Keeps bees"}'), text="One moment."), "Noted!")
    assert say(memory, "I keep bees") == "One moment.\n\nNoted!"
    said, _ = memory.messages()
    assert [(each.text, each.sources) for each in companion.edits()] == [("Keeps bees", (said.id,))]
    assert llm_server.requests[1]["messages"][-1]["content"].startswith("Kept")


def test_malformed_calls_change_nothing_and_are_explained(memory, companion, llm_server, calling):
    bad = ("keep", '{"text": "Keeps'), ("erase", "{}"), ("let_go", '{"what": 3}'), ("keep", "[]"), ("revise", "")
    llm_server.script(calling(*bad), "Bees are lovely")
    assert say(memory, "I keep bees") == "Bees are lovely"
    answers = [each for each in llm_server.requests[1]["messages"] if each["role"] == "tool"]
    assert [each["content"][:6] for each in answers] == ["Error:"] * 5
    for call in llm_server.requests[1]["messages"][-6]["tool_calls"]:
        json.loads(call["function"]["arguments"])  # or the server's template would fail
    assert companion.edits() == []


@pytest.mark.parametrize(("trouble", "tries"), [("refuses", 1), ("says nothing", 1), ("only calls", 3)])
def test_the_person_gets_an_answer_whatever_becomes_of_the_tools(memory, llm_server, calling, trouble, tries):
    reply = {"refuses": 400, "says nothing": "", "only calls": calling(("read_notes", "{}"))}[trouble]
    llm_server.script(*[reply] * tries, "Hello there")
    assert say(memory, "Hello") == "Hello there"
    assert ["tools" in each for each in llm_server.requests] == [True] * tries + [False]


def test_the_definitions_fit_in_what_the_manual_says_to_reserve(companion):
    assert tokens_of(Tooling(companion.tools("anthropic"))) <= 1_700
