"""Checking the tagger's choice of attribute against the words. On a rare noun, it is often sure and wrong."""

import re

from langsyne.facts.claims import ANSWER
from langsyne.facts.reading.heads import Tagged
from langsyne.facts.reading.labels import KEYED

# Where a wrong guess would mislead an assistant, a plain noun needs a word that bears it out.
_BORNE_OUT_BY = {
    attribute: re.compile(rf"\b(?:{words})", re.IGNORECASE)
    for attribute, words in {
        "allergy": r"allerg|intoleran|react|anaphyl|hives|rash|sensitiv|epi|swell|sick|sneez|itch|can['’]?t|cannot",
        "medication": r"tak|took|on\b|off\b|prescri|dos|\d+ ?mg|med|pill|tablet|start|stop|switch|us|inject|doctor",
        "vehicle": r"dr[io]v|r[io]d|car|bought|got|sold|ha[vsd]|own|trad|leas|commut|new|switch|swap|replac|upgrad",
        "home": r"li[vf]|mov|based|home|here|relocat|settl|resid|from|in\b|left\b|address|emigrat",
    }.items()
}
# A place where someone only went, or a car that they only tried, must not replace their own.
_IN_PASSING = {
    attribute: (
        re.compile(rf"\b(?:{passing})[^,.;!?]{{0,24}}$", re.IGNORECASE),
        re.compile(rf"\b(?:{lasting})", re.IGNORECASE),
    )
    for attribute, (passing, lasting) in {
        "employer": (
            "interview|appl[yi]|offer|reject|recruiter|meeting|appointment|visit|lunch|dinner|breakfast|coffee|drinks",
            "work|accept|took|tak(?:en|ing)|got (?:it|the)|sign|start|join|hired|said yes|first day|new job|my job at",
        ),
        "home": (
            r"(?:was|were) in\b|landed|arrived|stay|holiday|vacation|trip|visit|flew|flying|weekend|conference",
            "li[vf]|mov|based|home|relocat|settl|resid|emigrat|for good|permanent|years|now",
        ),
        "vehicle": ("rent|hired|borrow|test.dr[io]v", "bought|buy|own|leas"),
    }.items()
}
_MENDING = re.compile(
    r"\*|n['’]t\b|\b(?:no|sorr|soz|apolog|pardon|mean|actual|w?h?oops?|typo|correct|rather|wait|h\w+ on|make|scratch"
    r"|strike|wrong|mis|mix|muddl|bad|should|suppos|instead|fix|lied|even|read|silly|sa[yi]|it['’]?s|er+m?\b|u[hm]\b|oh)",
    re.IGNORECASE,
)
_SCHOOLING = re.compile(r"\b(?:school|uni|college|academy|term|semester|course|class|stud|degree|enrol)", re.IGNORECASE)
# These only look like values: how allergic someone is, and the name of the attribute itself.
_NO_VALUE = {
    "allergy": re.compile(r"(?:\w+ly|\w+(?:-\w+){2,}) allergic\b", re.IGNORECASE),
    "diet": re.compile(r"(?:any )?dietary (?:restriction|requirement|need|preference)s?\b(?! ?[:(])", re.IGNORECASE),
}
_NEARBY = 80  # characters
_YEAR = re.compile(r"(?:19|20)\d\d")


def attribute_of(text: str, value: Tagged, *, has_key: bool) -> str | None:
    """None if the words rule the choice out, and suggest no other."""
    attribute, spelling = value.attribute, text[slice(*value.span)]
    if attribute in _NO_VALUE and _NO_VALUE[attribute].match(text, value.span[0]):
        return None
    if _is_in_passing(text, value):
        return None
    if attribute == "birthplace" and _YEAR.fullmatch(spelling):
        return "birthday"
    if attribute == "school" and value.attributes.get("employer", 0) > 0.1:
        return attribute if _SCHOOLING.search(text) else "employer"
    guessed = attribute in (*KEYED, ANSWER) or value.attributes[attribute] < 0.7
    if value.mode == "fix" and guessed and not (has_key or value.of_another):
        is_a_plain_word = spelling.islower() and not any(map(str.isdigit, spelling))
        return None if is_a_plain_word and not _MENDING.search(text) else ANSWER  # what it corrects will tell
    cue, is_bare = _BORNE_OUT_BY.get(attribute), len(text.split()) <= len(spelling.split()) + 2
    if cue and spelling.islower() and value.mode not in ("fix", "asks") and not (is_bare or cue.search(text)):
        return None
    return attribute


def _is_in_passing(text: str, value: Tagged) -> bool:
    if value.attribute not in _IN_PASSING or value.mode in ("fix", "wrong", "asks"):
        return False
    passing, lasting = _IN_PASSING[value.attribute]
    start, end = value.span
    before = max(start - _NEARBY, 0)
    return bool(passing.search(text, before, start)) and not lasting.search(text, before, end + _NEARBY)
