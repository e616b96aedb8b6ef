from typing import TYPE_CHECKING, Annotated

import typer

from langsyne.cli import output, settling
from langsyne.cli.invocation import Invocation, Needs

if TYPE_CHECKING:
    from langsyne.journal.pins import Pin


def pin(
    invocation: Invocation,
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="What the assistant must always know.")],
    key: Annotated[
        str | None, typer.Option("--key", metavar="NAME", help="Replace the pin that has this key, if there is one.")
    ] = None,
) -> None:
    """Put text at the top of every brief, and print its id.

    `correct` rewords a pin, and `forget` deletes it.
    """
    with invocation.open(Needs.NOTHING, encoder=False) as store:
        memory = invocation.memory(store)
        before = memory.pins()
        id_ = memory.pin(" ".join(text), key=key)
        if memory.pins() == before:
            output.notice("Nothing changed: this is already pinned.")
        elif any(each.id == id_ for each in before):
            settling.after_deleting(store, memory)
            output.notice(f"Replaced the pin with the key {key!r}.")
    invocation.report({"id": id_}, [id_])


def pins(invocation: Invocation) -> None:
    """List every pin, whether or not the brief has room for it."""
    with invocation.open(Needs.PLACE) as store:
        found = invocation.memory(store).pins()
    if not found:
        output.notice("No pins.")
    invocation.report(found, map(_line, found))


def _line(pin: "Pin") -> str:
    return f"{pin.id}  {output.one_line(pin.text)}" + (f"  (key {pin.key})" if pin.key else "")
