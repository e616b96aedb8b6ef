"""Several processes on one store, and one that dies. Bulk turns are the assistant's, which are quick to read."""

from concurrent.futures import ThreadPoolExecutor

from langsyne.storage import schema


def test_four_processes_make_a_store_together_and_lose_nothing(open_store, location, python, tiny_encoder):
    script = """
        print("ready", flush=True)
        input()
        with langsyne.open(sys.argv[1], encoder=sys.argv[2]) as store:
            for number in range(60):
                store.memory("dana").add({"role": "assistant", "content": f"turn {number}"}, conversation=sys.argv[3])
    """
    folder = tiny_encoder()
    writers = [python.start(script, location, folder, name) for name in "abcd"]
    for writer in writers:
        assert writer.stdout.readline() == "ready\n"
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [(*writer.communicate(), writer.returncode) for writer in writers] == [("", "", 0)] * 4
    store = open_store(location, encoder=folder)
    assert store.settle()
    assert (store.status().messages, store.status().unencoded) == (240, 0)
    for name in "abcd":
        assert [turn.text for turn in store.memory("dana").messages(name)] == [f"turn {n}" for n in range(60)]


def test_threads_that_add_recall_and_forget_at_once_agree_in_the_end(open_store, location, tiny_encoder, ranked):
    store = open_store(location, encoder=tiny_encoder(), worker=True)
    memory = store.memory("dana")

    def churn(name):
        for number in range(8):
            text = f"figs {name}{number}"
            [id_] = memory.add(text, conversation="c")
            assert text in ranked(memory, text, limit=100)
            if number % 2:
                memory.forget(id_)
                assert text not in ranked(memory, text, limit=100)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(churn, "abcd"))
    assert store.settle()
    assert sorted(ranked(memory, "figs", limit=100)) == [f"figs {name}{n}" for name in "abcd" for n in (0, 2, 4, 6)]


def test_a_killed_writer_and_a_damaged_index_lose_no_turn(open_store, location, python, tiny_encoder, rows_of, ranked):
    script = """
        import itertools
        memory = langsyne.open(sys.argv[1], worker=False).memory("dana")
        for batch in itertools.count():
            turns = [{"role": "assistant", "content": f"parcel p{batch}x{number}"} for number in range(100)]
            memory.add(turns, app=str(batch))
            print(batch, flush=True)
    """
    writer = python.start(script, location)
    acknowledged = [int(writer.stdout.readline()) for _ in range(10)]
    writer.kill()
    acknowledged += map(int, writer.stdout.read().split())
    store = open_store(location, encoder=tiny_encoder())
    memory = store.memory("dana")
    assert len(memory.messages()) in (100 * len(acknowledged), 100 * (len(acknowledged) + 1))
    assert store.settle()
    sizes = {name: len(rows) for name, rows in rows_of(store).items()}
    before = memory.recall("parcel p3x33"), memory.brief()
    with store._runtime.database.write() as connection:
        for table in (table for feature in store._runtime.journal.features() for table in feature.tables):
            connection.execute(table.delete().where(table.c.seq % 2 == 0) if "seq" in table.c else table.delete())
        connection.execute(schema.index_entries.update().values(terms=b"torn!"))
    memory.rebuild()
    assert store.settle()
    assert {name: len(rows) for name, rows in rows_of(store).items()} == sizes
    assert (memory.recall("parcel p3x33"), memory.brief()) == before
    for batch in acknowledged:
        assert set(ranked(memory, "parcel", app=str(batch), limit=100)) == {f"parcel p{batch}x{n}" for n in range(100)}
