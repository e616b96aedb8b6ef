"""Wording so plain that it overrules the classifier."""

import re
from collections.abc import Mapping

from langsyne.brief.losses import GRAVE, is_grave
from langsyne.brief.noticing.kinds import OPENING

_CALLS_OFF = re.compile(
    r"\b(?:(?:i|we)(?:['’]m|['’]re| am| are|['’]ve| have)? (?:bail(?:ing|ed)|skipping|ditching|backed out|backing out)"
    r"|won['’]t be (?:going|attending)|(?:don['’]t|do not|stop|never) (?:bring(?:ing)? up|mention(?:ing)?"
    r"|(?:ask|remind|messag|text)(?:e|ing)? (?:me )?(?:about|of)) (?:the|my|that)\b)|\w(?:['’]s| is) off(?=\W*$)",
    re.IGNORECASE,
)
_UNSURE = re.compile(r"\?|\b(?:if|unless|maybe|might|hope|whether)\b", re.IGNORECASE)
# The weather, being free, an ordinary day and a text to be drafted have dates, and are no occasions.
_UNEVENTFUL = re.compile(
    r"^\W*(?:\w+, )?it(?:['’]s|['’]ll| is| will)\b(?: \w+){0,5} "
    r"(?:rain|snow|sunny|hot|cold|warm|wind|storm|freez|cloud)"
    r"|^\W*i(?:['’]m| am|['’]ll be) (?:\w+ )?(?:free|busy|available|around)\b"
    r"|^\W*(?:(?:can|could) you |please )*(?:write|draft|compose|translate) (?:me )?(?:an?|the|this)\b"
    r"|\bi(?: have|['’]ve got) (?:to )?(?:work|school) (?:tomorrow|today|in the morning|on \w+day)\W*$",
    re.IGNORECASE,
)


def overruled(clause: str, chances: Mapping[str, float]) -> dict[str, float]:
    found = {**chances, GRAVE: 1.0} if is_grave(clause) else dict(chances)
    calls_off = _CALLS_OFF.search(clause) and not _UNSURE.search(clause)
    if calls_off or _UNEVENTFUL.search(clause):
        found = {kind: chance for kind, chance in found.items() if kind not in (*OPENING, "moved")}
    return found | {"cancelled": 0.9} if calls_off else found
