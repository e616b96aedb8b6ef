from typing import Annotated

import typer

from langsyne.cli import options, output, settling
from langsyne.cli.invocation import Invocation, Needs


def follow_ups(invocation: Invocation, now: options.Today = None) -> None:
    """List what is worth raising now, the most pressing first.

    Listing changes nothing; `acknowledge` takes one off the list.
    """
    with invocation.open(Needs.PLACE) as store:
        memory = invocation.memory(store)
        settling.before_briefing(store, memory)
        found = memory.follow_ups(now=now)
    if not found:
        output.notice("No follow-ups are due.")
    invocation.report(found, (f"{each.id}  {output.one_line(each.text)}  ({each.kind})" for each in found))


def acknowledge(
    invocation: Invocation,
    id_: Annotated[str, typer.Argument(metavar="ID", help="As `follow-ups`, `thoughts` or `outreach` lists it.")],
) -> None:
    """Record that a follow-up was raised, a thought voiced or a message sent.

    It does not come back, unless it is about something that is then rescheduled.
    """
    with invocation.open(Needs.STORE) as store:
        memory = invocation.memory(store)
        memory.acknowledge(id_)
        settling.catch_up(store, memory)
    invocation.report({"id": id_}, ["Acknowledged."])
