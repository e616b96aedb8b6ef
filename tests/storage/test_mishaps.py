"""A full disk, a folder that cannot be written, and damage. Each says what it is, and has a way back."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from langsyne import StoreError
from langsyne.storage import schema

PAGE = 4_096
embedded = pytest.mark.parametrize("location", ["sqlcipher"], indirect=True)


def problems(store):
    return [check.part for check in store.check() if check.problem]


@pytest.fixture
def state(store, memory, tell):
    """Fills the memory. Returns what it shows, from any store that holds it."""
    tell("2026-01-15 I work at Alder.", "2026-02-01 I keep bees.", "2026-02-02 I own a tuba.")
    memory.correct(memory.facts(attribute="employer")[0].id, "Birch")
    memory.forget("m2")
    memory.pin("Likes short answers.")
    assert store.settle()
    return lambda memory: (memory.recall("Where do I work?"), memory.facts(history=True), memory.brief())


def scribble_on(store, table):
    """Closes the store, and spoils the table's first page."""
    with store._runtime.database.read() as connection:
        page = connection.exec_driver_sql("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).scalar()
    store.close()
    with Path(store.location, "langsyne.db").open("r+b") as file:
        file.seek((page - 1) * PAGE + 100)
        file.write(b"\xff" * 64)


def test_a_sound_store_has_no_problem_and_a_repair_changes_nothing(store, memory, state, rows_of):
    memory.add([{"role": "system", "content": "Be brief"}, "🐝", {"role": "assistant", "tool_calls": [{"name": "f"}]}])
    assert store.settle()
    rows = rows_of(store)
    assert problems(store) == []
    store.repair()
    assert rows_of(store) == rows


DAMAGE = {
    "torn terms": schema.index_entries.update().values(terms=b"torn!"),
    "a lost entry": schema.index_entries.delete().where(schema.index_entries.c.seq == 1),
    "torn vectors": schema.passage_vectors.update().values(bits=b"torn!"),
    "lost tokens": schema.token_vectors.delete(),
    "a torn digest": schema.digests.update().values(content=[[["torn"]]]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_rows_are_found_and_derived_again(open_store, location, store, memory, state, damage):
    before = state(memory)
    with store._runtime.database.write() as connection:
        connection.execute(DAMAGE[damage])
    reopened = open_store(location)
    if damage in ("torn terms", "a lost entry", "torn vectors"):
        with pytest.raises(StoreError, match=r"index is damaged.*doctor --repair"):
            reopened.memory("dana").recall("bees")
    assert problems(reopened) == ["index"]
    reopened.repair()
    assert reopened.settle()
    assert (problems(reopened), state(reopened.memory("dana"))) == ([], before)


@embedded
def test_a_damaged_page_of_the_index_is_left_behind(open_store, location, store, memory, state):
    before = state(memory)
    scribble_on(store, "index_entries")
    store = open_store(location)
    memory = store.memory("dana")
    with pytest.raises(StoreError, match="doctor --repair"):
        memory.recall("bees")
    assert problems(store) == ["file"]
    with open_store(location), pytest.raises(StoreError, match="close the other programs"):
        store.repair()
    store.repair()
    assert store.settle()
    assert (problems(store), state(memory)) == ([], before)
    memory.add({"id": "m2", "content": "I own a tuba."})
    assert memory.messages(id="m2") == []
    assert not [path for path in Path(location).iterdir() if path.is_dir()]


@embedded
def test_a_damaged_journal_is_left_as_it_is(open_store, location, store, state):
    scribble_on(store, "messages")
    file = Path(location, "langsyne.db")
    before = file.read_bytes()
    with open_store(location) as store, pytest.raises(StoreError, match=r"journal itself.*backup"):
        store.repair()
    assert file.read_bytes() == before


@embedded
def test_a_full_disk_loses_nothing_and_work_goes_on_once_there_is_room(open_store, location, store, python):
    store.close()
    script = """
        import itertools, resource
        memory = langsyne.open(sys.argv[1], encoder=False, worker=False).memory("dana")
        _, unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, unlimited))
        try:
            for stored in itertools.count():
                memory.add(f"parcel {stored} " * 100)
        except langsyne.StoreError as error:
            print(error)
        print(stored, len(memory.messages()), len(memory.recall("parcel", limit=1).evidence))
        resource.setrlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
        memory.add("there is room again")
    """
    error, counts = python.run(script, location).splitlines()
    stored, listed, found = map(int, counts.split())
    assert "free some space" in error
    assert (listed, found) == (stored, 1)
    reopened = open_store(location)
    assert (reopened.status().messages, problems(reopened)) == (stored + 1, [])


@embedded
@pytest.mark.parametrize("locked", ["*", "langsyne.db"])
def test_a_read_only_store_says_so_and_works_once_it_is_writable(location, store, memory, locked):
    def langsyne(*arguments):
        bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []  # or root writes anyway
        command = [*bound, sys.executable, "-m", "langsyne", "--store", location, *arguments]
        environment = os.environ | {"LANGSYNE_ENCODER": "none"}
        done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=False)
        return done.returncode, done.stdout + done.stderr

    store.close()
    for path in [*Path(location).glob(locked), *([Path(location)] if locked == "*" else [])]:
        path.chmod(0o500)
    for code, said in (langsyne("add", "I keep bees"), langsyne("doctor")):
        assert (code, "writable" in said, "Traceback" in said) == (1, True, False), said
    for path in [Path(location), *Path(location).iterdir()]:
        path.chmod(0o700)
    assert langsyne("add", "I keep bees")[0] == 0
