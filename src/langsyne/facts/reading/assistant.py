"""What an assistant says of itself: its name, tastes, opinions, promises, and the jokes that the two share.

Most of what assistants write in the first person is courtesy, advice or a draft for someone else, and encoding it all
would cost more than reading the person does. So a few plain frames are matched, and in doubt nothing is claimed.
"""

import re
from collections.abc import Iterator

from langsyne.facts.claims import Claim
from langsyne.facts.reading import voices
from langsyne.language.sentences import sentences

_READ = 2_000  # characters
_LONGEST_SENTENCE = 240

_MAY_HOLD_ONE = re.compile(r"\b(?:i|my|our|joke)\b|call me", re.IGNORECASE)
_DRAFT = re.compile(r":\W*\n|^\W*(?:dear|subject:|verse|chorus)\b|^---", re.IGNORECASE | re.MULTILINE)
_UNMEANT = re.compile(r"\bas an? (?:ai|language model)\b|\bif i (?:were|had|could)\b|\?\W*$|^[-*#\d(]", re.IGNORECASE)

_I = r"(?:^|(?<=[,;:—–] )|(?<=—)|(?<=\band )|(?<=\bbut )|(?<=\bpersonally )|(?<=\bhonestly ))i"
_TRULY = r"(?:(?: personally| really| just| absolutely| actually| do| still| much|['’]ve always| have always))*"
_END = r"(?= because| since| myself| too\b| when| but| ?[,.!;:(—–]| - |$)"
_FAVOURITE = r"(?<!of )my (?:own |personal |absolute |all[- ]time |new )?favou?rite (?P<key>\w+(?: \w+)?)"
_POINTING = r"(?:it|its|this|that|these|those|they|them|there|here|you|we|i|he|she)\b"
# "I love that idea" and "I love helping" are courtesy.
_THING = (
    rf"(?!{_POINTING}|(?:how|what|where|when|your|his|her|their|to|both|all|the (?:idea|way|thought))\b"
    r"|[^,.!]*\byour?\b"
    r"|(?:hear|help|see|learn|be|talk|chat+|explor|shar|discuss|assist)ing\b)"
    rf"(?P<value>[\w'’-]+(?: [\w'’-]+){{0,6}}?){_END}"
)
_VIEW = r"(?:i(?: honestly| personally| really| still| do)? (?:think|believe|reckon|find|feel)(?: that)?)"
_STANCE = r"(?:personally|honestly|in my (?:honest )?opinion|if you ask me|for my money|hot take)[,:]?"
_VERDICT = r"(?:overrated|underrated|better than|worse than|beats|superior|the (?:best|worst|greatest) \w+|belongs? on)"
_UNADDRESSED = r"(?![^.!]*\b(?:your?|would|could|should|might|will)\b)"

_FRAMES = [
    (attribute, mode, re.compile(pattern, re.IGNORECASE))
    for attribute, mode, pattern in (
        (
            "name",
            "holds",
            r"\b(?:my name(?: is|['’]s)|call me|i['’]m(?= (?!sorry)\w+[.,!])) (?P<value>(?-i:[A-Z][a-z]+))",
        ),
        (
            "favourite",
            "holds",
            rf"\b{_FAVOURITE} (?:is|has to be|would be)(?: \w+ly| now)? (?P<value>.{{2,60}}?){_END}",
        ),
        (
            "favourite",
            "holds",
            rf"(?:^|(?<=, ))(?!{_POINTING})(?P<value>[\w' -]{{2,40}}?) (?:is|are) {_FAVOURITE}{_END}",
        ),
        ("likes", "holds", rf"{_I}{_TRULY} (?:loved?|liked?|adored?|enjoy|prefer) {_THING}"),
        ("likes", "holds", rf"{_I}(?:['’]m| am) (?:an? (?:big |huge )?fan of|partial to|fond of) {_THING}"),
        ("likes", "not", rf"{_I}{_TRULY} (?:hated?|dislike|can['’]t stand|don['’]t (?:really )?like) {_THING}"),
        ("likes", "not", rf"{_I}(?:['’]m| am) not (?:an? (?:big |huge )?fan of|keen on|fond of) {_THING}"),
        ("opinion", "holds", rf"\b{_STANCE} {_VIEW} (?!{_POINTING}){_UNADDRESSED}(?P<value>[^.!]+)"),
        (
            "opinion",
            "holds",
            rf"\b(?:{_VIEW}|{_STANCE}) (?!{_POINTING}){_UNADDRESSED}(?P<value>[^.!]*{_VERDICT}[^.!]*)",
        ),
        ("promise", "holds", r"\bi promise,? (?:you )?(?:to|(?:that )?i['’]ll|(?:that )?i will) (?P<value>[^.!]+)"),
        ("promise", "holds", r"\bi(?:['’]ll| will) (?P<value>[^.!]+?),? i promise\b"),
        ("promise", "holds", r"\bi(?:['’]ll| will) (?P<value>(?:remind you|check in|ask you|ask how|never) [^.!]+)"),
        ("promise", "holds", r"\bi(?:['’]ll| will) (?P<value>(?:tell|bring|teach|show|have) [^.!]*next time[^.!]*)"),
        ("promise", "holds", r"^next time(?: we \w+)?,? i(?:['’]ll| will) (?P<value>[^.!]+)"),
        ("joke", "holds", r"^(?P<value>.*\bour (?:\w+ ){0,2}(?:in-?)?(?:joke|gag|catchphrase)\b[^.!]*)"),
    )
]
_SECOND_THOUGHTS = re.compile(r"\b(?:changed my mind|these days|now|come round|new favou?rite)\b", re.IGNORECASE)


def claims(text: str) -> Iterator[Claim]:
    """At most one from each sentence."""
    text = text[:_READ]
    text = text[: draft.start()] if (draft := _DRAFT.search(text)) else text
    if not _MAY_HOLD_ONE.search(text):
        return
    borrowed = voices.borrowed(text)
    for start, end in sentences(text):
        said = text[start:end]
        if len(said) > _LONGEST_SENTENCE or not _MAY_HOLD_ONE.search(said) or _UNMEANT.search(said):
            continue
        claim = next(_framed(said, start), None)
        if claim and not any(first <= claim.span[0] < last for first, last in borrowed):
            yield claim


def _framed(said: str, start: int) -> Iterator[Claim]:
    for attribute, mode, frame in _FRAMES:
        if found := frame.search(said):
            span = start + found.start("value"), start + found.end("value")
            is_new = mode == "holds" and _SECOND_THOUGHTS.search(said)
            key = found.groupdict().get("key")
            yield Claim(attribute, found["value"], span, said, start, "new" if is_new else mode, key=key)
