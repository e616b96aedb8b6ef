"""Where a value begins and ends. Punctuation and capitals know that better than the tagger does."""

import re
from collections.abc import Sequence
from dataclasses import replace

from langsyne.facts.reading.heads import Tagged
from langsyne.language.sentences import Span

_TITLE = re.compile(r"""(?<![\w*])["“*]([^\s"“”*][^"“”*\n]{1,80}?)[,.!?]?["”*](?![\w*])""")
_NAME = re.compile(r"(?>(?:[A-Z]\. ?)*)[A-Z][\w-]++(?>(?: (?>(?:[A-Z]\. ?)*)[A-Z][\w-]++)*)")
_BARE = re.compile(r"""(?>(?:[\s"'“‘(*,:-]|(?:an?|the|my|our|some)\s)*)(.*?)[\s"'”’*.,;:!?(-]*$""", re.DOTALL)
_APPOSITION = re.compile(r"[A-Z]\w+, (?:my|our) [a-z -]+")
_DANGLING = re.compile(r"(?: (?:about|of|for|with|from|at|to|and|the|an?)|['’]s)$")
_COMPLEMENT = re.compile(r"(?: (?!(?:and|but|so|which|that|for|in|on|at|to|is|was)\b)[\w-]++){1,2}")
_REACH = 100  # characters
_NAMED = ("likes", "favourite", "employer", "school")


def snapped(text: str, value: Tagged) -> Tagged:
    """A value that opens in a quoted title is that title, and one that is part of a name is the name."""
    start, end = value.span
    nearby = max(start - _REACH, 0), end + _REACH
    for title in _TITLE.finditer(text, *nearby):
        if title.start() <= start < title.end(1) and value.attribute != "event":
            return replace(value, span=title.span(1), exactness=1)
    for name in _NAME.finditer(text, *nearby):
        opens_a_sentence = text[max(name.start() - 2, 0) : name.start()].strip() in ("", ".", "!", "?")
        if name.start() <= start and end <= name.end() and not opens_a_sentence and value.attribute in _NAMED:
            return replace(value, span=name.span(), exactness=1)
    return value


def with_appositions(text: str, tagged: Sequence[Tagged]) -> list[Tagged]:
    """ "Ines, my sister" is one mention, even where it was tagged as two."""
    joined: list[Tagged] = []
    for each in tagged:
        last = joined[-1] if joined else None
        if last and last.tag == each.tag == "mention" and _APPOSITION.fullmatch(text, last.span[0], each.span[1]):
            joined[-1] = replace(last, span=(last.span[0], each.span[1]))
        else:
            joined.append(each)
    return joined


def trimmed(text: str, span: Span) -> Span:
    """Without articles and stray punctuation."""
    bare = _BARE.match(text, *span)
    return bare.span(1) if bare else span


def completed(text: str, span: Span) -> Span:
    """Not cut off in a phrase ("books about") or in a title."""
    start, end = span
    if _DANGLING.search(text, start, end) and (rest := _COMPLEMENT.match(text, end)):
        end = rest.end()
    cut = (title.end() for title in _TITLE.finditer(text, start, end + _REACH) if title.start() < end < title.end())
    return start, next(cut, end)
