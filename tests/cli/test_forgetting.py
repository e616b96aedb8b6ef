import os

import pytest


def ids(memory):
    return [message.id for message in memory.messages()]


def test_forget_takes_the_id_that_add_printed(cli, location):
    cli.env["LANGSYNE_STORE"] = location
    printed = cli("add", "I own a tuba")[0].strip()
    assert cli("forget", printed) == ("Forgot 1 message.\n", "")
    status = cli.json("status")
    assert (status["messages"], status["jobs"]) == (0, [])


def test_an_unknown_id_deletes_nothing_and_says_so(cli, filled):
    out, err = cli("forget", "my boat", code=1)
    assert out == ""
    assert err.startswith("Nothing was deleted")
    assert len(ids(filled)) == 3


@pytest.mark.parametrize(
    ("options", "count", "left"),
    [
        ("--conversation music", "2 messages", ["bike"]),
        ("--app mail", "1 message", ["tuba", "reply"]),
        ("--since 2026-02-05T08:01 --until 2026-03-01", "2 messages", ["tuba"]),
        ("--all", "3 messages", []),
    ],
)
def test_bulk_deletion_needs_consent(cli, filled, options, count, left):
    err = cli("forget", *options.split(), input=b"y\n", code=1)[1]
    assert count in err
    assert err.endswith("pass --yes to confirm. Nothing was deleted.\n")
    assert len(ids(filled)) == 3
    assert cli.json("forget", *options.split(), "--yes") == {"forgotten" if left else "erased": 3 - len(left)}
    assert ids(filled) == left


@pytest.mark.parametrize(("answer", "code", "left"), [(b"y\n", 0, 1), (b"\n", 1, 3)])
def test_a_terminal_is_asked(cli, filled, answer, code, left):
    keyboard, terminal = os.openpty()
    try:
        os.write(keyboard, answer)
        err = cli("forget", "--conversation", "music", stdin=terminal, code=code)[1]
    finally:
        os.close(keyboard)
        os.close(terminal)
    assert "I own a tuba" in err.partition("This will delete 2 messages")[0]
    assert len(ids(filled)) == left


def test_a_topic_is_previewed_and_its_token_confirmed(cli, filled):
    preview = cli.json("forget", "--about", "my tuba", "--preview")
    assert "tuba" in preview["passages"][0]["text"]
    filled.add({"id": "later", "content": "The tuba is for sale", "metadata": {"lot": 7}})
    assert cli.json("forget", "--confirm", preview["token"]) == {"forgotten": preview["forgotten"]}
    assert [each.id for each in filled.messages() if "tuba" in each.text] == ["later"]
    assert cli("forget", "--where", "lot=7", "--yes")[0] == "Forgot 1 message.\n"


@pytest.mark.parametrize("options", [[], ["--all", "--app", "mail"]])
def test_an_unclear_selection_is_refused(cli, filled, options):
    cli("forget", "--yes", *options, code=2)
    assert len(ids(filled)) == 3


def test_a_retention_that_deletes_needs_consent(cli, filled):
    filled.add("Long ago", at="1990-01-01")
    assert "would delete 1 message" in cli("configure", "--retention", "10000", code=1)[1]
    assert filled.configure().retention is None
    cli("configure", "--retention", "10000", "--yes")
    assert ids(filled) == ["tuba", "reply", "bike"]
