from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from langsyne.cli import options, output, settling
from langsyne.cli.commands import audit, facts
from langsyne.cli.commands.recall import Withhold
from langsyne.cli.invocation import Invocation, Needs

if TYPE_CHECKING:
    from langsyne import Explanation


def why(
    invocation: Invocation,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="The question, in quotes.")],
    id_: Annotated[str, typer.Argument(metavar="ID", help="The message that you expected, or did not.")],
    limit: options.Limit = 10,
    budget: options.Budget = None,
    now: options.Now = None,
    as_of: options.AsOf = None,
    withhold: Withhold = True,
) -> None:
    """Say what became of a message, in recall and in the brief.

    Prints where it stopped on its way to being evidence, with each signal's score, and then its
    place in the brief, with the audit trail of the items that it gave.
    """
    with invocation.open(Needs.PLACE) as store:
        settling.catch_up(store, memory := invocation.memory(store))
        explanation = memory.why(query, id_, limit=limit, budget=budget, now=now, as_of=as_of, withhold=withhold)
    invocation.report(explanation, _lines(explanation))


def _lines(explanation: "Explanation") -> Iterator[str]:
    yield output.styled(f"{explanation.stage}: {explanation.reason}", bold=True)
    yield from map(facts.line, explanation.facts)
    for name, score in sorted(explanation.signals.items(), key=lambda signal: -signal[1]):
        if abs(score) >= 0.005:
            yield f"  {score:+6.2f}  {name}"
    yield output.styled(f"brief: {explanation.brief}", bold=True)
    yield from (f"  {audit.line(entry)}" for entry in explanation.trail)
