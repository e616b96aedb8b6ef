import pytest


@pytest.fixture(autouse=True)
def _story(cli, with_encoder, open_store):
    memory = open_store(cli.store).memory("me")
    memory.add({"id": "old", "content": "I work at Alder."}, at="2026-01-15T12:00Z")
    memory.add({"id": "new", "content": "I now work at Birch."}, at="2026-04-15T12:00Z")
    memory.add("Robert lives in Oslo. Bob plays the cello.", at="2026-05-01T12:00Z")
    memory.settle()


def test_a_facts_history_is_a_timeline(cli):
    alder, birch = (fact["id"] for fact in cli.json("facts", "employer", "--history"))
    assert cli("facts", birch)[0].splitlines() == [
        "user: employer",
        f"  2026-01-15 o Alder  (superseded until 2026-04-15)  {alder}",
        "             |   2026-01-15 user: I work at Alder.",
        f"  2026-04-15 * Birch  (current)  {birch}",
        "             |   2026-04-15 user: I now work at Birch.",
    ]
    assert (
        cli("facts", "--as-of", "2026-02-01")[0] == f"{alder}  The user works at Alder.  (since 2026-01-15, 1 source)\n"
    )


def test_a_fact_is_corrected_and_then_forgotten(cli):
    (birch,) = cli.json("facts", "Birch")
    changed = {fact["value"]: fact for fact in cli.json("correct", birch["id"], "Cedar")["facts"]}
    assert {value: fact["state"] for value, fact in changed.items()} == {"Birch": "retracted", "Cedar": "current"}
    assert cli("forget", changed["Cedar"]["id"])[0].startswith("Forgot the fact.")
    assert cli.json("facts", "Cedar", "--history") == []
    assert "no fact with the id" in cli("correct", "f_0", "Elm", code=1)[1]


def test_why_and_recall_say_what_was_replaced(cli):
    assert cli("why", "Where do I work?", "old")[0].startswith("superseded: what it says gave way to 'Birch'\n")
    out, _ = cli("recall", "Where do I work?")
    assert out.index("Birch") < out.index("Alder") < out.index("(superseded)")


def test_entities_are_merged(cli):
    assert [entity["name"] for entity in cli.json("entities")] == ["Robert", "Bob"]
    assert [entity["aliases"] for entity in cli.json("merge", "Robert", "Bob")] == [["Robert", "Bob"]]
    assert [entity["name"] for entity in cli.json("split", "Robert", "Bob")] == ["Robert", "Bob"]


def test_confirm_settles_a_conflict(cli):
    cli("add", "I was born in Lisbon.")
    cli("add", "I was born in Braga.")
    lisbon, _ = (fact for fact in cli.json("facts") if fact["state"] == "conflicted")
    assert "Braga" in cli("confirm", lisbon["id"])[0]
    assert [fact["value"] for fact in cli.json("facts") if fact["attribute"] == "birthplace"] == ["Lisbon"]
    assert "no fact in conflict" in cli("confirm", lisbon["id"], code=1)[1]
