"""Input at each stated limit, and just past it, under caps on memory and CPU time: python -m bench.limits

What is at a limit must be stored, learned from and recalled. What is past it must be refused.
"""

import io
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable

import langsyne
from bench.places import peak_of
from langsyne import Memory, Store, limits
from langsyne.importers import import_files

MOST_BYTES, MOST_SECONDS = 2**30, 180

_SENTENCE = "I met Ines in Porto last Friday, and my exam is on 3 May. "


def prose(characters: int) -> str:
    return (_SENTENCE * (characters // len(_SENTENCE) + 1))[:characters]


def names(count: int) -> list[str]:
    return [f"name {number}" for number in range(count)]


def nested(levels: int) -> dict[str, object]:
    return {"k": nested(levels - 1) if levels > 1 else "x"}


def zipped(files: int, depth: int = 1, padding: int = 0) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        if depth > 1:
            archive.writestr("inner.zip", zipped(files, depth - 1))
        else:
            archive.writestr("notes.txt", _SENTENCE + "\n" * (padding and padding - len(_SENTENCE)))
            for number in range(files - 1):
                archive.writestr(f"{number}.jpg", b"")
    return data.getvalue()


def _batch(characters: int) -> list[str]:
    whole, rest = divmod(characters, limits.MESSAGE_CHARACTERS)
    return [prose(limits.MESSAGE_CHARACTERS)] * whole + [prose(rest)] * bool(rest)


def _import(memory: Memory, content: bytes) -> None:
    report = import_files(memory, ("upload.zip", io.BytesIO(content)))
    if not report.new:
        raise langsyne.LimitExceeded(str(report))


CASES: dict[str, Callable[[Store, Memory, int], object]] = {
    "MESSAGE_CHARACTERS": lambda store, memory, size: memory.add(prose(size)),
    "BATCH_MESSAGES": lambda store, memory, size: memory.add(names(size)),
    "BATCH_CHARACTERS": lambda store, memory, size: memory.add(_batch(size)),
    "METADATA_CHARACTERS": lambda store, memory, size: memory.add("x", metadata={"k": prose(size - len('{"k": ""}'))}),
    "NESTING": lambda store, memory, size: memory.add("x", metadata=nested(size)),
    "QUERY_CHARACTERS": lambda store, memory, size: memory.recall(prose(size)),
    "RECALL_ITEMS": lambda store, memory, size: (memory.add(names(size)), memory.recall("name", limit=size)),
    "SCOPE_CHARACTERS": lambda store, memory, size: store.memory("猫" * size, "猫" * size).add("x"),
    "NAME_CHARACTERS": lambda store, memory, size: memory.add(dict.fromkeys(("id", "name", "content"), "猫" * size)),
    "ALIASES": lambda store, memory, size: memory.configure(aliases=names(size)),
    "TOPICS": lambda store, memory, size: store.assistant("default", never_learn=names(size)),
    "PINS": lambda store, memory, size: [memory.pin(prose(limits.PIN_CHARACTERS), key=key) for key in names(size)],
    "PIN_CHARACTERS": lambda store, memory, size: memory.pin(prose(size)),
    "THINKING_CALLS": lambda store, memory, size: store.assistant("default", thinking_calls=size),
    "SCREEN_CHARACTERS": lambda store, memory, size: memory.activity.record(prose(size), app="Notes", title="x"),
    "URL_CHARACTERS": lambda store, memory, size: memory.activity.record("x", app="Notes", title=prose(size)),
    "ACTIVITY_RULES": lambda store, memory, size: [memory.activity.deny(name) for name in names(size)],
    "ARCHIVE_FILES": lambda store, memory, size: _import(memory, zipped(size)),
    "ARCHIVE_NESTING": lambda store, memory, size: _import(memory, zipped(1, depth=size)),
    "ARCHIVE_FREE_BYTES": lambda store, memory, size: _import(memory, zipped(1, padding=size)),
}


def attempt(name: str) -> str:
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    with tempfile.TemporaryDirectory() as folder, langsyne.open(folder, worker=False, llm=False) as store:
        memory, size, started = store.memory("dana"), getattr(limits, name), time.perf_counter()
        memory.add(_SENTENCE)
        CASES[name](store, memory, size)
        called = time.perf_counter()
        assert store.settle(), store.status().jobs
        memory.recall("When is my exam?"), memory.brief()
        settled = time.perf_counter()
        try:
            CASES[name](store, memory, size + 1)
        except langsyne.InvalidInput:
            return f"{size:,} | {called - started:.1f} s | {settled - called:.1f} s | {peak_of():.0f} MB"
    sys.exit("input past the limit was not refused")


def main() -> None:
    if len(sys.argv) > 1:
        print(attempt(sys.argv[1]))
        return
    os.environ.setdefault("LANGSYNE_KEY", "0" * 64)
    print("| Limit | Size | The calls | Learning and reading | Peak memory |", "|---" * 5 + "|", sep="\n")
    failed = False
    for name in CASES:
        done = subprocess.run([sys.executable, "-m", "bench.limits", name], capture_output=True, text=True, check=False)
        failed |= bool(done.returncode)
        print(f"| {name} | {done.stdout.strip() or f'FAILED {done.returncode} {done.stderr[-300:]}'} |", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
