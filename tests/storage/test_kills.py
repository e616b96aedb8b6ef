"""One round of the benchmark that kills writers."""

import os

from bench import kills


def test_killed_writers_lose_nothing_acknowledged_and_bring_nothing_back(location, encoder, monkeypatch):
    monkeypatch.setenv("LANGSYNE_KEY", "0" * 64)
    totals, faults = kills.run(10, os.environ["LANGSYNE_TEST_POSTGRES"] if "://" in location else None)
    assert faults == []
    assert sum(totals[stage] for stage in kills.STAGES) == 10
