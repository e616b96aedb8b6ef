"""An answer out of windows: the pages pointed at come first and whole, and what they link to follows."""

import numpy as np
from sqlalchemy import Connection

from langsyne.facts.ledger import Ledger
from langsyne.journal import pages
from langsyne.journal.messages import Message, by_seq
from langsyne.recall import joining, standing
from langsyne.recall.ranking import Ranking
from langsyne.recall.standing import Pick
from langsyne.recall.whereabouts import asked_of_a_page
from langsyne.search.index import Rows

_HOPS = 2


def arranged(connection: Connection, ranking: Ranking, ledger: Ledger, picks: list[Pick]) -> list[Pick]:
    index, where = ranking.index, ranking.whereabouts
    if where.pages and not (where.is_listing and asked_of_a_page(ranking.query)):
        picks = standing.led_by(ranking, ledger, picks, index.seq[where.firsts].tolist())
    if where.is_listing or not index.on_screen[picks[0].row]:
        return picks
    others = [pick.row for pick in picks if page_of(ranking, pick.row) is None]
    rows = [*where.firsts.tolist(), *others[:1]]
    kept = rows if where.pages else others[:2]  # the runner-up may be the answer itself
    for _ in range(_HOPS):
        if (row := joining.linked(ranking, rows, by_seq(connection, ranking.memory, index.seq[rows].tolist()))) is None:
            break
        rows.append(row)
    return standing.led_by(ranking, ledger, picks, index.seq[list(dict.fromkeys([*kept, *rows]))].tolist())


def page_of(ranking: Ranking, row: int) -> Rows | None:
    """The page that is pointed at and has this row as a piece."""
    pointed_at = ranking.whereabouts.pages
    return next((page for page in pointed_at if row in page), None) if ranking.index.on_screen[row] else None


def one_for_each_page(ranking: Ranking, picks: list[Pick]) -> list[Pick]:
    """Where nothing but pages was asked for, only those."""
    if (wanted := ranking.whereabouts.pages) and not asked_of_a_page(ranking.query):
        pointed_at = set(np.concatenate(wanted).tolist())
        picks = [pick for pick in picks if pick.row in pointed_at]
    kept: dict[int, Pick] = {}
    for pick in picks:
        page = page_of(ranking, pick.row)
        kept.setdefault(pick.row if page is None else int(page[0]), pick)
    return list(kept.values())


def whole_text(connection: Connection, ranking: Ranking, page: Rows, piece: Message) -> str:
    seqs = ranking.index.seq[page].tolist()
    return "\n".join(pages.of_pieces(connection, ranking.memory, seqs).lines) or piece.text
