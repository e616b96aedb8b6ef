from typing import TYPE_CHECKING, Annotated

import typer

from langsyne.cli import output, settling
from langsyne.cli.invocation import Invocation, Needs

if TYPE_CHECKING:
    from langsyne.journal.audit import AuditEntry


def audit(
    invocation: Invocation,
    id_: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Only this item's entries, or those of this message's items.")
    ] = None,
) -> None:
    """List what the brief captured, changed, dropped and rejected.

    Oldest first, each with its reason. The trail holds ids and never remembered text: `brief --ids`
    shows the items.
    """
    with invocation.open(Needs.PLACE) as store:
        memory = invocation.memory(store)
        settling.catch_up(store, memory)
        found = memory.audit(id_)
    if not found:
        output.notice("The audit trail is empty." if id_ is None else f"The audit trail has nothing about {id_!r}.")
    invocation.report(found, map(line, found))


def line(entry: "AuditEntry") -> str:
    source = f"  (from {entry.message_id})" if entry.message_id else ""
    return f"{entry.at.astimezone().isoformat(' ', 'minutes')}  {entry.action:<8}  {entry.item}  {entry.reason}{source}"
