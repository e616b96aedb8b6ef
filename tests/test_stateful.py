"""Any run of operations: a rebuild from the journal equals the live state, and forgotten words are in no table."""

from contextlib import ExitStack
from datetime import timedelta
from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import langsyne

SENTENCES = [
    "I work at {}.",
    "Big news, I've just started at {}.",
    "Sorry, I meant {}.",
    "I live in {}.",
    "I have a cat called {}.",
    "My sister {} is a nurse.",
    "My interview with {} is on Friday, and I'm nervous.",
    "I really love {} tea.",
]
QUESTIONS = ["Where do I work?", "Where do I live?", "What is my cat called?", "When is my interview?"]
picks = st.integers(0, 99)


def markers():
    """Names that occur nowhere else, and that stemming leaves alone."""
    for number in count():
        yield "Zorv" + "".join("bdfkmnprtv"[int(digit)] for digit in f"{number:04}") + "ox"


def test_a_rebuild_equals_the_live_state_and_the_forgotten_is_nowhere(location, clock, encoder, rows_of):
    names = markers()

    class Life(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.person, self.opened = f"person {next(names)}", ExitStack()
            self.said, self.pinned, self.forgotten = {}, {}, {}
            self.reopen()

        @initialize(first=st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=4))
        def begin(self, first):
            for day, sentence in enumerate(first):
                self.add(sentence, 40 - 10 * day, "a")
            self.settle()

        @rule()
        def reopen(self):
            self.opened.close()
            self.store = self.opened.enter_context(langsyne.open(location, clock=clock, worker=False))
            self.memory = self.store.memory(self.person)

        @rule(sentence=st.sampled_from(SENTENCES), days_ago=st.integers(0, 60), conversation=st.sampled_from("ab"))
        def add(self, sentence, days_ago, conversation):
            marker, at = next(names), clock() - timedelta(days=days_ago)
            message = {"content": sentence.format(marker), "at": at, "conversation": conversation}
            self.said[self.memory.add(message)[0]] = marker, message

        @rule(pick=picks)
        def correct(self, pick):
            clock.advance(seconds=1)
            if facts := self.memory.facts():
                marker = next(names)
                self.said[self.memory.correct(facts[pick % len(facts)].id, marker)] = marker, None

        @rule(sentence=st.sampled_from(SENTENCES))
        def pin(self, sentence):
            marker = next(names)
            self.pinned[self.memory.pin(sentence.format(marker))] = marker, None

        @precondition(lambda self: self.said or self.pinned)
        @rule(pick=picks)
        def forget(self, pick):
            ids = [*self.said, *self.pinned]
            id_ = ids[pick % len(ids)]
            marker, message = self.said.pop(id_, None) or self.pinned.pop(id_)
            assert self.memory.forget(id_) == 1
            self.forgotten[marker] = message
            stored = {each.id for each in self.memory.messages()}
            for correction in [each for each, (_, sent) in self.said.items() if not sent and each not in stored]:
                self.forgotten[self.said.pop(correction)[0]] = None  # it went with what it corrected

        @rule()
        def send_the_forgotten_again(self):
            for message in filter(None, self.forgotten.values()):
                self.memory.add(message)

        @rule()
        def settle(self):
            assert self.store.settle()

        @rule()
        def rebuild(self):
            live = self.shown()
            self.memory.rebuild()
            self.reopen()
            assert self.shown() == live

        @invariant()
        def holds_just_what_it_should(self):
            assert {each.id for each in self.memory.messages()} == self.said.keys()
            assert {each.id for each in self.memory.pins()} == self.pinned.keys()
            everything = str((rows_of(self.store), self.memory.brief(), self.memory.recall(QUESTIONS[0]))).lower()
            assert [marker for marker in self.forgotten if marker.lower() in everything] == []

        def shown(self):
            self.settle()
            memory = self.memory
            derived = [record for record in memory.export() if record["type"] != "audit"]
            recalled = [memory.recall(question) for question in QUESTIONS]
            return memory.facts(history=True), memory.brief(), memory.companion.thoughts(), recalled, derived

        def teardown(self):
            with self.opened:
                self.rebuild()
                self.memory.erase()

    quick = settings(
        max_examples=4 if "://" in location else 8, stateful_step_count=16, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(Life, settings=quick)
