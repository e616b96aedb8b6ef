"""Taking out of a recall the topics that an assistant must never learn."""

from dataclasses import replace

from langsyne.facts.topics import Topics
from langsyne.language.sentences import count_tokens
from langsyne.recall.results import Evidence, Recall, Status


def screened(found: Recall, withheld: Topics) -> Recall:
    items = found.evidence or found.nearest
    allowed = [
        replace(item, context=[turn for turn in item.context if not withheld.touch(turn.text)])
        for item in items
        if not withheld.touch_evidence(item.text, item.facts)
    ]
    if allowed == items:
        return found
    found = replace(found, tokens=sum(map(cost, allowed)))
    if found.evidence and allowed and allowed[0].message_id == items[0].message_id:
        return replace(found, evidence=allowed)
    reason = "nothing that this assistant may use answers it"
    return replace(found, status=Status.NO_KNOWN_SUPPORT, confidence=0.0, reason=reason, evidence=[], nearest=allowed)


def cost(item: Evidence) -> int:
    return sum(count_tokens(text) for text in (item.text, *(turn.text for turn in item.context)))
