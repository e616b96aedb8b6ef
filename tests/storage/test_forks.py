"""Forked processes, as gunicorn's preload and multiprocessing make them."""

import os

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

FORKING = """
    import multiprocessing, threading, time
    context, options = multiprocessing.get_context("fork"), {"encoder": False}
    parent_closed, stop = context.Event(), threading.Event()
    store = langsyne.open(sys.argv[1], **options)
    memory = store.memory("dana")
    memory.add({"id": "old", "content": "I keep bees"})

    def chatter():
        while not stop.is_set():
            store.memory("ines").add("hello")
            store.memory("ines").recall("hello")

    def inherit(name):
        assert memory.messages(id="old")
        memory.add({"id": name, "content": "I own a tuba"})
        assert "langsyne-worker" in [thread.name for thread in threading.enumerate()]
        assert memory.recall("tuba").evidence
        store.close()

    def open_anew():
        own = langsyne.open(sys.argv[1], worker=False, **options).memory("dana")
        parent_closed.wait()
        own.add([{"id": f"late{number}", "content": "I row"} for number in range(2)])
        own.forget("old")

    (thread := threading.Thread(target=chatter)).start()
    children = [context.Process(target=inherit, args=[name]) for name in "abc"] + [context.Process(target=open_anew)]
    for child in children:
        child.start()
    for child in children[:3]:
        child.join()
    stop.set()
    thread.join()
    memory.add({"id": "parent", "content": "I still work"})
    store.close()
    parent_closed.set()
    children[3].join()
    print(*(child.exitcode for child in children))
"""


def test_children_use_an_inherited_store_or_their_own_and_nothing_is_lost(open_store, location, python):
    open_store(location).close()
    assert python.run(FORKING, location) == "0 0 0 0"
    store = open_store(location)
    assert {each.id for each in store.memory("dana").messages()} == {"a", "b", "c", "parent", "late0", "late1"}
    assert [check.part for check in store.check() if check.problem] == []


def test_a_fork_that_runs_no_hooks_reconnects_or_is_refused(open_store, location, python):
    script = """
        import ctypes, os
        memory = langsyne.open(sys.argv[1], encoder=False, worker=False).memory("dana")
        memory.add("before")
        if ctypes.PyDLL(None).fork() == 0:
            try:
                memory.add("child")
            except langsyne.StoreError as error:
                print(error, flush=True)
            os._exit(0)
        os.wait()
        memory.add("after")
    """
    open_store(location).close()
    said, texts = python.run(script, location), [each.text for each in open_store(location).memory("dana").messages()]
    if "://" in location:
        assert (said, texts) == ("", ["before", "child", "after"])
    else:
        assert ("only after the fork" in said, texts) == (True, ["before", "after"])
