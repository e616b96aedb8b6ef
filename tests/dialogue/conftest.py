import json

import pytest

ANIMALS = "otter heron badger lynx stoat marten ibis newt vole wren shrew".split()
CHORES = "painting weeding sanding baking sorting mending packing rowing ironing".split()


@pytest.fixture
def small_talk():
    """So many turns that are about nothing, alternating from the person's."""

    def turns(count, start=0):
        def text(n):
            return f"Turn {n}: the {ANIMALS[n % 11]} was seen {CHORES[n % 9]} near the gate again, which is a wonder."

        return [{"role": ("user", "assistant")[n % 2], "content": text(n)} for n in range(start, start + count)]

    return turns


@pytest.fixture
def whole():
    """A prompt's text."""
    return lambda prompt: "\n".join(str(message["content"]) for message in prompt.messages)


@pytest.fixture
def note():
    return lambda prompt: prompt.messages[prompt.note_at]["content"]


@pytest.fixture
def call():
    def made(id_, **arguments):
        return {"id": id_, "type": "function", "function": {"name": "weather", "arguments": json.dumps(arguments)}}

    return made
