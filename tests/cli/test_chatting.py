"""`keys`, `serve` and `chat`."""

import re
import signal
import socket

import httpx2
import openai
import pytest


@pytest.fixture
def with_llm(cli, llm_server):
    cli.env |= {"LANGSYNE_LLM": "openai:scripted", "LANGSYNE_LLM_URL": llm_server.url}


def test_keys_are_made_listed_and_revoked(cli):
    bound, errors = cli("keys", "create", "--account", "acme", "--person", "me")
    assert re.fullmatch(r"lsk_\w+\n", bound)
    assert errors == ""
    unbound = cli.json("keys", "create")
    listed = cli.json("keys", "list")
    assert [(key["account"], key["person"]) for key in listed] == [("default", None), ("acme", "me")]
    assert bound.strip() not in cli("keys", "list")[0]
    assert cli.json("keys", "list", "--account", "acme") == listed[1:]
    cli("keys", "revoke", listed[1]["id"], "--account", "default", code=1)
    cli("keys", "revoke", listed[1]["id"])
    cli("keys", "revoke", unbound["key"])
    assert "no such key" in cli("keys", "revoke", unbound["id"], code=1)[1]
    assert cli.json("keys", "list") == []


@pytest.mark.parametrize("has_upstream", [True, False])
def test_serve_listens_on_loopback_and_stops_cleanly(cli, llm_server, has_upstream):
    llm_server.script("Lovely")
    server = cli.start("serve", "--port", 0, *["--upstream", llm_server.url] * has_upstream)
    url = re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline().decode())[0] + "/v1"
    with openai.OpenAI(base_url=url, api_key=cli("keys", "create")[0].strip(), max_retries=0) as client:
        try:
            client.chat.completions.create(model="m", messages=[{"role": "user", "content": "I keep bees"}])
        except openai.InternalServerError as error:
            assert (error.code, has_upstream) == ("no_upstream", False)  # noqa: PT017
    server.send_signal(signal.SIGTERM)
    assert b"Traceback" not in server.communicate()[1]
    assert server.returncode == 0
    assert cli.texts() == ["I keep bees", "Lovely"] * has_upstream


def test_ui_opens_a_link_that_signs_in_once(cli, tmp_path, eventually, monkeypatch):
    opened = tmp_path / "opened"
    monkeypatch.setenv("BROWSER", f"sh -c 'echo \"$0\" > {opened}' %s")
    cli("add", "--person", "ana", "I keep bees")
    server = cli.start("ui", "--person", "ana")
    eventually(lambda: opened.exists() and opened.read_text())
    url, _, token = opened.read_text().strip().partition("/#/sign-in?token=")
    with httpx2.Client(base_url=url, trust_env=False, headers={"authorization": f"Bearer {token}"}) as client:
        assert "<title>Langsyne" in client.get("/").text
        assert client.get("/api/v1/messages").status_code == 401
        first, second = client.post("/sign-in"), client.post("/sign-in")
        assert second.status_code == 401
        client.headers["authorization"] = f"Bearer {first.json()['key']}"
        assert client.get("/api/v1/messages").json()["items"][0]["text"] == "I keep bees"
        assert client.get("/api/v1/messages", params={"person": "me"}).status_code == 403
    server.send_signal(signal.SIGINT)
    assert token in server.communicate()[1].decode()
    assert server.returncode == 0


def test_serve_names_what_keeps_it_from_starting(cli):
    assert "http://" in cli("serve", "--upstream", "localhost:1", code=1)[1]
    assert "keys create" in cli("serve", "--person", "ana", code=1)[1]
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in cli("serve", "--port", taken.getsockname()[1], code=1)[1]
    assert not cli.store.exists()


def test_chat_with_no_llm_says_how_to_set_one(cli):
    assert "LANGSYNE_LLM" in cli("chat", code=1)[1]


@pytest.mark.usefixtures("with_llm")
def test_chat_goes_on_where_it_ended_and_shows_what_was_recalled(cli, llm_server):
    cli("add", "My tuba is called Boris", "--at", "2026-01-05", "--conversation", "old", env={"LANGSYNE_LLM": ""})
    llm_server.script(lambda prompt: "Two\nlines \x1b[2J" if "[Notes from" in prompt else {"facts": []})
    assert cli("chat", input=b"I keep bees\n\n/quit\nunsent\n")[0] == "Two\nlines \\x1b[2J\n"
    errors = cli("chat", input=b"What is my tuba called?\n/recalled\n")[1]
    assert "user: I keep bees" in errors
    assert "2026-01-05 user: My tuba is called Boris" in errors
    chats = [request["messages"] for request in llm_server.requests if request.get("stream")]
    assert chats[-1][1] == {"role": "user", "content": "I keep bees"}
    assert len(cli.texts("--conversation", "chat")) == 4


@pytest.mark.usefixtures("with_llm")
def test_chat_shows_the_models_edits_and_they_can_be_undone(cli, llm_server):
    call = {"id": "c", "type": "function", "function": {"name": "keep", "arguments": '{"text": "Keeps bees"}'}}
    llm_server.script(llm_server.raw(None, "tool_calls", tool_calls=[call]), "Lovely")
    out, errors = cli("chat", input=b"I keep bees\n")
    assert out == "Lovely\n"
    line = re.search(r"\[kept (\w+) \(user, version 1\): Keeps bees]", errors)[1]
    assert f"  {line}  Keeps bees\n" in cli("notes")[0]
    cli("undo")
    assert "Keeps bees (undone)" in cli("notes", "--history")[0]
    assert cli("forget", line)[0].startswith("Forgot the line.")


@pytest.mark.usefixtures("with_encoder")
def test_outreach_is_polled_and_acknowledged(cli, open_store):
    store = open_store(cli.store)
    store.assistant("default", outreach=True)
    store.memory("me").add("I have a job interview on Friday", at="2026-03-02T12:00")
    assert store.settle()
    assert cli.json("configure", "--quiet-hours", "22-7", "--timezone", "UTC")["quiet_hours"] == ["22:00", "07:00"]
    assert "of 5: they have it planned" in cli("thoughts", "--now", "2026-03-06T08:00")[0]
    [message] = cli.json("outreach", "--everyone", "--now", "2026-03-06T08:00")
    cli("acknowledge", message["id"])
    assert store.memory(message["person"]).messages()[-1].text == message["text"]


@pytest.mark.usefixtures("with_llm")
def test_chat_outlives_a_failed_turn(cli, llm_server):
    llm_server.script(500, 500, "Lovely")  # with tools, and without
    turns = cli.json("chat", input=b"Hello\n" + b"word " * 4_000 + b"\nI keep bees\n", code=1)["turns"]
    assert "HTTP 500" in turns[0]["error"]
    assert "too large for the budget" in turns[1]["error"]
    assert turns[2]["reply"] == "Lovely"
