"""A full disk, a folder that cannot be written, and damage. Each says what it is, and has a way back."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from langsyne import StoreError
from langsyne.storage import locking, schema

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
def test_an_emptied_file_is_an_error_and_no_new_store(open_store, location, store, memory, files_of):
    memory.add("I keep bees")
    os.truncate(Path(location, "langsyne.db"), 0)
    files = files_of(Path(location))
    assert problems(store) == ["file"]
    with pytest.raises(StoreError, match=r"emptied.*backup"):
        open_store(location)
    Path(location, "langsyne.db").unlink()
    with pytest.raises(StoreError, match="missing, though its log is there"):
        open_store(location)
    assert files_of(Path(location))["langsyne.db-wal"] == files["langsyne.db-wal"]


@embedded
@pytest.mark.parametrize("cut", [PAGE, 100])
def test_a_file_that_was_cut_short_is_read_and_repaired(open_store, location, store, memory, state, cut):
    before = state(memory)
    store.close()
    os.truncate(file := Path(location, "langsyne.db"), file.stat().st_size - cut)
    store = open_store(location)
    memory = store.memory("dana")
    assert (problems(store), state(memory)) == (["file"], before)
    store.repair()
    memory.add({"role": "system", "content": "Be brief"})
    assert store.settle()
    assert (problems(store), memory.facts(history=True)) == ([], before[1])


@embedded
def test_a_damaged_journal_gives_up_every_row_that_can_be_read(open_store, location, tmp_path, run_langsyne):
    with open_store(location, encoder=False) as store:
        store.memory("me").add([{"id": str(n), "content": f"parcel {n} " * 60} for n in range(120)])
        store.memory("me").pin("Likes short answers.")
        aes = algorithms.AES(bytes.fromhex(store.encryption_key()))
    data = bytearray((file := Path(location, "langsyne.db")).read_bytes())
    plain = Cipher(aes, modes.CBC(bytes(16))).decryptor().update(data)  # all but the first block of each page
    pages = {at: plain[at : at + PAGE] for at in range(0, len(data), PAGE)}
    spoilt = [at for at, page in pages.items() if any(f"parcel {n} ".encode() in page for n in (20, 70, 119))]
    kept = {str(n) for n in range(120) if not any(f"parcel {n} ".encode() in pages[at] for at in spoilt)}
    for at in spoilt:
        data[at + 100] ^= 1
    file.write_bytes(data)

    store = open_store(location, encoder=False)
    with pytest.raises(StoreError, match="backup --salvage"):
        store.repair()
    assert store.backup(tmp_path / "saved", salvage=True) == ["messages"]
    saved = open_store(tmp_path / "saved", encoder=False)
    assert {each.id for each in saved.memory("me").messages()} == kept
    assert (problems(saved), saved.memory("me").recall("parcel 50").evidence[0].message_id) == ([], "50")

    done = run_langsyne(["--store", location, "export"], env=dict(os.environ), text=True)
    assert (done.returncode, "some messages could not be read" in done.stderr) == (1, True)
    restored = saved.memory("again")
    assert restored.restore(map(json.loads, done.stdout.splitlines())) == len(kept) > 100
    assert "Likes short answers." in restored.brief().text


@embedded
def test_a_file_that_lost_part_of_its_list_of_tables_is_salvaged(open_store, location, store, memory, tmp_path):
    memory.add("I keep bees")
    aes = algorithms.AES(bytes.fromhex(store.encryption_key()))
    store.close()
    plain = Cipher(aes, modes.CBC(bytes(16))).decryptor().update((file := Path(location, "langsyne.db")).read_bytes())
    os.truncate(file, plain.rindex(b"CREATE INDEX") // PAGE * PAGE)
    open_store(location).backup(tmp_path / "saved", salvage=True)
    assert open_store(tmp_path / "saved").memory("dana").recall("bees").evidence[0].text == "I keep bees"


@embedded
def test_messages_outlive_the_row_of_their_memory(open_store, location, store, memory, tmp_path):
    memory.add("I keep bees")
    scribble_on(store, "memories")
    assert open_store(location).backup(tmp_path / "saved", salvage=True) == ["memories"]
    [found] = open_store(tmp_path / "saved", account="salvaged").memories()
    found.add("I row")
    assert [each.text for each in found.messages()] == ["I keep bees", "I row"]


def test_reads_go_on_beside_a_stopped_writer_and_a_write_says_why_not(open_store, location, store, memory, monkeypatch):
    memory.add("I keep bees")
    monkeypatch.setattr(locking, "WAIT_SECONDS", 0.05)
    impatient = location.replace("options=", "options=-clock_timeout%3D50+")
    with store._runtime.database.write() as stopped:
        stopped.execute(schema.memories.update().values(edits=1))
        stopped.execute(schema.jobs.update().values(failures=0))
        with open_store(impatient) as other:
            reader = other.memory("dana")
            assert reader.recall("bees").evidence
            assert (reader.brief(), list(reader.export())) == (memory.brief(), list(memory.export()))
            with pytest.raises(StoreError, match=r"another writer.*Ctrl-Z"):
                reader.add("I row")
    memory.add("I row")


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

    memory.add("Still in the log")
    if locked == "*":  # as a snapshot of a running store is
        location = shutil.copytree(location, f"{location}-copy", ignore=shutil.ignore_patterns("*-shm"))
    store.close()
    for path in [*Path(location).glob(locked), *([Path(location)] if locked == "*" else [])]:
        path.chmod(0o500)
    for code, said in (langsyne("add", "I keep bees"), langsyne("doctor")):
        assert (code, "writable" in said, "Traceback" in said) == (1, True, False), said
    code, said = langsyne("export", "--person", "dana")
    assert (code, "Still in the log" in said) == (0, True), said
    for path in [Path(location), *Path(location).iterdir()]:
        path.chmod(0o700)
    assert langsyne("add", "I keep bees")[0] == 0
