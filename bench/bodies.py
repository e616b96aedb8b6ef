"""The largest request bodies, each sent to a new server under caps on memory and CPU time: python -m bench.bodies

Each must be served or refused, and the server must answer afterwards.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import repeat

import langsyne
from bench.limits import MOST_BYTES, MOST_SECONDS, prose
from bench.places import peak_of
from langsyne import limits

_MEGABYTE = 2**20


def filled(start: str, piece: str, end: str) -> list[bytes]:
    """JSON of the largest size, with a list of one piece."""
    count = (limits.REQUEST_BYTES - len(start) - len(end)) // (len(piece.encode()) + 1)
    return [f"{start}{f'{piece},' * (count - 1)}{piece}{end}".encode()]


def batch() -> list[bytes]:
    text = prose(limits.BATCH_CHARACTERS // limits.BATCH_MESSAGES)
    body = json.dumps({"messages": [{"role": "user", "content": text}] * limits.BATCH_MESSAGES})
    return [body.ljust(limits.REQUEST_BYTES).encode()]


_INGEST, _IMPORT, _MESSAGES = "/api/v1/ingest", "/api/v1/import", '{"messages":['
_CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"remember","arguments":{"text":['
_NESTED = "[" * 20 + "]" * 20
_WIDE_OBJECT = '{"🙂":"🙂 and some more words"}'  # two values in 34 bytes: nearly the most that a body may hold

CASES: dict[str, tuple[str, Callable[[], Iterable[bytes]]]] = {
    "A full batch": (_INGEST, batch),
    "Small objects": (_INGEST, lambda: filled(_MESSAGES, _WIDE_OBJECT, "]}")),
    "Nested lists": (_INGEST, lambda: filled(_MESSAGES, _NESTED, "]}")),
    "Small objects, to MCP": ("/mcp", lambda: filled(_CALL, _WIDE_OBJECT, "]}}}")),
    "Nested lists, to MCP": ("/mcp", lambda: filled(_CALL, _NESTED, "]}}}")),
    "An upload of zeros": (_IMPORT, lambda: repeat(bytes(_MEGABYTE), limits.UPLOAD_BYTES // _MEGABYTE)),
}


@contextmanager
def capped_server(folder: str) -> Iterator[tuple[int, HTTPConnection]]:
    caps = ["prlimit", f"--data={MOST_BYTES}", f"--cpu={MOST_SECONDS}"]
    command = [*caps, sys.executable, "-m", "langsyne", "serve", "--store", folder, "--port", "0", "--no-worker"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            address = next(found[0] for line in process.stdout if (found := re.search(r"127\.0\.0\.1:\d+", line)))
            with closing(HTTPConnection(address, timeout=10 * MOST_SECONDS)) as connection:
                yield process.pid, connection
        finally:
            process.kill()


def attempt(path: str, body: Iterable[bytes]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        with langsyne.open(folder, worker=False, llm=False) as store:
            headers = {"Authorization": f"Bearer {store.create_key()}", "Content-Type": "application/json"}
        with capped_server(folder) as (pid, connection):
            started = time.perf_counter()
            connection.request("POST", path, body, headers | {"Accept": "application/json, text/event-stream"})
            reply = connection.getresponse()
            last_line, seconds = reply.read().splitlines()[-1].decode(), time.perf_counter() - started
            connection.close()
            connection.request("GET", "/readyz")
            if reply.status >= 500 or "internal_error" in last_line or connection.getresponse().status != 200:
                sys.exit(f"the server failed: {last_line}")
            return f"{reply.status} {last_line:.130} | {seconds:.1f} s | {peak_of(pid):.0f} MB"


def main() -> None:
    os.environ.setdefault("LANGSYNE_KEY", "0" * 64)
    print("| Body | Reply | Time | Peak memory |", "|---" * 4 + "|", sep="\n")
    for name in sys.argv[1:] or CASES:
        path, body = CASES[name]
        print(f"| {name} | {attempt(path, body())} |", flush=True)


if __name__ == "__main__":
    main()
