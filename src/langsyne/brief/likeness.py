"""Whether two remarks are about the same thing."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from langsyne.brief.remarks import Remark, cosine
from langsyne.language.english import FRAMING_WORDS
from langsyne.language.words import terms, words

# They tell how a matter stands, and nothing of which matter it is.
_OF_ANY_MATTER = frozenset(
    terms(FRAMING_WORDS)
    + terms("""
        finally yet already actually just well fine great good bad badly okay ok news today tonight morning afternoon
        evening next soon later work fix solve sort finish pass fail cancel move push postpone reschedule back instead
        worry nervous anxious scared afraid stick problem issue trouble need want promise plan try keep make take come
        turn end start manage big new bit little lot way one won't don't didn't isn't got gonna definitely sure feel
        update hope wait hear right
    """)
)
_NEAR = 0.55


class Subject(NamedTuple):
    terms: frozenset[str]
    qualifiers: dict[str, str]
    """The word before a word: "driving" for "test"."""


@lru_cache(maxsize=8_192)
def subject_of(text: str) -> Subject:
    named = [(word, word.terms[0]) for word in words(text) if word.terms and word.terms[0] not in _OF_ANY_MATTER]
    qualifiers = {term: before for (first, before), (second, term) in pairwise(named) if second.start - first.end == 1}
    return Subject(frozenset(term for word, _ in named for term in word.terms), qualifiers)


def likeness(later: Remark, earlier: Remark) -> float:
    """1 or more for the same matter: shared words and close meaning each count, and neither is always there."""
    mine, theirs = subject_of(f"{later.topic}. {later.context}"), subject_of(f"{earlier.topic}. {earlier.context}")
    shared = mine.terms & theirs.terms
    if shared and all(_tells_apart(term, mine, theirs) for term in shared):
        return 0.0
    share = len(shared) / max(min(len(mine.terms), len(theirs.terms)), 1)
    return (cosine(later.vector, earlier.vector) + 0.5 * share + 0.08 * min(len(shared), 2)) / _NEAR


def _tells_apart(term: str, one: Subject, other: Subject) -> bool:
    """As a blood test is not a driving test."""
    mine, theirs = one.qualifiers.get(term), other.qualifiers.get(term)
    return bool(mine and theirs and mine not in other.terms and theirs not in one.terms)


def says_the_same(one: Remark, other: Remark) -> bool:
    mine, theirs = subject_of(one.topic).terms, subject_of(other.topic).terms
    if one.speaker != other.speaker or not mine & theirs:
        return one.text == other.text and one.speaker == other.speaker
    share = len(mine & theirs) / len(mine | theirs)
    return share >= 0.75 or (share >= 0.4 and cosine(one.vector, other.vector) >= 0.8)
