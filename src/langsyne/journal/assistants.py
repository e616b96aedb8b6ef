"""The assistants of an account."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, bindparam, select

from langsyne import limits
from langsyne.journal import census, checks, forgetting, writing
from langsyne.journal.core import CONSOLIDATE, Journal
from langsyne.journal.memories import Scope
from langsyne.journal.settings import UNCHANGED
from langsyne.language.scrubbing import scrub
from langsyne.storage.database import AnyRow
from langsyne.storage.schema import assistants, memories

DEFAULT = "default"

_FIND = select(assistants).where(assistants.c.account == bindparam("account"), assistants.c.name == bindparam("name"))


@dataclass(frozen=True, slots=True)
class Assistant:
    name: str
    role: str | None = None
    """What it is there to do. It decides what the brief keeps."""
    persona: str | None = None
    outreach: bool = False
    """Whether it may speak first."""
    never_learn: tuple[str, ...] = ()
    """Topics that yield no fact, stay out of the brief, and are not shown to an LLM."""
    reads_default: bool = False
    """Whether it may read the same person's default memory."""


def of(connection: Connection, scope: Scope) -> Assistant:
    return _find(connection, scope.account, scope.assistant)


def of_account(connection: Connection, account: str) -> list[Assistant]:
    rows = connection.execute(select(assistants).filter_by(account=account))
    return sorted(map(_of_row, rows), key=attrgetter("name"))


def lent(assistant: Assistant, scope: Scope) -> Scope | None:
    """The other memory that it may read."""
    return replace(scope, assistant=DEFAULT) if assistant.reads_default and assistant.name != DEFAULT else None


def define(journal: Journal, account: str, name: str, given: Mapping[str, object]) -> Assistant:
    key = {"account": account, "name": checks.name("assistant", name, limits.SCOPE_CHARACTERS)}
    changes = {field: _CHECKS[field](field, value) for field, value in given.items() if value is not UNCHANGED}
    insert = journal.database.upsert(assistants).values(asdict(Assistant(name)) | key | changes)
    its_memories = census.of_assistant(account, name)
    with journal.database.write() as connection:
        before = _find(connection, account, name)
        connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_=key | changes))
        after = _find(connection, account, name)
        if after.role != before.role:
            for memory_id in connection.scalars(select(memories.c.id).where(its_memories)).all():
                journal.jobs.request(connection, memory_id, CONSOLIDATE)
        if set(after.never_learn) != set(before.never_learn):  # what was learned under the old list must go
            for scope in census.scopes(connection, its_memories):
                writing.rebuild(journal, connection, scope, with_readings=True)
            forgetting.request_purge(journal, connection)
    return after


def _find(connection: Connection, account: str, name: str) -> Assistant:
    row = connection.execute(_FIND, {"account": account, "name": name}).first()
    return _of_row(row) if row else Assistant(name)


def _of_row(row: AnyRow) -> Assistant:
    return Assistant(row.name, row.role, row.persona, row.outreach, tuple(row.never_learn), row.reads_default)


def _prose(field: str, value: object) -> str | None:
    return None if value in (None, "") else scrub(checks.name(field, value, limits.METADATA_CHARACTERS))


_CHECKS: dict[str, Callable[[str, object], Any]] = {
    "role": _prose,
    "persona": _prose,
    "outreach": checks.flag,
    "never_learn": lambda field, value: checks.names(field, "a topic", value, limits.TOPICS),
    "reads_default": checks.flag,
}
