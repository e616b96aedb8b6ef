"""Each framework is the real package, and its model is the scripted LLM."""

import json
from types import SimpleNamespace

import pytest

from langsyne.mcp.tools import toolbox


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


@pytest.fixture
def forgetting(memory, tell, llm_server):
    """Scripts a model that forgets a topic in two turns. Gives the tool, the person's turns, and a check."""
    tell("2026-05-01 My divorce is final. I play the cello.")
    tools, tokens = toolbox(lambda: memory), []

    def forget(about: str | None = None, confirm: str | None = None) -> str:
        """Forget a topic."""
        result = tools.call("forget", {"about": about} if about else {"confirm": tokens[-1]}).text
        tokens.append(result.rpartition("confirm=")[2])
        return result

    def call(**arguments):
        function = {"name": "forget", "arguments": json.dumps(arguments)}
        calls = [{"id": f"call_{next(iter(arguments))}", "type": "function", "function": function}]
        return llm_server.raw(None, "tool_calls", tool_calls=calls)

    def check():
        assert tokens[-1] == "Forgotten."
        assert "divorce" not in str(list(memory.export())).lower()
        assert memory.messages()[-1].text == "Done. [forgotten]"

    replies = "I found your divorce. Shall I delete it?", "Done. I've forgotten your divorce."
    llm_server.script(call(about="my divorce"), replies[0], call(confirm="token"), replies[1])
    turns = "Forget what I told you about my divorce.", "Yes, delete the divorce stuff. Thanks."
    return SimpleNamespace(tool=forget, turns=turns, check=check)
