from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from langsyne.cli import options, output
from langsyne.cli.invocation import Invocation, Needs

if TYPE_CHECKING:
    from langsyne import Message


def messages(
    invocation: Invocation,
    conversation: options.Conversation = None,
    last: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the latest N.")] = None,
) -> None:
    """List the stored messages, oldest first."""
    with invocation.open(Needs.PLACE) as store:
        found = invocation.memory(store).messages(conversation, last=last)
    if not found:
        output.notice("No messages.")
    invocation.report(found, _lines(found))


def _lines(found: "list[Message]") -> Iterator[str]:
    for message in found:
        yield output.heading(message.at, message.speaker, message.conversation, message.id)
        yield from output.indented(message.text or ("(tool use)" if message.tools else "(no text)"))
