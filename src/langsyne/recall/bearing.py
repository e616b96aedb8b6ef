"""Which beliefs a question asks for: whose, of what, and at what time."""

import re
from dataclasses import dataclass
from datetime import datetime

from langsyne.facts import attributes, slots
from langsyne.facts.beliefs import Belief
from langsyne.facts.ledger import Ledger
from langsyne.facts.references import Assertion
from langsyne.facts.values import gist
from langsyne.language.words import terms as terms_of
from langsyne.recall.query import Query
from langsyne.recall.subjects import Subjects, subjects_of

_MOST_ASKED = 12
_ASKING = frozenset(terms_of("like love enjoy still often feel think know play go get name call ever now"))
_LOOKS_BACK = re.compile(
    r"\b(?:used? to|previous(?:ly)?|former(?:ly)?|before|prior|originally|initially|(?<!how )old(?= \w)|at first)\b"
)
_ASKS_WHO = frozenset(("who", "who's", "name", "named", "called", "names"))


@dataclass(frozen=True, slots=True)
class Bearing:
    at: datetime
    """The time at which facts are judged."""
    then: datetime | None
    """A past time that the question names."""
    looks_back: bool
    terms: frozenset[str]
    subjects: Subjects
    attributes: list[str]
    """Those that the question asks for in so many words, as "where do I live?" does for `home`."""
    slotted: list[Belief]
    """The values of what is asked for."""
    asked: list[Belief]
    """Those, and the beliefs that the question names by their value."""

    @property
    def is_of_the_past(self) -> bool:
        return self.looks_back or self.then is not None

    def relevance(self, said: Assertion, belief: Belief) -> float:
        """How much of the question one claim answers. From 2 on, it is what the question is about."""
        named = self.terms & (belief.gist.terms | slots.key_terms(belief))
        return 4 * (belief in self.asked) + len(named) + 0.5 * len(self.terms & gist(said.claim.quote).terms)

    def wanted(self, belief: Belief) -> Belief:
        """Of the values that followed one another in this belief's place, the one that is asked for."""
        line = _line_of(belief)
        believed = [each for each in line if not each.retracted] or line
        if self.then and (held := [each for each in believed if each.state(self.then) in ("current", "conflicted")]):
            return held[-1]
        begun = [each for each in believed if each.state(self.at) != "planned"] or believed
        named = [n for n, each in enumerate(begun) if each.gist.terms and each.gist.terms <= self.terms]
        if self.looks_back and (named or begun[-1].is_open(self.at)):
            return begun[max((named[-1] if named else len(begun) - 1) - 1, 0)]
        return begun[-1]


def bearing_of(query: Query, ledger: Ledger, as_of: datetime | None) -> Bearing:
    subjects = subjects_of(query, ledger)
    every_term = frozenset(term for word in query.words if word.start not in query.pointing for term in word.terms)
    terms = every_term.difference(*(query.words[place].terms for place in subjects.known))
    said = every_term.union(query.folded)
    cued = attributes.cued_by(said)
    headings = terms | {f"[{name}]" for name in cued}
    whose = [] if query.of_the_assistant else subjects.beings
    near = [belief for being in whose for belief in ledger.beliefs.under(being, headings)]
    slotted = [
        belief for belief in near if (_key_is_named(belief, terms, said) if belief.key else belief.attribute in cued)
    ]
    # What a value replaced is asked for too, though it had a longer key: "interview at Alder".
    slotted = list(dict.fromkeys(each for belief in slotted for each in (*belief.predecessors, belief)))
    if not _ASKS_WHO.isdisjoint(query.folded) and len(terms - _ASKING) <= 1:
        slotted += _introductions(ledger, subjects)
    valued = [belief for belief in near if _value_is_named(belief, terms)]
    past = next((phrase.period for phrase in query.phrases if phrase.period.end <= query.now), None)
    return Bearing(
        at=as_of or ledger.present(query.now),
        then=past.start + (past.end - past.start) / 2 if past else None,
        looks_back=bool(_LOOKS_BACK.search(query.text.lower())),
        terms=terms,
        subjects=subjects,
        attributes=cued,
        slotted=slotted[-_MOST_ASKED:],
        asked=[*slotted[-_MOST_ASKED:], *valued[-_MOST_ASKED:]],
    )


def _key_is_named(belief: Belief, terms: frozenset[str], said: frozenset[str]) -> bool:
    key = slots.key_terms(belief)
    essential = key - slots.PLAIN_KEY_TERMS or key
    numbered_alike = said.issuperset(gist(belief.key or "").numbers)
    return belief.attribute != "relative" and numbered_alike and len(essential & terms) > len(essential) / 2


def _value_is_named(belief: Belief, terms: frozenset[str]) -> bool:
    """As "do I still play squash?" names squash: it is most of the question, and half of the value."""
    shared = len(belief.gist.terms & terms)
    return shared > 0 and shared >= max(0.5 * len(belief.gist.terms), 0.6 * len(terms - _ASKING))


def _introductions(ledger: Ledger, subjects: Subjects) -> list[Belief]:
    """The beliefs that give the names of the question's subjects."""
    relatives = ledger.beliefs.under(ledger.entities.person, ["[relative]"])
    return [belief for belief in relatives if ledger.subject_of(belief.sources[0]) in subjects.beings]


def _line_of(belief: Belief) -> list[Belief]:
    """Oldest first."""
    line = [belief]
    while line[-1].successor and line[-1].successor not in line:
        line.append(line[-1].successor)
    line = line[-1:] if belief.retracted else line
    while line[0].predecessors and line[0].predecessors[-1] not in line:
        line.insert(0, line[0].predecessors[-1])
    return line
