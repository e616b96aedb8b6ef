"""What a caller can do with facts and entities. Every edit is a directive in the journal, so it outlives a rebuild."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain

from langsyne.errors import InvalidInput
from langsyne.extraction.labels import KEYED
from langsyne.extraction.local import claims_of
from langsyne.extraction.statement import ANSWER, MENTION
from langsyne.facts import edits, results
from langsyne.facts.beliefs import Belief
from langsyne.facts.choosing import Choice
from langsyne.facts.entities import PERSON, Reference
from langsyne.facts.ledger import Ledger
from langsyne.facts.loading import LedgerCache
from langsyne.facts.references import Assertion
from langsyne.facts.results import Entity, Fact
from langsyne.journal import memories, writing
from langsyne.journal.core import Journal
from langsyne.journal.directives import Anchor, Directive
from langsyne.journal.memories import Scope
from langsyne.journal.messages import Message
from langsyne.journal.settings import Settings
from langsyne.journal.shapes import Draft
from langsyne.language.sentences import Span

CONFLICT_PREFIX = "c_"  # of a brief's line with every side of a conflict; the rest is as in the first side's id

_SETTLED = "(A conflict was settled.)"
_LONGEST_BARE_VALUE = 6  # words
_A_SENTENCE = re.compile(
    r"\b(?:i|my|we|he|she|they|it|that|this|is|was|no|not|wrong|never|actually|sorry)\b", re.IGNORECASE
)

_Mentions = dict[Reference, Assertion]


class FactOperations:
    def __init__(self, journal: Journal, ledgers: LedgerCache) -> None:
        self._journal = journal
        self._ledgers = ledgers

    def facts(self, scope: Scope, as_of: datetime | None, choice: Choice, *, history: bool) -> list[Fact]:
        with self._ledger(scope) as ledger:
            at = ledger.settings.localise(as_of) if as_of else ledger.present(self._journal.clock())
            return results.facts_of(ledger, at, history=history, choice=choice)

    def subjects(self, scope: Scope) -> Counter[str]:
        with self._ledger(scope) as ledger:
            return results.subjects_of(ledger)

    def stories(self, scope: Scope) -> list[Fact]:
        with self._ledger(scope) as ledger:
            return results.story_facts(ledger, ledger.present(self._journal.clock()))

    def entities(self, scope: Scope) -> list[Entity]:
        with self._ledger(scope) as ledger:
            return [results.entity_of(ledger, *each) for each in results.first_mentions(ledger).items()]

    def forget(self, scope: Scope, id_: str) -> int:
        """A fact, or an entity with its facts. Its messages stay, but the words it was read from are not read again."""
        with self._ledger(scope) as ledger:
            belief = _belief(ledger, id_)
            anchors = anchors_of(belief) if belief else _all_said_of(ledger, id_)
        now = self._journal.clock()
        writing.direct(
            self._journal, scope, self._shaped(scope, [Directive("unlearn", now, (each,)) for each in anchors])
        )
        return int(bool(anchors))

    def correct(self, scope: Scope, fact_id: str, text: str) -> str:
        with self._ledger(scope) as ledger:
            if (belief := _belief(ledger, fact_id)) is None:
                raise InvalidInput(f"there is no fact with the id {fact_id!r}")
            wrong = anchors_of(belief)
            attribute, settings = belief.attribute, ledger.settings
        draft, message = writing.correction(text, settings, self._journal.clock())
        return self._overrule(scope, wrong, draft, message, self._value_in(message, attribute))

    def confirm(self, scope: Scope, fact_id: str) -> str:
        """A correction with no value, of each rival. Its note quotes neither side, so that either can be forgotten."""
        with self._ledger(scope) as ledger:
            belief, now = _belief(ledger, fact_id), ledger.present(self._journal.clock())
            if belief is None or belief.state(now) != "conflicted":
                raise InvalidInput(f"there is no fact in conflict with the id {fact_id!r}")
            wrong = [anchor for rival in belief.opponents(now) for anchor in anchors_of(rival)]
            settings = ledger.settings
        return self._overrule(scope, wrong, *writing.correction(_SETTLED, settings, self._journal.clock()), (0, 0))

    def _overrule(self, scope: Scope, wrong: list[Anchor], draft: Draft, message: Message, value: Span) -> str:
        right = Anchor(message.id, *value)
        given = [Directive("correct", message.recorded_at, (anchor, right)) for anchor in dict.fromkeys(wrong)]
        writing.add(self._journal, scope, [draft], given=self._shaped(scope, given))
        return message.id

    def merge(self, scope: Scope, entity: str, other: str) -> None:
        with self._ledger(scope) as ledger:
            anchors = tuple(_mention_anchor(next(iter(_entity(ledger, each).values()))) for each in (entity, other))
        writing.direct(self._journal, scope, self._shaped(scope, [Directive("merge", self._journal.clock(), anchors)]))

    def split(self, scope: Scope, entity: str, alias: str) -> None:
        with self._ledger(scope) as ledger:
            known = _entity(ledger, entity)
            chosen = [said for reference, said in known.items() if reference.label.casefold() == alias.casefold()]
            if not chosen or len(chosen) == len(known):
                aliases = ", ".join(repr(reference.label) for reference in known)
                raise InvalidInput(f"{alias!r} cannot be split from {entity!r}, whose aliases are {aliases}")
        now = self._journal.clock()
        writing.direct(
            self._journal,
            scope,
            self._shaped(scope, [Directive("split", now, (_mention_anchor(said),)) for said in chosen]),
        )

    def _shaped(self, scope: Scope, given: list[Directive]) -> list[Directive]:
        with self._journal.database.read() as connection:
            memory = memories.find(connection, scope)
            return edits.with_shapes(connection, memory, given) if memory else given

    def _value_in(self, message: Message, attribute: str) -> Span:
        """Where a correction gives the right value. Nowhere, if it only says that the fact is wrong."""
        read = claims_of(message)
        stated = [claim for claim in read if claim.mode in ("holds", "new", "fix", "soon") and claim.value]
        fitting = [
            claim
            for claim in stated
            if claim.attribute in (attribute, ANSWER) or (claim.attribute, attribute) == (MENTION, "relative")
        ]
        bare = message.text.strip().rstrip(".")
        if (
            len(bare.split()) <= _LONGEST_BARE_VALUE
            and not _A_SENTENCE.search(bare)
            and (len(bare.split()) < 3 or not read)
        ):
            start = message.text.index(bare)
            return start, start + len(bare)
        values = fitting or [
            claim for claim in stated if claim.attribute != MENTION and claim.key and attribute in KEYED
        ]
        return values[0].span if values else (0, 0)

    @contextmanager
    def _ledger(self, scope: Scope) -> Iterator[Ledger]:
        with self._journal.database.read() as connection:
            if (memory := memories.find(connection, scope)) is None:
                yield Ledger([], Settings())
            else:
                with self._ledgers.current(connection, memory) as ledger:
                    yield ledger


def _belief(ledger: Ledger, fact_id: str) -> Belief | None:
    if not fact_id.startswith("f_"):
        return None
    ledgers = chain([(PERSON, ledger)], ledger.apart(stories=False), ledger.apart(stories=True))
    return next((belief for _, each in ledgers for belief in each.beliefs.all if belief.id == fact_id), None)


def _entity(ledger: Ledger, id_or_name: str) -> _Mentions:
    found = []
    for being, mentions in results.first_mentions(ledger).items():
        entity = results.entity_of(ledger, being, mentions)
        if id_or_name.casefold() in (entity.id, entity.name.casefold(), *map(str.casefold, entity.aliases)):
            found.append(mentions)
    if len(found) != 1:
        raise InvalidInput(f"{id_or_name!r} names {len(found) or 'no'} entities; give an id from entities()")
    return found[0]


def _all_said_of(ledger: Ledger, entity_id: str) -> list[Anchor]:
    known = results.first_mentions(ledger).items() if entity_id.startswith("e_") else ()
    beings = [being for being, mentions in known if results.entity_of(ledger, being, mentions).id == entity_id]
    about = (said for being in beings for said in ledger.assertions if ledger.subject_of(said) is being)
    return list(dict.fromkeys(map(_anchor, about)))


def anchors_of(belief: Belief) -> list[Anchor]:
    return [_anchor(said.overrules or said) for said in belief.sources]


def _anchor(said: Assertion) -> Anchor:
    return Anchor(said.origin.message_id, *said.claim.span)


def _mention_anchor(said: Assertion) -> Anchor:
    return _anchor(said) if said.about else Anchor(said.origin.message_id, 0, 0)
