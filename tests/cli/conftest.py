import json
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

PATIENCE = 120


class Command:
    """The real command in a process of its own. The encoder is off unless a test asks for it, to save time."""

    def __init__(self, folder, stack, run):
        self.folder = folder
        self.store = folder / "store"
        self.env = {"LANGSYNE_STORE": self.store, "LANGSYNE_ENCODER": "none", "TZ": "UTC", "PYTHONUTF8": "1"}
        self._stack, self._run = stack, run

    def _place(self, env):
        variables = {name: str(value) for name, value in (os.environ | self.env | (env or {})).items() if value}
        return {"env": variables, "cwd": self.folder}

    def start(self, *arguments, env=None, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        command = [sys.executable, "-m", "langsyne", *map(str, arguments)]
        process = self._stack.enter_context(subprocess.Popen(command, **self._place(env), **streams))
        self._stack.callback(process.kill)
        return process

    def __call__(self, *arguments, code=0, input=b"", env=None, stdin=None):
        """Returns stdout and stderr."""
        source = {"input": input} if stdin is None else {"stdin": stdin}
        process = self._run(map(str, arguments), timeout=PATIENCE, **self._place(env), **source)
        out, err = process.stdout.decode(), process.stderr.decode()
        assert "Traceback" not in err
        assert process.returncode == code, err
        return out, err

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options)[0])

    def texts(self, *arguments):
        return [message["text"] for message in self.json("messages", *arguments)]


@pytest.fixture
def cli(tmp_path, run_langsyne):
    with ExitStack() as stack:
        yield Command(tmp_path, stack, run_langsyne)


@pytest.fixture
def with_encoder(cli, encoder):
    del cli.env["LANGSYNE_ENCODER"]


@pytest.fixture
def filled(cli, open_store):
    """Three messages in two conversations, and the memory that holds them."""
    memory = open_store(cli.store, encoder=False).memory("me")
    memory.add(
        [
            {"id": "tuba", "content": "I own a tuba", "at": "2026-02-05T09:00+01:00", "conversation": "music"},
            {
                "id": "reply",
                "role": "assistant",
                "content": "How loud",
                "at": "2026-02-05T09:01+01:00",
                "conversation": "music",
            },
            {"id": "bike", "content": "My bike is red", "at": "2026-03-01T12:00Z", "app": "mail", "metadata": {"n": 3}},
        ]
    )
    return memory
