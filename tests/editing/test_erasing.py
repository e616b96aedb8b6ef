"""What erasing leaves: the person's protections, and hashes that stop a client's history."""


def history(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def texts(memory):
    return [message.text for message in memory.messages()]


def test_protections_outlast_an_erasure_and_nothing_else_does(store, memory):
    memory.activity.record("The launch is on Thursday", app="Zorvan", title="general")
    memory.activity.deny("Signal")
    memory.activity.pause()
    memory.configure(outreach=False, redact_contacts=True, aliases=["Zorvana"], share_activity=True)
    for erase in (memory.erase, lambda: store.erase("dana")):
        erase()
        policy, settings = memory.activity.policy(), memory.settings()
        assert (policy.paused, policy.denied_apps, policy.share_activity) == (True, ["Signal"], False)
        assert (settings.outreach, settings.redact_contacts) == (False, True)
        assert "Zorvan" not in str(list(store.export()))
    memory.activity.resume()
    assert memory.activity.record("Hello", app="Signal", title="Ines") is None


def test_a_client_cannot_resend_what_was_erased_but_a_restore_and_an_import_work(store, memory):
    said = ["I own a tuba", "Which kind?", "I take zorvaline", "Since when?"]
    memory.relay(history(*said[:3])).add_reply(said[3])
    records = list(memory.export())
    memory.forget(memory.messages()[0].id)
    assert [memory.erase(), memory.erase()] == [3, 0]
    assert "zorvaline" not in str(list(store.export()))
    assert (store.memories(), store.status().memories) == ([], 0)
    memory.relay(history(*said, "I keep bees"))
    assert texts(memory) == ["I keep bees"]
    memory.erase()
    assert memory.restore(records) == 4
    memory.erase()
    memory.add(history(*said), conversation="imported", at="2026-01-01")
    assert texts(memory) == said
