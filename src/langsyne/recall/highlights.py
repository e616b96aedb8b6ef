"""Where a piece of evidence matches its question, for whoever shows it."""

from collections.abc import Collection
from dataclasses import replace

from langsyne.language.sentences import Span
from langsyne.language.words import occurrences
from langsyne.recall.results import Evidence


def highlighted(item: Evidence, terms: Collection[str], values: Collection[str]) -> Evidence:
    """`terms` are the question's, and `values` are those of the facts that answer it."""
    found = [(word.start, word.end) for word, _ in occurrences(item.text, set(terms))]
    found += [(start, start + len(value)) for value in values if value and (start := item.text.find(value)) >= 0]
    merged: list[Span] = []
    for start, end in sorted(found):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return replace(item, highlights=merged)
