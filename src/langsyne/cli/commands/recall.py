from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from langsyne.cli import options, output, settling
from langsyne.cli.invocation import Invocation, Needs

if TYPE_CHECKING:
    from langsyne import Evidence, Recall

Withhold = Annotated[
    bool, typer.Option("--withhold/--no-withhold", help="Whether the assistant's `never_learn` topics are left out.")
]


def recall(
    invocation: Invocation,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="A question or a few words.")],
    limit: options.Limit = 10,
    budget: options.Budget = None,
    now: options.Now = None,
    as_of: options.AsOf = None,
    since: options.Since = None,
    until: options.Until = None,
    app: options.App = None,
    speaker: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this speaker's: `user`, `assistant`, `note` or a name.")
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Only messages with this metadata. Repeatable.")
    ] = None,
    context: Annotated[bool, typer.Option("--context", help="Show the turns around each item.")] = False,
    nearest: Annotated[bool, typer.Option("--nearest", help="Under NoKnownSupport, show what came closest.")] = False,
    withhold: Withhold = True,
) -> None:
    """Find the evidence for a question, or say that there is none.

    Prints the status (Supported, Conflicted or NoKnownSupport) and its reason, then the evidence, best first.
    The JSON is the library's whole result, with context and nearest items.
    """
    metadata = options.pairs("--where", where)
    with invocation.open(Needs.PLACE) as store:
        memory = invocation.memory(store)
        settling.catch_up(store, memory)
        result = memory.recall(
            " ".join(query),
            now=now,
            as_of=as_of,
            limit=limit,
            budget=budget,
            since=since,
            until=until,
            app=app,
            speaker=speaker,
            where=metadata,
            withhold=withhold,
        )
    if result.degraded:
        output.notice(f"Degraded, keyword-only recall: {result.degraded}")
    invocation.report(result, _lines(result, context=context, nearest=nearest))


def _lines(result: "Recall", *, context: bool, nearest: bool) -> Iterator[str]:
    yield output.status(result.status)
    yield output.styled(
        f"{result.reason[0].upper()}{result.reason[1:]} (confidence {result.confidence:.2f}).", dim=True
    )
    if nearest and result.nearest:
        yield "These came closest, but are not evidence:"
    yield from evidence(result.evidence or (result.nearest if nearest else []), context=context)


def evidence(items: "list[Evidence]", *, context: bool = False) -> Iterator[str]:
    for item in items:
        yield ""
        yield output.heading(
            item.at, item.source, None if item.speaker == "screen" else item.conversation, item.message_id
        )
        yield from output.indented(item.text)
        if item.superseded:
            yield output.styled("  (superseded)", "yellow")
        if context:
            yield from _context(item)


def _context(item: "Evidence") -> Iterator[str]:
    for turn in item.context:
        yield output.styled(f"  | {turn.at:%H:%M} {turn.speaker}: {output.one_line(turn.text)}", dim=True)
