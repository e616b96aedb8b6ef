"""A backup is a whole store, whatever is going on while it is made."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from langsyne import InvalidInput, StoreError


def test_a_backup_holds_every_row_and_can_be_used(open_store, location, store, memory, tmp_path, rows_of, files_of):
    store.assistant("coach", role="A career coach")
    open_store(location, account="other").memory("ines").add("I row")
    memory.configure(timezone="Asia/Tokyo")
    memory.add(["I keep bees", {"id": "m", "content": "I own a tuba"}], conversation="c", metadata={"n": 1})
    memory.end("c")
    memory.forget("m")
    store.settle()
    store.backup(tmp_path / "deep" / "backup")
    assert b"bees" not in b"".join(files_of(tmp_path / "deep").values())
    copy = open_store(tmp_path / "deep" / "backup")
    assert {name: len(rows) for name, rows in rows_of(copy).items()} == {
        name: len(rows) for name, rows in rows_of(store).items()
    }
    assert list(copy.memory("dana").export()) == list(memory.export())
    assert copy.memory("dana").recall("bees") == memory.recall("bees")
    copy.memory("new").add("hello")
    assert copy.settle()


def test_a_backup_made_among_writers_is_one_moment(open_store, location, tmp_path, tiny_encoder, eventually, ranked):
    options = {"encoder": tiny_encoder()}
    store = open_store(location, worker=True, **options)
    acknowledged, stop = [], threading.Event()

    def write(person):
        while not stop.wait(0.005):
            acknowledged.extend(store.memory(person).add(["I asked about figs", "and was told of figs"]))

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(write, person) for person in ("ana", "bo")]
        try:
            eventually(lambda: len(acknowledged) >= 20)
            before = set(acknowledged)
            store.backup(tmp_path / "backup")
        finally:
            stop.set()
        assert [writer.result() for writer in writers] == [None, None]
    copy = open_store(tmp_path / "backup", **options)
    assert not any(job.running for job in copy.status().jobs)
    assert before <= {message.id for memory in copy.memories() for message in memory.messages()}
    assert copy.settle()
    assert copy.status().unencoded == 0
    for memory in copy.memories():
        assert len(memory.messages()) % 2 == 0
        assert len(ranked(memory, "figs", limit=1_000)) == min(len(memory.messages()), 1_000)


def test_an_embedded_stores_backup_has_its_key(open_store, tmp_path):
    store = open_store(tmp_path / "store")
    (tmp_path / "empty").mkdir()
    store.backup(tmp_path / "empty")
    assert open_store(tmp_path / "empty").encryption_key() == store.encryption_key()


def test_a_backup_overwrites_nothing_and_a_failed_one_leaves_nothing(store, tmp_path):
    target = tmp_path / "target"
    target.mkdir()
    (target / "notes.txt").write_text("mine")
    for taken in (target, target / "notes.txt"):
        with pytest.raises(InvalidInput, match="already exists"):
            store.backup(taken)
    with pytest.raises(StoreError, match="cannot write"):
        store.backup(target / "notes.txt" / "below")
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.backup(target / "backup")
    assert [(path.name, path.read_text()) for path in target.iterdir()] == [("notes.txt", "mine")]
