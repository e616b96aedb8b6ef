"""Joining an assistant's own recall with that of the default memory, which it has been allowed to read."""

import heapq
from dataclasses import replace

from langsyne.recall.request import Request
from langsyne.recall.results import Evidence, Recall, Status
from langsyne.recall.screening import cost


def joined(own: Recall, lent: Recall, request: Request) -> Recall:
    """Each was ranked and judged alone, so no statistic crosses between the two."""
    if not lent.evidence:
        return own
    leading = max(own, lent, key=lambda recall: (recall.status is Status.CONFLICTED, recall.confidence))
    items: list[Evidence] = []
    tokens = 0
    for item in heapq.merge(own.evidence, lent.evidence, key=lambda item: -item.score):
        if len(items) < request.limit and (request.budget is None or tokens + cost(item) <= request.budget):
            items.append(item)
            tokens += cost(item)
    return replace(leading, evidence=items, nearest=[], tokens=tokens)
