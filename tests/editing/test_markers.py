"""After any mix of adding, replying, correcting, pinning, relaying and forgetting, a forgotten marker is nowhere and
every other marker is still there. LANGSYNE_TEST_SEEDS=50 tries more mixes."""

import os
import random
from pathlib import Path

import pytest
from storage.test_traces import every_page

SENTENCES = [
    "I work at {}.",
    "I live in {}.",
    "I speak {}.",
    "I'm allergic to {}.",
    "I have a cat called {}.",
    "My interview with {} is on Friday.",
    "The parcel went to {} by mistake.",
]
REPLIES = ["Good to know about {}.", "How is {} these days?", "You mentioned {} earlier."]
STEPS = 24


class Life:
    """Each statement has a marker of its own. Replies, and pins that are copies, repeat the marker."""

    def __init__(self, memory, clock, seed):
        self.memory, self.clock, self.chance = memory, clock, random.Random(seed)
        self.unused = [f"Zorv{a}{b}{c}ox" for a in "bdfkmnprtv" for b in "aeiou" for c in "kpt"]
        self.said, self.pinned, self.replied, self.forgotten = set(), set(), set(), set()
        self.corrected = {}  # the marker that each correction's marker overruled
        self.history, self.sent = [], []

    def step(self):
        self.clock.advance(minutes=self.chance.choice([1, 600]))
        steps = [self.add, self.add, self.relay, self.reply, self.correct, self.pin, self.forget, self.forget]
        self.chance.choice(steps if self.said else steps[:3])()
        if self.chance.random() < 0.7:
            assert self.memory.settle()

    def add(self):
        message = {"content": self._statements(), "at": self.clock(), "conversation": self.chance.choice("ab")}
        self.sent.append(message)
        self.memory.add(self.sent)  # as a second import does

    def relay(self):
        self.history.append({"role": "user", "content": (text := self._statements())})
        reply = {"role": "assistant", "content": self._reply(self._markers_in(text)[0])}
        self.memory.relay(self.history).add_reply(reply)
        self.history.append(reply)

    def reply(self):
        reply = {"role": "assistant", "content": self._reply(self.chance.choice(sorted(self.said)))}
        self.memory.add(reply, conversation=self.chance.choice("abc"))

    def correct(self):
        if facts := [each for each in self.memory.facts(attribute="employer") if each.value in self.said]:
            fact = self.chance.choice(facts)
            marker = self._new(self.said)
            self.corrected[marker] = self.corrected.get(fact.value, fact.value)
            self.memory.correct(fact.id, marker)

    def pin(self):
        copies = [each.text for each in self.memory.brief().profile if len(self._markers_in(each.text)) == 1]
        is_a_copy = copies and self.chance.random() < 0.5
        sentence = self.chance.choice(SENTENCES)
        self.memory.pin(self.chance.choice(copies) if is_a_copy else sentence.format(self._new(self.pinned)))

    def forget(self):
        marker = self.chance.choice(sorted((self.said | self.pinned) - self.corrected.keys()))
        going, how = {marker}, self.chance.choice(["fact", "message", "topic"])
        facts = [each for each in self.memory.facts() if each.value == marker]
        if marker in self.pinned:
            asked = {"id": next(pin.id for pin in self.memory.pins() if marker in pin.text)}
        elif how == "message":
            message = next(each for each in self.memory.messages() if each.role == "user" and marker in each.text)
            asked, going = {"id": message.id}, set(self._markers_in(message.text))
        else:
            asked = {"id": facts[0].id} if facts and how == "fact" else {"about": marker}
        going |= {right for right, wrong in self.corrected.items() if wrong in going}
        if self.chance.random() < 0.5:
            preview = self.memory.forget(**asked, preview=True)
            assert set(self._markers_in(" ".join(each.text for each in preview.passages))) == going - self.forgotten
            asked = {"confirm": preview.token}
        assert self.memory.forget(**asked)
        self.said, self.pinned, self.forgotten = self.said - going, self.pinned - going, self.forgotten | going
        self.check()

    def check(self, pages=""):
        stored = str([self.memory.messages(), self.memory.pins()])
        assert [each for each in (*self.said, *self.pinned, *self.replied) if each not in stored] == []
        prompt = self.memory.dialogue("a").prompt("Where do I work and live, and what is my cat called?")
        shown = str([list(self.memory.export()), prompt.messages, self.memory.brief(), pages]).lower()
        assert [each for each in self.forgotten if each.lower() in shown] == []

    def _statements(self):
        sentences = self.chance.sample(SENTENCES, self.chance.choice([1, 2]))
        return " ".join(each.format(self._new(self.said)) for each in sentences)

    def _reply(self, marker):
        return f"{self.chance.choice(REPLIES).format(marker)} Try the {self._new(self.replied)} method."

    def _new(self, kind):
        kind.add(marker := self.unused.pop())
        return marker

    def _markers_in(self, text):
        return [word[word.index("Zorv") :][:9] for word in text.split() if "Zorv" in word]


@pytest.mark.parametrize("seed", range(int(os.environ.get("LANGSYNE_TEST_SEEDS", "1"))))
def test_a_forgotten_marker_is_nowhere_and_every_other_is_still_there(store, memory, location, clock, rows_of, seed):
    is_embedded = "://" not in location
    life = Life(memory, clock, 2 * seed + is_embedded)
    for _ in range(STEPS):
        life.step()
    life.add()
    life.forget()
    assert store.settle()

    key = is_embedded and bytes.fromhex(store.encryption_key())
    life.check(b"".join(every_page(Path(location), key)) if is_embedded else rows_of(store))
