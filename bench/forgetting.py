"""What one person's forget costs everyone else in a large embedded store: python -m bench.forgetting [--mb 400]

The store is filled with bulk rows, which no model reads. One process adds messages without a pause, first alone and
then while another forgets a message and settles. The figure is its worst add, in ordinary adds.
"""

import argparse
import multiprocessing
import os
import secrets
import statistics
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

import langsyne
from bench.places import bytes_in, peak_of
from langsyne.storage import schema

_ORDINARY_ADDS = 500
_FORGETS = 5
_ROWS_A_MEMORY, _ROW_CHARACTERS = 2_000, 1_200


def fill(folder: str, megabytes: int) -> None:
    with langsyne.open(folder, encoder=False, worker=False) as store:
        database = store._runtime.database
        while bytes_in(Path(folder)) < megabytes * 10**6:
            store.memory(person := secrets.token_hex(8)).configure(timezone="UTC")
            with database.write() as connection:
                memory_id = connection.execute(schema.memories.select().filter_by(person=person)).one().id
                common = {"memory_id": memory_id, "role": "user", "utc_offset": 0, "text": "x" * _ROW_CHARACTERS}
                rows = [
                    {"id": secrets.token_hex(10), **dict.fromkeys(("seq", "position", "said_at", "recorded_at"), seq)}
                    for seq in range(_ROWS_A_MEMORY)
                ]
                connection.execute(schema.messages.insert().values(common), rows)


def forget_when_told(folder: str, pipe: Connection) -> None:
    with langsyne.open(folder, encoder=False, worker=False) as store:
        memory = store.memory("dana")
        ids = memory.add([f"I keep {number} hives of bees." for number in range(100)])
        pipe.send("ready")
        for id_ in ids[:_FORGETS]:
            pipe.recv()
            began, written = time.perf_counter(), _bytes_written()
            memory.forget(id_)
            assert memory.settle()
            pipe.send((time.perf_counter() - began, _bytes_written() - written, peak_of()))


def measure(folder: str) -> None:
    ours, theirs = multiprocessing.Pipe()
    forgetter = multiprocessing.get_context("spawn").Process(target=forget_when_told, args=(folder, theirs))
    forgetter.start()
    ours.recv()
    with langsyne.open(folder, encoder=False, worker=False) as store:

        def add() -> float:
            began = time.perf_counter()
            store.memory("ines").add("I went rowing on the river this morning.")
            return time.perf_counter() - began

        add()
        alone = [add() for _ in range(_ORDINARY_ADDS)]
        ordinary = statistics.median(alone)
        print(f"An ordinary add: {ordinary * 1e3:.1f} ms; the worst with no forget: {max(alone) / ordinary:.0f} adds")
        for _ in range(_FORGETS):
            ours.send("forget")
            worst = add()
            while not ours.poll():
                worst = max(worst, add())
            seconds, written, peak = ours.recv()
            cost = f"{seconds * 1e3:.0f} ms, {written / 10**6:.1f} MB written, {peak:.0f} MB of memory"
            print(f"Forget and settle: {cost}. The worst add: {worst * 1e3:.0f} ms, or {worst / ordinary:.0f} adds")
    forgetter.join()


def _bytes_written() -> int:
    counters = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counters["wchar"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mb", type=int, default=400)
    os.environ.setdefault("LANGSYNE_KEY", "0" * 64)
    with tempfile.TemporaryDirectory() as folder:
        fill(folder, parser.parse_args().mb)
        print(f"The store: {bytes_in(Path(folder)) / 10**6:.0f} MB")
        measure(folder)


if __name__ == "__main__":
    main()
