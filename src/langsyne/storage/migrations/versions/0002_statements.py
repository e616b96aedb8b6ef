"""Remarks become statements, claims gain a confidence and an end, and edits keep the claims that they were made on.

What was read before stays in use until the background has read it again.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_KEPT = "memory_id, seq, span_start, span_end, text, kinds, bare, due_words, due_start, due_end, vector"
_ENOUGH_TO_ACT = "0.85"


def upgrade() -> None:
    _per_message(
        "statements",
        ["span_start"],
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("span_start", "span_end")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("text", "stance", "transition")),
        sa.Column("kinds", sa.JSON, nullable=False),
        sa.Column("bare", sa.Boolean, nullable=False),
        sa.Column("due_words", sa.Text),
        *(sa.Column(name, sa.BigInteger) for name in ("due_start", "due_end")),
        sa.Column("vector", sa.LargeBinary),
    )
    op.execute(f"INSERT INTO statements ({_KEPT}, stance, transition) SELECT {_KEPT}, 'asserted', 'holds' FROM remarks")
    op.drop_table("remarks")
    op.execute("DELETE FROM progress WHERE follower = 'remarks'")
    op.execute("DELETE FROM store_settings WHERE name = 'remarks'")
    _per_message("rereads", [], sqlite_with_rowid=False)
    _per_message("set_aside", ["follower"], sa.Column("follower", sa.Text, nullable=False), sqlite_with_rowid=False)
    _per_message("withheld", [], sqlite_with_rowid=False)
    op.create_table(
        "expiries",
        *(sa.Column(name, sa.BigInteger, nullable=False, autoincrement=False) for name in ("memory_id", "checked_at")),
        sa.Column("held", sa.Boolean, nullable=False),
        sa.ForeignKeyConstraint(["memory_id"], ["memories.id"], "expiries_memories_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("memory_id", name="expiries_pk"),
    )
    in_use = " OR ".join(f"EXISTS (SELECT 1 FROM {table})" for table in ("memories", "assistants", "access_keys"))
    op.execute(f"INSERT INTO store_settings (name, value) SELECT 'compose names', '' WHERE {in_use}")
    op.add_column("claims", sa.Column("until", sa.BigInteger))
    op.add_column("claims", sa.Column("confidence", sa.Double, nullable=False, server_default=_ENOUGH_TO_ACT))
    op.add_column("directives", sa.Column("claims", sa.JSON(none_as_null=True)))
    _keep_edited_claims()
    if op.get_bind().dialect.name == "postgresql":  # ANALYZE would copy words out of the reach of forgetting
        unsampled = (f"ALTER {column} SET STATISTICS 0" for column in ("text", "due_words", "vector"))
        op.execute(f"ALTER TABLE statements {', '.join(unsampled)}")


def _per_message(name: str, more_key: list[str], *columns: Any, **options: Any) -> None:
    key = ["memory_id", "seq"]
    op.create_table(
        name,
        *(sa.Column(part, sa.BigInteger, nullable=False) for part in key),
        *columns,
        sa.ForeignKeyConstraint(key, ["messages.memory_id", "messages.seq"], f"{name}_messages_fk", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint(*key, *more_key, name=f"{name}_pk"),
        **options,
    )


def _keep_edited_claims() -> None:
    connection = op.get_bind()
    json_columns = (sa.column(name, sa.JSON) for name in ("anchors", "claims"))
    directives = sa.table("directives", *map(sa.column, ("memory_id", "id", "kind")), *json_columns)
    edits = sa.select(directives).where(directives.c.kind.in_(("unlearn", "correct", "merge", "split")))
    claim_at = sa.text(
        "SELECT c.attribute, c.mode, c.subject, c.key, m.text FROM claims c"
        " JOIN messages m ON m.memory_id = c.memory_id AND m.seq = c.seq"
        " WHERE m.memory_id = :memory AND m.id = :id AND c.value_start = :start AND c.value_end = :end"
    )
    for edit in connection.execute(edits).all():
        places = ({"memory": edit.memory_id, "id": id_, "start": start, "end": end} for id_, start, end in edit.anchors)
        shapes = [_shape(connection.execute(claim_at, place).first()) for place in places]
        own = directives.update().where(directives.c.memory_id == edit.memory_id, directives.c.id == edit.id)
        connection.execute(own.values(claims=shapes))


def _shape(claim: Any) -> list[Any] | None:
    if claim is None:
        return None
    spans = [words and [start := claim.text.find(words), start + len(words)] for words in (claim.subject, claim.key)]
    return None if any(span and span[0] < 0 for span in spans) else [claim.attribute, claim.mode, *spans]
