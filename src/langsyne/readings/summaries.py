"""Checking a summary, the one thing that is kept in the model's own words. If it fails, the Timeline quotes instead."""

import re
from collections.abc import Collection, Iterator

from langsyne.brief.remarks import SUMMARY
from langsyne.extraction import frames
from langsyne.extraction.dating import dated
from langsyne.extraction.mentions import RELATIONS
from langsyne.journal.readings import Finding
from langsyne.language.date_words import weekday_words
from langsyne.language.english import is_foreign
from langsyne.language.scrubbing import scrub
from langsyne.language.sentences import sentences, shortened
from langsyne.language.words import terms, words
from langsyne.readings.backlog import Piece
from langsyne.readings.quoting import Rejected
from langsyne.readings.sense import RELATION

_LONGEST = 400
_GROUNDED = 0.5  # the share of its words that the conversation must hold
_SLIGHT = 3  # letters; in other languages, words this short are mostly grammar
_NARRATING = frozenset(
    terms(
        "person persona user speaker assistant conversation say tell ask mention discuss talk share explain suggest"
        " decide agree plan want report describe"
    )
)
_VERB = re.compile(r"\w+(?:ed|ing|ly)")
_RELATION = re.compile(rf"\b{RELATION}", re.IGNORECASE)


def checked(summary: str, pieces: Collection[Piece], first: Piece, *, is_major: bool) -> Finding:
    summary = shortened(" ".join(scrub(summary).split()), _LONGEST)
    said = {term for piece in pieces for term in terms(_in_earnest(piece))}
    setting = (f"{piece.message.speaker} {weekday_words(piece.message.at, year=True)}" for piece in pieces)
    if not set(_names(summary)) <= {*said, *_NARRATING, *terms(" ".join(setting))}:
        raise Rejected("it has a name or a number that was not said in earnest")
    telling, own = _telling(summary), {term for piece in pieces if piece.is_own for term in terms(_in_earnest(piece))}
    if telling.isdisjoint(own) or len(telling & said) < _GROUNDED * len(telling):
        raise Rejected("it tells of things that were not said")
    if any(_leaves_out_whose(summary, _in_earnest(piece)) for piece in pieces if piece.is_own):
        raise Rejected("it leaves out whom something was said of")
    text, _ = dated(summary, first.message.at, None)
    return Finding("remark", f"{SUMMARY} major" if is_major else SUMMARY, text, (first.span[0], first.span[0]))


def _in_earnest(piece: Piece) -> str:
    """What was read of it, less the person's what-ifs, fiction and pasted text."""
    (start, end), kept = piece.span, []
    for first, last in frames.borrowed(piece.message.text[:end]) if piece.is_own else ():
        kept.append(piece.message.text[start:first])
        start = max(start, last)
    return "\n".join([*kept, piece.message.text[start:end]])


def _names(summary: str) -> Iterator[str]:
    """The terms of its numbers and capitalised words. Only in English can we tell a name that opens a sentence."""
    openings, foreign = {start for start, _ in sentences(summary)}, is_foreign(summary)
    for word in words(summary):
        spelt = summary[word.start : word.end]
        is_plain = word.start in openings and (foreign or len(spelt) <= _SLIGHT or _VERB.fullmatch(spelt))
        if any(map(str.isdigit, spelt)) or (spelt[0].isupper() and not is_plain):
            yield from word.terms


def _telling(summary: str) -> set[str]:
    found = {term for word in words(summary) for term in word.terms} - _NARRATING
    return {term for term in found if len(term) > _SLIGHT or not term.isascii()} if is_foreign(summary) else found


def _leaves_out_whose(summary: str, text: str) -> bool:
    """As "The person has asthma" does, of "My sister has asthma"."""
    told = set(terms(summary))
    for start, end in sentences(text):
        if found := _RELATION.search(text, start, end):
            relation, rest = RELATIONS[found["relation"].lower()].name, text[found.end() : end]
            others = (word for word, each in RELATIONS.items() if each.name == relation)
            whose = terms(" ".join([*others, *re.findall(r"^,? ([A-Z]\w+)", rest)]))
            if told.isdisjoint(whose) and not told.isdisjoint(terms(re.split(r"\b(?:I|and|but|so)\b", rest)[0])):
                return True
    return False
