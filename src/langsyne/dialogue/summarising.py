"""Choosing the few quotes that stand for a stretch of conversation. No I/O, no model.

A quote cannot drift as a summary of a summary's wording does, and it names the message that it came from.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from langsyne.brief.subjects import subject_of
from langsyne.extraction.labels import KINDS
from langsyne.extraction.statement import clarity
from langsyne.language.sentences import Span, count_tokens, fitting

TOKENS = 60
TURNS = 100  # in a stretch

_WEIGHTS = {"decision": 2.0, "goal": 1.6, "blocker": 1.5, "constraint": 1.4, "outcome": 1.3, "news": 1.3}
_ANY_KIND, _NO_KIND = 1.0, 0.2
_UNCLEAR = 0.3  # the share of its worth that a remark keeps however it reads
_LONGEST = 44  # tokens of one quote


class Quote(NamedTuple):
    said_at: int
    position: int
    span: Span
    seq: int
    message_id: str
    name: str | None
    text: str
    weight: float

    def worded(self, speaker: str | None) -> str:
        return f'{speaker}: "{self.text}"' if speaker else f'"{self.text}"'

    @property
    def tokens(self) -> int:
        return count_tokens(self.worded(self.name)) + 1


def weight(kinds: Mapping[str, int]) -> float:
    """By what a remark is, and how well it reads alone. Its `kinds` are in per cent."""
    chances = {kind: percent / 100 for kind, percent in kinds.items()}
    worth = max(chances.get(kind, 0) * _WEIGHTS.get(kind, _ANY_KIND) for kind in KINDS) + _NO_KIND
    return round(worth * max(clarity(chances), _UNCLEAR) * (1 + chances.get("major", 0)), 3)


def summary(quotes: Sequence[Quote], tokens: int = TOKENS, beside: Sequence[Quote] = ()) -> list[Quote]:
    """The weightiest on the subjects that keep coming up, each saying something new, in the order said."""
    subjects = {quote: subject_of(quote.text).terms for quote in (*quotes, *beside)}
    mentions = Counter(term for terms in subjects.values() for term in terms)

    def worth(quote: Quote) -> float:
        recurring = sum(math.log(mentions[term]) + 0.5 for term in subjects[quote])
        return quote.weight * math.sqrt(recurring) / math.pow(len(quote.text) + 40, 0.3)

    chosen, ranked = list(beside), sorted(quotes, key=lambda quote: (-round(worth(quote), 6), quote))
    left = tokens - sum(quote.tokens for quote in chosen)
    for quote in ranked:
        told = {term for each in chosen for term in subjects[each]}
        is_new = 2 * len(subjects[quote] & told) < len(subjects[quote])
        if is_new and len(quote.text) < 4 * left and quote.tokens <= min(left, _LONGEST):
            chosen.append(quote)
            left -= quote.tokens
    return sorted(chosen) or _cut_to_fit(ranked[:1], tokens)


def running(closed: Sequence[Sequence[Quote]], latest: Sequence[Quote]) -> list[Quote]:
    """Half for a summary of the closed stretches' summaries, and the rest for what has been said lately."""
    earlier = [quote for stretch in closed for quote in stretch]
    overall = summary(earlier, TOKENS // 2)
    lately = summary([*(closed[-1] if closed else ()), *latest], beside=overall)
    return summary(earlier, beside=lately) if earlier else lately


def _cut_to_fit(quotes: Iterable[Quote], tokens: int) -> list[Quote]:
    lengths = ((q, fitting(q.text, tokens - q._replace(text="…").tokens)) for q in quotes)
    return [q._replace(text=q.text[:n] + "…" * (n < len(q.text))) for q, n in lengths if n and subject_of(q.text).terms]
