import json
import re
import signal

import pytest

INITIALIZE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}

# Each run of a model, in whichever thread, makes noise as some libraries do.
CHATTER = """
    import atexit, os, sys

    def chatter(frame, event, _):
        if event == "call" and frame.f_code.co_name == "run" and "onnxruntime" in frame.f_code.co_filename:
            print("printed chatter")
            os.write(1, b"written chatter")

    import threading
    threading.setprofile(chatter)
    atexit.register(print, "last chatter")
"""
MAIN = "from langsyne.cli import main; main()"


def request(id_, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id_, "method": method, "params": params}, ensure_ascii=False).encode()


def tool(id_, name, **arguments):
    return request(id_, "tools/call", name=name, arguments=arguments)


def exchange(process, line):
    process.stdin.buffer.write(line + b"\n")
    process.stdin.flush()
    return json.loads(process.stdout.readline())


def text_of(reply):
    return reply["result"]["content"][0]["text"]


def test_the_official_client_uses_every_tool_while_the_server_learns(over_stdio, location, memory, eventually):
    call = over_stdio("--store", location, "--person", "dana", "--app", "desk")
    hints = {name: (t.annotations.read_only_hint, t.annotations.destructive_hint) for name, t in call.tools().items()}
    assert hints == {
        "remember": (False, False),
        **dict.fromkeys(("recall", "brief", "history"), (True, False)),
        **dict.fromkeys(("correct", "forget"), (False, True)),
    }
    [id_] = re.findall(r"id (\w+)", call("remember", text="I work at Alder"))
    eventually(lambda: "Alder" in call("brief"))
    assert call.resources() == ["langsyne://brief"]
    assert "Alder" in call.read()
    [fact] = re.findall(r"fact (f_\w+)", call("recall", query="Where do I work?"))
    call("correct", id=fact, text="I work at Cedar")
    assert "Alder" in call("history", app="desk")
    assert [message.text for message in memory.messages()] == ["I work at Alder", "I work at Cedar"]
    call("forget", id=id_)
    call("recall", query="Where do I work?", person="ana", fails=True)
    assert memory.messages() == [], "a correction goes with what it corrected"


def test_a_server_can_stand_in_for_the_store(url, over_stdio, store, tell):
    tell("2026-01-15 I live in Leeds")
    call = over_stdio("--url", url, "--read-only", "--companion", LANGSYNE_API_KEY=store.create_key(person="dana"))
    assert list(call.tools()) == ["recall", "brief", "history", "read_notes"]
    assert "0 of 800" in call("read_notes")
    for shown in (call("recall", query="Where do I live?"), call("history"), call("brief"), call.read()):
        assert "Leeds" in shown
    assert "read-only" in call("forget", id="m0", fails=True)


@pytest.mark.usefixtures("encoder")
def test_chatter_a_legacy_encoding_and_bad_lines_leave_the_stream_whole(python, location):
    server = python.start(MAIN, "mcp", "--store", location, preamble=CHATTER, env={"PYTHONIOENCODING": "cp1252"})
    assert "result" in exchange(server, request(1, "initialize", **INITIALIZE))
    assert text_of(exchange(server, tool(2, "remember", text="Đi Huế 🎻"))).startswith("Remembered")
    for line, expected in {
        b"\xff\xfe\x80": (None, -32700),
        tool(3, "remember", text="café").replace("é".encode(), b"\xe9"): (3, -32700),
        b"[" * 100_000: (None, -32700),
        b'{"id": "x"}': ("x", -32600),
    }.items():
        reply = exchange(server, line)
        assert (reply["id"], reply["error"]["code"]) == expected
    assert ": Đi Huế 🎻\n" in text_of(exchange(server, tool(4, "recall", query="Huế")))
    assert "caf" not in re.sub(r"id \w+", "", text_of(exchange(server, tool(5, "history"))))
    rest, errors = server.communicate(timeout=60)
    assert (rest, server.returncode) == ("", 0)
    assert all(f"{kind} chatter" in errors for kind in ("printed", "written", "last"))


def test_it_answers_before_any_model_loads_and_works_with_none(python, location, tmp_path):
    tell_what_is_loaded = """
        import os, sys

        def before_writing(frame, event, function):
            if event == "c_call" and function.__name__ == "write" and "stdio" in frame.f_code.co_filename:
                slow = {"onnxruntime", "tokenizers", "alembic", "huggingface_hub", "torch"}
                os.write(2, f"loaded {sorted(slow & set(sys.modules))}\\n".encode())

        import threading
        threading.setprofile(before_writing)
    """
    env = {"HF_HUB_CACHE": tmp_path / "empty", "HF_HUB_OFFLINE": 1}
    server = python.start(MAIN, "mcp", "--store", location, preamble=tell_what_is_loaded, env=env)
    assert exchange(server, request(1, "initialize", **INITIALIZE))["result"]["serverInfo"]["name"] == "langsyne"
    assert server.stderr.readline() == "loaded []\n"
    exchange(server, tool(2, "remember", text="I own a tuba"))
    found = text_of(json.loads(server.communicate(tool(3, "recall", query="Do I own a tuba?").decode(), 60)[0]))
    assert all(words in found for words in ("Supported", "Only keywords", "I own a tuba"))
    assert server.returncode == 0


def test_a_store_that_will_not_open_is_tried_again_until_a_signal_stops_the_server(python, tmp_path, open_store):
    server = python.start(MAIN, "mcp", "--store", tmp_path / "later", "--read-only")
    exchange(server, request(1, "initialize", **INITIALIZE))
    assert "there is no store" in server.stderr.readline()
    assert "the store cannot be reached" in text_of(exchange(server, tool(2, "history")))
    assert (
        "cannot be reached"
        in exchange(server, request(3, "resources/read", uri="langsyne://brief"))["error"]["message"]
    )
    open_store(tmp_path / "later").memory("me").add("I own a tuba")
    assert "tuba" in text_of(exchange(server, tool(4, "history")))
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 0
