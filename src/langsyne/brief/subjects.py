"""What a clause is about, and whether a stranger could tell."""

import re
from functools import lru_cache
from itertools import pairwise
from math import prod
from typing import NamedTuple

from langsyne.extraction import frames
from langsyne.language.english import FRAMING_WORDS, speaks_of_self
from langsyne.language.words import terms, words

# They tell how a matter stands, and nothing of which matter it is.
_OF_ANY_MATTER = frozenset(
    terms(FRAMING_WORDS)
    + terms("""
        finally yet already actually just well fine great good bad badly okay ok news today tonight morning afternoon
        evening next soon later work fix solve sort finish pass fail cancel move push postpone reschedule back instead
        worry nervous anxious scared afraid stick problem issue trouble need want promise plan try keep make take come
        turn end start manage big new bit little lot way one won't don't didn't isn't got gonna definitely sure feel
        update hope wait hear right trick charm relief sorry mean mistake luck
    """)
)
_PRONOUN = re.compile(
    r"\b(?:them|they|those|these|she|he|him|such|(?<!find )it(?!['’]?s? (?:is )?(?:\w+ ){1,2}(?:to|when|if|for)\b)"
    r"|(?:this|that)(?= (?:is|was|too|helps?|might|may|could|would|will)\b|['’]s|[.,!])"
    r"|^(?:his|her|their)|there(?=\W*$))\b",
    re.IGNORECASE,
)
_LISTENER = re.compile(r"\byour?\b(?! (?:suggest|recommend|know|explain|said|show|dr[ae]w))", re.IGNORECASE)
_NAMED_THING = re.compile(r"\b(?:the|my|our|an?) (\w+(?: \w+)?)", re.IGNORECASE)


class Subject(NamedTuple):
    terms: frozenset[str]
    qualifiers: dict[str, str]
    """The word before a word: "driving" for "test"."""


@lru_cache(maxsize=8_192)
def subject_of(text: str) -> Subject:
    named = [(word, word.terms[0]) for word in words(text) if word.terms and word.terms[0] not in _OF_ANY_MATTER]
    qualifiers = {term: before for (first, before), (second, term) in pairwise(named) if second.start - first.end == 1}
    return Subject(frozenset(term for word, _ in named for term in word.terms), qualifiers)


def names_a_thing(text: str) -> bool:
    return len(subject_of(text).terms) > 2 or any(subject_of(thing).terms for thing in _NAMED_THING.findall(text))


def is_fragment(text: str) -> bool:
    """As "Sent." and "Fine with poles." are. They answer something."""
    return text.isascii() and len(subject_of(text).terms) < 3 and len(text.split()) < 6 and not speaks_of_self(text)


def clarity(text: str, *, to_the_assistant: bool, of_oneself: bool) -> float:
    """From 0 to 1. It falls for a question, a "they" with nothing before it, and talk of the listener or the world."""
    pronoun = _PRONOUN.search(text)
    doubts = (
        (0.3, not to_the_assistant and text[-1] in "?？" and not any(frames.assertions(text))),
        (0.4, not subject_of(text).terms),
        (0.5, pronoun is not None and len(subject_of(text[: pronoun.start()]).terms) < 2),
        (0.7, not to_the_assistant and bool(_LISTENER.search(text))),
        (0.6, of_oneself and not speaks_of_self(text)),
        (0.6, text.isascii() and len(text.split()) < 3),
    )
    return prod(factor for factor, applies in doubts if applies)
