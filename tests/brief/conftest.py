"""Most of what a brief does is the same on both databases, so tests use PostgreSQL only where they ask for it."""

import pytest


@pytest.fixture(params=["sqlcipher", "server"])
def location(request, new_location):
    return new_location(request.param)


@pytest.fixture
def due(memory):
    """The follow-ups of a day, as one text."""
    return lambda day: "\n".join(each.text for each in memory.follow_ups(now=f"{day}T12:00"))


@pytest.fixture
def brief(memory):
    return lambda day="2026-06-01", **options: memory.brief(now=f"{day}T12:00", **options)


@pytest.fixture
def holding():
    """The one item among some whose text has these words."""

    def find(items, words):
        (item,) = [each for each in items if words in each.text]
        return item

    return find
