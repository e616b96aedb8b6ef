"""Joining an assistant's own recall with that of the default memory, which it has been allowed to read."""

import heapq
from dataclasses import replace

from langsyne.facts.topics import Topics
from langsyne.language.sentences import count_tokens
from langsyne.recall.request import Request
from langsyne.recall.results import Evidence, Recall, Status


def joined(own: Recall, lent: Recall, request: Request, withheld: Topics) -> Recall:
    """Each was ranked and judged alone, so no statistic crosses between the two."""
    allowed = [
        replace(item, context=[turn for turn in item.context if not withheld.touch(turn.text)])
        for item in lent.evidence
        if not withheld.touch_evidence(item.text, item.facts)
    ]
    if not allowed or allowed[0].message_id != lent.evidence[0].message_id:
        return own  # what supported the answer is not for this assistant
    leading = max(own, lent, key=lambda recall: (recall.status is Status.CONFLICTED, recall.confidence))
    items: list[Evidence] = []
    tokens = 0
    for item in heapq.merge(own.evidence, allowed, key=lambda item: -item.score):
        cost = sum(count_tokens(text) for text in (item.text, *(turn.text for turn in item.context)))
        if len(items) < request.limit and (request.budget is None or tokens + cost <= request.budget):
            items.append(item)
            tokens += cost
    return replace(leading, evidence=items, nearest=[], tokens=tokens)
