"""Joining an assistant's own recall with that of the default memory, which it has been allowed to read."""

import heapq
from dataclasses import replace

from langsyne.facts.topics import Topics
from langsyne.recall.request import Request
from langsyne.recall.results import Evidence, Recall, Status
from langsyne.recall.screening import cost, screened


def joined(own: Recall, lent: Recall, request: Request, withheld: Topics) -> Recall:
    """Each was ranked and judged alone, so no statistic crosses between the two."""
    if not (allowed := screened(lent, withheld).evidence):
        return own
    leading = max(own, lent, key=lambda recall: (recall.status is Status.CONFLICTED, recall.confidence))
    items: list[Evidence] = []
    tokens = 0
    for item in heapq.merge(own.evidence, allowed, key=lambda item: -item.score):
        if len(items) < request.limit and (request.budget is None or tokens + cost(item) <= request.budget):
            items.append(item)
            tokens += cost(item)
    return replace(leading, evidence=items, nearest=[], tokens=tokens)
