import pytest


@pytest.fixture
def location(request, new_location):
    """SQLCipher, unless a test asks for more: most of this is rules over what the brief has already read."""
    return new_location(getattr(request, "param", "sqlcipher"))


@pytest.fixture
def memory(store):
    store.assistant("robin", outreach=True, thinking_calls=0)
    memory = store.memory("dana", "robin")
    memory.configure(timezone="UTC")
    return memory


@pytest.fixture
def companion(memory):
    return memory.companion


@pytest.fixture
def send(memory, clock):
    """Polls at a time, and acknowledges what it gets. Returns the text, or None."""

    def at(moment):
        clock.set(moment)
        for message in memory.companion.outreach():
            memory.acknowledge(message.id)
            return message.text
        return None

    return at
