from typing import TYPE_CHECKING, Annotated

import typer

from langsyne.cli import output, settling
from langsyne.cli.invocation import Invocation, Needs

if TYPE_CHECKING:
    from langsyne import Memory

_Entity = Annotated[str, typer.Argument(metavar="ENTITY", help="Its id or its name.")]


def entities(invocation: Invocation) -> None:
    """List the people, pets and named things that have been spoken of."""
    with invocation.open(Needs.PLACE) as store:
        settling.catch_up(store, memory := invocation.memory(store))
        _report(invocation, memory)


def merge(
    invocation: Invocation,
    entity: _Entity,
    other: Annotated[str, typer.Argument(metavar="OTHER", help="The entity that is really the same.")],
) -> None:
    """Say that two entities are one."""
    with invocation.open(Needs.STORE) as store:
        memory = invocation.memory(store)
        memory.merge(entity, other)
        _report(invocation, memory)


def split(
    invocation: Invocation,
    entity: _Entity,
    alias: Annotated[str, typer.Argument(metavar="ALIAS", help="As `entities` lists it, such as `my sister`.")],
) -> None:
    """Say that one of an entity's aliases means someone else."""
    with invocation.open(Needs.STORE) as store:
        memory = invocation.memory(store)
        memory.split(entity, alias)
        _report(invocation, memory)


def _report(invocation: Invocation, memory: "Memory") -> None:
    found = memory.entities()
    if not found:
        output.notice("No entities.")
    invocation.report(found, (f"{each.id}  {each.name}  ({'; '.join(each.aliases)})" for each in found))
