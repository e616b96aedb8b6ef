"""Reading a stored conversation backwards, and joining a caller's new messages to it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from sqlalchemy import bindparam, func, select, tuple_

from langsyne import limits
from langsyne.dialogue import turns
from langsyne.dialogue.costs import Counter, cost
from langsyne.dialogue.results import Chat
from langsyne.dialogue.turns import Round, Turn
from langsyne.dialogue.window import Exchange
from langsyne.errors import InvalidInput
from langsyne.journal import shapes
from langsyne.journal.core import Journal
from langsyne.journal.memories import MemoryRow
from langsyne.journal.messages import IN_ORDER, Message
from langsyne.journal.shapes import Draft
from langsyne.journal.visits import ON_SCREEN
from langsyne.language.scrubbing import scrub, scrub_reply
from langsyne.language.scrubbing.replies import TURNS
from langsyne.storage.schema import messages

_A_CONTACT = re.compile(r"\[redacted:(?:email|phone)\]")
_PAGE = 32
_LONGEST_EXCHANGE = 400  # turns
_CHARACTERS_PER_TOKEN = 16  # more than any counter allows, so what is cut on loading could never have fitted

_LATEST = (
    select(
        *(column for column in messages.c if column.name != "text"),
        func.substr(messages.c.text, 1, bindparam("characters")).label("text"),
    )
    .where(messages.c.memory_id == bindparam("memory_id"), messages.c.conversation == bindparam("conversation"))
    .where(messages.c.role != "system", messages.c.role != "note", ~ON_SCREEN)
    .order_by(*(column.desc() for column in IN_ORDER))
    .limit(_PAGE)
)


class Transcript(NamedTuple):
    """A conversation, split at the person's last message."""

    earlier: Iterable[Exchange]
    """Newest first."""
    current: Exchange
    question: str
    system: Sequence[Chat] = ()
    unstored: Sequence[Chat] = ()


def backwards(journal: Journal, memory: MemoryRow | None, conversation: str, budget: int) -> Iterator[Turn]:
    if memory is None:
        return
    characters = min(budget * _CHARACTERS_PER_TOKEN, limits.MESSAGE_CHARACTERS)
    page, parameters = _LATEST, {"memory_id": memory.id, "conversation": conversation, "characters": characters}
    while True:
        with journal.database.read() as connection:
            rows = connection.execute(page, parameters).all()
        for row in rows:
            yield from reversed(turns.stored(Message.of(row, memory.settings), is_cut=len(row.text) == characters))
        if len(rows) < _PAGE:
            return
        page = _LATEST.where(tuple_(*IN_ORDER) < (rows[-1].said_at, rows[-1].position))


def exchanges(newest_first: Iterator[Turn]) -> Iterator[Exchange]:
    while said := _last_exchange(newest_first):
        yield Exchange(turns.as_chat(turns.rounds(said)), _ids(said), said[-1].at)


def checked(message: shapes.Messages) -> list[tuple[Draft, Chat]]:
    items = shapes.listed(message)
    given = ({"role": "user", "content": item} if isinstance(item, str) else shapes.as_dict(item) for item in items)
    read = [(draft, dict(item)) for draft, item in zip(shapes.drafts(items), given, strict=True)]
    if not read or any(draft.role in ("system", "note") for draft, _ in read):
        raise InvalidInput("a prompt needs a message of the person, the assistant or a tool; pass `system` apart")
    return read


def continued(stored: Iterator[Turn], given: Sequence[tuple[Draft, Chat]], room: int, count: Counter) -> Transcript:
    """New messages that were already added are shown once. Tool results join the exchange that called for them."""
    said = [turn for each in given for turn in turns.new(*each)]
    latest, earlier = list(islice(stored, len(said))), list(islice(stored, TURNS))
    before = [turn.text for turn in reversed(earlier)]
    is_added = len(latest) == len(said) and all(map(partial(_is_same, before), reversed(latest), said))
    stored = chain(() if is_added else latest, earlier, stored)
    opening = [] if said[0].role == "user" else _last_exchange(stored)
    rounds = turns.rounds([*opening, *said])
    ids = _ids([*opening, *(latest if is_added else ())])
    shown = _without_oldest_calls(rounds, room * 2 // 3, count)
    question = next((turn.text for turn, _ in reversed(rounds) if turn.role == "user"), "")
    unstored = [] if is_added else [message for _, message in given]
    current = Exchange(turns.as_chat(shown), ids, is_cut=len(shown) < len(rounds))
    return Transcript(exchanges(stored), current, question, unstored=unstored)


def _without_oldest_calls(rounds: Sequence[Round], room: int, count: Counter) -> list[Round]:
    """The request, and whatever is new, stay even if they do not fit."""
    costs = [cost(turns.as_chat([each]), count) for each in rounds]
    excess, kept = sum(costs) - room, list(rounds[:1])
    for (turn, results), tokens in zip(rounds[1:], costs[1:], strict=True):
        if excess > 0 and all(each.id for each in (turn, *results)):
            excess -= tokens
        else:
            kept.append((turn, results))
    return kept


def _last_exchange(newest_first: Iterator[Turn]) -> list[Turn]:
    said = []
    for turn in newest_first:
        said.append(turn)
        if turn.role == "user" or (len(said) >= _LONGEST_EXCHANGE and turn.role != "tool"):
            break
    return said[::-1]


def _is_same(before: Sequence[str], stored: Turn, new: Turn) -> bool:
    if (stored.role, stored.answers, len(stored.calls)) != (new.role, new.answers, len(new.calls)):
        return False
    text = new.text
    if "[redacted:" in stored.text:
        text = scrub_reply(scrub(text, contacts=_A_CONTACT.search(stored.text) is not None), before)
    return text.startswith(stored.text) if stored.is_cut else text == stored.text


def _ids(said: Iterable[Turn]) -> list[str]:
    return list(dict.fromkeys(turn.id for turn in said if turn.id))
