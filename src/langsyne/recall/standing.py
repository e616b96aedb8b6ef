"""Putting a ranking in the order of what is true: the value asked for first, and replaced ones marked."""

from dataclasses import dataclass, field

import numpy as np

from langsyne.facts.beliefs import Belief
from langsyne.facts.ledger import Ledger
from langsyne.facts.values import gist
from langsyne.recall.ranking import Ranking
from langsyne.search.index import NOBODY

_LEADING = 10  # only a message this high can lift another
_ON_POINT = 2.0
_NUDGE = 0.001


@dataclass(slots=True)
class Pick:
    """A message on its way to being evidence."""

    row: int
    seq: int
    score: float
    column: int | None = None
    """Its place among the candidates, if it was one."""
    beliefs: list[Belief] = field(default_factory=list)
    matched: Belief | None = None
    """The belief of the claim that matches the question best."""
    on_point: bool = False
    superseded: bool = False
    restated_as: str | None = None
    """The later figure or sentence, if that is what superseded it."""


def arrange(ranking: Ranking, ledger: Ledger, limit: int) -> list[Pick]:
    """Best first, and somewhat more than `limit` of them."""
    picks = {}
    for column in ranking.order[: limit + _LEADING].tolist():
        pick = _pick(ranking, ledger, int(ranking.matches.rows[column]), float(ranking.scores[column]), column)
        picks[pick.seq] = pick
    for pick in list(picks.values())[:_LEADING]:
        if pick.matched and pick.on_point and (seq := _better_source(ranking, pick.matched)) and seq != pick.seq:
            _lift(ranking, ledger, picks, seq, pick.score + _NUDGE)
    floor = min(pick.score for pick in picks.values())
    for pick in picks.values():
        if pick.matched and pick.matched.retracted and pick.superseded:
            pick.score = floor - _NUDGE
    return _in_order(picks)


def led_by(ranking: Ranking, ledger: Ledger, picks: list[Pick], seqs: list[int]) -> list[Pick]:
    by_seq, top = {pick.seq: pick for pick in picks}, picks[0].score
    for place, seq in enumerate(seqs):
        _lift(ranking, ledger, by_seq, seq, top + _NUDGE / (place + 1))
    return _in_order(by_seq)


def is_stale(ranking: Ranking, ledger: Ledger, seq: int) -> bool:
    stated = ledger.beliefs.by_message.get(seq, ())
    return (
        any(belief.retracted or belief.valid_to for _, belief in stated)
        and _pick(ranking, ledger, int(ranking.index.rows_of([seq])[0]), 0, None).superseded
    )


def _lift(ranking: Ranking, ledger: Ledger, picks: dict[int, Pick], seq: int, score: float) -> None:
    row = int(ranking.index.rows_of([seq])[0])
    if row != NOBODY and ranking.eligible[row]:
        column = next(iter(np.flatnonzero(ranking.matches.rows == row).tolist()), None)
        pick = picks.setdefault(seq, _pick(ranking, ledger, row, score, column))
        pick.score = max(pick.score, score)


def _in_order(picks: dict[int, Pick]) -> list[Pick]:
    return sorted(picks.values(), key=lambda pick: -pick.score)


def _pick(ranking: Ranking, ledger: Ledger, row: int, score: float, column: int | None) -> Pick:
    seq, bearing = int(ranking.index.seq[row]), ranking.bearing
    stated = ledger.beliefs.by_message.get(seq, [])
    pick = Pick(row, seq, score, column, list(dict.fromkeys(belief for _, belief in stated)))
    if stated:
        # The message that ends a belief, or tells of it as past, is itself up to date.
        judged = [
            (
                bearing.relevance(said, belief),
                (said.claim.mode in ("end", "wrong", "past") and not (belief.retracted and said.claim.mode == "past"))
                or belief.state(bearing.at) not in ("superseded", "retracted"),
                belief,
            )
            for said, belief in stated
        ]
        relevance, fresh, pick.matched = max(judged, key=lambda each: each[:2])
        pick.on_point = relevance >= _ON_POINT
        quoted = sum(len(gist(quote).terms) for quote in {said.claim.quote for said, _ in stated})
        pick.superseded = not fresh and (pick.on_point or 2 * quoted >= int(ranking.index.words[row]))
    return pick


def _better_source(ranking: Ranking, belief: Belief) -> int | None:
    """The message that should stand above this belief's: that of the value asked for, or of its ending."""
    bearing = ranking.bearing
    wanted = bearing.wanted(belief)
    if wanted.closed_by and not wanted.is_open(bearing.at) and not bearing.is_of_the_past:
        return wanted.closed_by.origin.seq
    affirming = [said for said in wanted.sources if said.claim.mode != "past"] or wanted.sources
    return None if wanted is belief else affirming[-1].origin.seq
