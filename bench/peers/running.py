"""A system in a process of its own, on one core, answering calls."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

from bench.peers import trial


class Reply(NamedTuple):
    result: Any
    seconds: float


@dataclass(frozen=True)
class Running:
    process: subprocess.Popen
    errors: IO[str]

    def call(self, *call: Any) -> Reply:
        print(json.dumps(call, default=lambda moment: moment.isoformat()), file=self.process.stdin, flush=True)
        if line := self.process.stdout.readline():
            return Reply(*json.loads(line))
        self.errors.seek(0)
        sys.exit(self.errors.read()[-4_000:])


@contextmanager
def running(environment: Path, variables: dict[str, str], system: str, place: str) -> Iterator[Running]:
    one_core = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    command = [*one_core, environment / "bin/python", "-P", trial.__file__, system, place]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, env=variables, stderr=errors, **pipes) as process,
    ):
        yield Running(process, errors)
