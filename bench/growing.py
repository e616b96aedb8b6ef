"""Large memories, made of LongMemEval's turns, with answers planted in them."""

import random
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from sqlalchemy import Table, select

import langsyne
from bench import histories
from bench.histories import History
from langsyne.storage import schema

PLANTED = {
    "The spare key to the boathouse is under the heron statue.": "Where is the boathouse key?",
    "My grandmother taught me to make quince paste.": "Who showed me how to make quince paste?",
    "I finally sold the theremin to a man from Tartu.": "Who bought my theremin?",
    "Our ferry to Hirtshals was cancelled by the storm.": "Why didn't the ferry to Hirtshals sail?",
    "I bruised a rib falling off a unicycle.": "How did I hurt my rib?",
}
_COPIED = "messages", "index_entries", "passage_vectors", "token_vectors", "claims", "statements"
_TIMES = "said_at", "period_start", "period_end", "due_start", "due_end"
_TWO_YEARS = 730 * 86_400 * 10**6


def grown(data: Path, size: int) -> History:
    def turns() -> Iterator[dict[str, Any]]:
        for lap, history in enumerate(cycle(histories.longmemeval(data))):
            yield from (
                each | {"id": f"{lap}-{each['id']}", "conversation": f"{lap}-{each['conversation']}"}
                for each in history.messages
            )

    messages = list(islice(turns(), size))
    for number, text in enumerate(PLANTED):
        place = random.Random(number).randrange(size)
        messages[place] = messages[place] | {"role": "user", "content": text}
    return History(f"grown-{size}", messages, [], held_out=True)


def multiply(store: langsyne.Store, times: int) -> None:
    """Give a store's one memory an earlier life of copies, each two years older. Encoding them would take hours."""
    database = store._runtime.database
    with database.read() as connection:
        head = connection.scalar(select(schema.memories.c.head))
        planted = connection.scalars(select(schema.messages.c.seq).where(schema.messages.c.text.in_(PLANTED))).all()
    for copy in range(1, times):
        with database.write() as connection:
            for table in (schema.metadata.tables[name] for name in _COPIED):
                rows = select(*_moved(table, copy, head)).where(table.c.seq <= head, table.c.seq.not_in(planted))
                connection.execute(table.insert().from_select(table.c.keys(), rows))
    with database.write() as connection:
        connection.execute(schema.memories.update().values(head=head * times, rebuilds=1))
        connection.execute(schema.progress.update().values(through=head * times))
    store.memory(histories.PERSON).pin("A pin asks for a consolidation.")


def _moved(table: Table, copy: int, head: int) -> Iterator[Any]:
    for column in table.c:
        if column.name in ("seq", "position"):
            yield column + copy * head
        elif column.name in _TIMES:
            yield column - copy * _TWO_YEARS
        elif column.name in ("id", "conversation"):
            yield column + (f"/{copy}" if table is schema.messages else copy)
        else:
            yield column
