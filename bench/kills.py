"""Kill four writers at random moments, and see what is left: python -m bench.kills [--kills 200] [--postgres URL]

Each writer opens a store that may not exist yet, and adds, learns and forgets until it is killed. It logs what it is
about to do and what was acknowledged. Every so many kills the store is examined, and a new one is begun.
"""

import argparse
import multiprocessing
import os
import random
import secrets
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import langsyne
from bench.places import new_place
from langsyne.storage import migrations, schema

WRITERS = 4
_KILLS_A_STORE = 10
_PEOPLE = "dana", "ines"  # so two writers share each memory
_LONGEST_WAIT = 0.5  # seconds between kills
STAGES = "opening", "migrating", "adding", "learning", "forgetting"


def message(marker: str) -> dict[str, str]:
    return {"id": marker, "content": f"I have a cat called {marker}. My exam is on Friday.", "conversation": "c"}


def write(location: str, log: Path, person: str, seed: int) -> None:
    chance, kept, lines = random.Random(seed), [], log.open("a", buffering=1)
    upgrade = migrations.upgrade
    migrations.upgrade = lambda connection: (print("migrating", file=lines), upgrade(connection))
    print("opening", file=lines)
    store = langsyne.open(location, worker=False, llm=False)
    with store._runtime.database.write() as connection:  # or the dead would hold their jobs for twenty seconds
        connection.execute(schema.jobs.update().values(held_until=1))
    memory = store.memory(person)
    while True:
        if (draw := chance.random()) < 0.65:
            markers = [f"Zq{secrets.token_hex(6)}" for _ in range(chance.randint(1, 3))]
            print("adding", file=lines)
            memory.add(list(map(message, markers)))
            lines.write("".join(f"added {person} {marker}\n" for marker in markers))
            kept += markers
        elif draw < 0.95 and kept:
            marker = kept.pop(chance.randrange(len(kept)))
            print("forgetting", person, marker, file=lines)
            memory.forget(marker)
            print("forgot", person, marker, file=lines)
        elif draw >= 0.95:
            print("learning", file=lines)
            memory.settle(timeout=0.01)


def kill_writers(location: str, logs: Path, kills: int, chance: random.Random) -> Counter[str]:
    """What each was doing as it died. A store's first kill waits for its migration, which is soon over."""
    context, numbers, stages = multiprocessing.get_context("forkserver"), count(), Counter[str]()
    context.set_forkserver_preload(["langsyne.storage.migrations", "langsyne.storage.postgres", "bench.places"])

    def start(person: str) -> tuple[multiprocessing.Process, Path, str]:
        (log := logs / str(next(numbers))).touch()
        process = context.Process(target=write, args=(location, log, person, chance.getrandbits(32)), daemon=True)
        process.start()
        return process, log, person

    def stage(log: Path) -> str:
        lines = (line.partition(" ")[0] for line in reversed(log.read_text().splitlines()))
        return next((each for each in lines if each in STAGES), "opening")

    writers = [start(_PEOPLE[place % 2]) for place in range(WRITERS)]
    for left in range(kills, 0, -1):
        place, deadline = chance.randrange(len(writers)), time.monotonic() + 10
        while left == kills and time.monotonic() < deadline:
            if migrating := [n for n, (_, log, _) in enumerate(writers) if "migrating" in log.read_text()]:
                place = migrating[0]
                break
        time.sleep(chance.uniform(0, 0.05 if left == kills else _LONGEST_WAIT))
        process, log, person = writers.pop(place)
        assert process.is_alive(), "a writer failed by itself"
        process.kill()
        process.join()
        stages[stage(log)] += 1
        if left > WRITERS:
            writers.append(start(person))
    return stages


def faults(location: str, logs: Path, totals: Counter[str]) -> Iterator[str]:
    events = [line.split() for log in logs.iterdir() for line in log.read_text().splitlines()]
    added, doomed, forgotten = (
        {(event[1], event[2]) for event in events if len(event) == 3 and event[0] == name}
        for name in ("added", "forgetting", "forgot")
    )
    totals.update({"acknowledged adds": len(added), "acknowledged forgets": len(forgotten)})
    with langsyne.open(location, worker=False, llm=False) as store:
        with store._runtime.database.write() as connection:
            connection.execute(schema.jobs.update().values(held_until=1, lease=None))
        for person, marker in forgotten:
            store.memory(person).add(message(marker))
        if not store.settle():
            yield f"work failed: {store.status().jobs}"
        yield from (f"{check.part}: {check.problem}" for check in store.check() if check.problem)
        for person, marker in added - doomed:
            if marker not in [item.message_id for item in store.memory(person).recall(marker).evidence]:
                yield f"{marker} was lost"
        with store._runtime.database.read() as connection:
            rows = str([connection.execute(table.select()).all() for table in schema.metadata.sorted_tables]).lower()
        yield from (f"{marker} came back" for _, marker in forgotten if marker.lower() in rows)
        for memory in store.memories():
            facts = memory.facts(history=True)
            memory.rebuild()
            if not memory.settle() or memory.facts(history=True) != facts:
                yield f"a rebuild changed the facts of {memory.person}"


def run(kills: int, server: str | None, seed: int = 0) -> tuple[Counter[str], list[str]]:
    chance, totals, found = random.Random(seed), Counter[str](), []
    for _ in range(max(kills // _KILLS_A_STORE, 1)):
        with new_place(server) as (location, _), tempfile.TemporaryDirectory() as logs:
            totals += kill_writers(location, Path(logs), _KILLS_A_STORE, chance)
            found += faults(location, Path(logs), totals)
    return totals, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--postgres", help="the URL of a scratch server, to use in place of folders")
    args = parser.parse_args()
    os.environ.setdefault("LANGSYNE_KEY", "0" * 64)
    totals, found = run(args.kills, args.postgres)
    print(dict(totals), *found, f"{len(found)} faults", sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
