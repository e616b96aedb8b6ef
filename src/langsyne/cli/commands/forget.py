from typing import TYPE_CHECKING, Annotated, Any

import typer

from langsyne.cli import items, options, output, settling
from langsyne.cli.exits import Exit
from langsyne.cli.invocation import Invocation, Needs

if TYPE_CHECKING:
    from langsyne import Memory, Store


def forget(
    invocation: Invocation,
    id_: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="One message, fact, entity, pin, thought or item of the brief.")
    ] = None,
    conversation: options.Conversation = None,
    app: options.App = None,
    since: options.Since = None,
    until: options.Until = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Erase the memory, with its settings and its record of what was forgotten.")
    ] = False,
    yes: options.Yes = False,
) -> None:
    """Delete messages, a fact, a pin or an item of the brief.

    Deletes the messages that meet every condition given, and clears their traces from an embedded
    store's files before it returns. Anything but a single id shows the count and asks first; with no
    terminal it needs --yes. A fact or an item of the brief is not learned again, but the messages
    that it was read from stay. Exits with 1 if nothing was deleted.
    """
    conditions: dict[str, Any] = {"conversation": conversation, "app": app, "since": since, "until": until}
    selects = any(value is not None for value in (id_, *conditions.values()))
    if selects == everything:
        raise typer.BadParameter("give an id, or --conversation, --app, --since or --until, or else --all alone")
    with invocation.open(Needs.PLACE, encoder=False) as store:
        memory = invocation.memory(store)
        whose = f"the memory of {memory.person!r} with the assistant {memory.assistant!r}"
        deleted, erased = 0, everything and invocation.has_memory(store)
        if erased:
            if not yes:
                options.confirm(f"erase {whose}, which holds {output.counted(memory.progress().messages)}")
            deleted = memory.erase()
        elif id_ is not None and (noun := _noun(memory, id_)):
            if any(value is not None for value in conditions.values()):
                raise typer.BadParameter(f"this {noun}'s id goes alone", param_hint="ID")
            _forget_item(invocation, store, id_, noun)
            return
        elif id_ is not None or (selects and yes):
            deleted = memory.forget(id_, **conditions)
        elif selects and (count := memory.forget(**conditions, preview=True)):
            options.confirm(f"delete {output.counted(count)} from {whose}")
            deleted = memory.forget(**conditions)
        settling.after_deleting(store, memory)
    if deleted or erased:
        done = "Erased the memory and its" if erased else "Forgot"
        invocation.report({"erased" if erased else "forgotten": deleted}, [f"{done} {output.counted(deleted)}."])
        return
    invocation.report({"forgotten": 0}, [])
    output.notice(f"Nothing was deleted: {whose} has no {'such ' if selects else ''}message.")
    raise typer.Exit(Exit.FAILED)


def _noun(memory: "Memory", id_: str) -> str | None:
    """What the id names, unless that is a message. A caller's own ids may look like ours."""
    noun = items.noun(id_)
    return noun if noun and not memory.messages(id=id_) else None


def _forget_item(invocation: Invocation, store: "Store", id_: str, noun: str) -> None:
    memory = invocation.memory(store)
    sources, facts = items.sources(memory, id_), memory.facts()
    if not memory.forget(id_):
        invocation.report({"forgotten": 0}, [])
        output.notice(f"Nothing was deleted: there is no {noun} with the id {id_!r}.")
        raise typer.Exit(Exit.FAILED)
    settling.after_deleting(store, memory)
    kept = [source for source in sources if memory.messages(id=source)]  # an item's corrections go with it
    stay = (
        "" if noun == "pin" else " Its messages stay until you forget them" + (f": {' '.join(kept)}" if kept else ".")
    )
    remaining = {id_, *(fact.id for fact in memory.facts(history=True))}
    gone = [fact for fact in facts if fact.id not in remaining]  # they were read from the same words
    lines = [f"Forgot the {noun}.{stay}", *(f"This went with it: {fact.text}" for fact in gone)]
    invocation.report({"forgotten": 1, "kept": kept, "facts": gone}, lines)
