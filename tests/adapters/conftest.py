"""Each framework is the real package, and its model is the scripted LLM."""

import json

import pytest


@pytest.fixture
def location(request, new_location):
    return new_location(getattr(request, "param", "sqlcipher"))


@pytest.fixture
def lockers(tell):
    """A value that was replaced, and something that only the brief would bring up."""
    tell("2026-02-01 My locker is 14.", "2026-03-01 They moved me to locker 52.", "2026-03-02 I'm allergic to sesame.")


@pytest.fixture
def said(memory):
    """What a conversation holds, as "speaker: text"."""
    return lambda conversation: [f"{each.speaker}: {each.text}" for each in memory.messages(conversation)]


@pytest.fixture
def calling(llm_server):
    """A reply that calls each of these tools."""

    def reply(*names, saying=None):
        functions = ({"name": name, "arguments": json.dumps({})} for name in names)
        calls = [{"id": f"call_{each['name']}", "type": "function", "function": each} for each in functions]
        return llm_server.raw(saying, "tool_calls", tool_calls=calls)

    return reply


@pytest.fixture
def outline(llm_server):
    """The roles in a request to the model, by default the last, with "note" for ours."""

    def roles(number=-1):
        messages = llm_server.requests[number]["messages"]
        return ["note" if str(each.get("content")).startswith("[Notes from") else each["role"] for each in messages]

    return roles
