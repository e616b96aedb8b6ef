from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from langsyne.brief.results import BUDGET
from langsyne.cli import options, output, settling
from langsyne.cli.invocation import Invocation, Needs

if TYPE_CHECKING:
    from langsyne import Brief


def brief(
    invocation: Invocation,
    now: options.Today = None,
    budget: Annotated[int, typer.Option(metavar="TOKENS", help="The most tokens in the text.")] = BUDGET,
    ids: Annotated[
        bool, typer.Option("--ids", help="List the items with their ids and sources, then what was left out and why.")
    ] = False,
) -> None:
    """Print what an assistant should know as a conversation begins.

    Stdout holds only the text for its prompt: pins, profile, timeline and follow-ups. `correct`,
    `forget` and `audit` take the ids that --ids shows.
    """
    with invocation.open(Needs.PLACE) as store:
        memory = invocation.memory(store)
        settling.before_briefing(store, memory)
        result = memory.brief(now=now, budget=budget)
    invocation.report(result, _items(result) if ids else result.text.split("\n") if result.text else [])
    if result.warning:
        output.notice(f"Warning: {result.warning}.")
    output.notice(_summary(result, budget, listed=ids or invocation.json))


def _summary(result: "Brief", budget: int, *, listed: bool) -> str:
    if not (result.text or result.left_out):
        return "The brief is empty. It grows from what `add` and `import` store; `pin` puts text in it directly."
    size = f"{result.tokens:,} of {budget:,} tokens." if result.text else "The brief is empty."
    left_out = f" {output.counted(len(result.left_out), 'item')} left out{'' if listed else '; --ids says why'}."
    return size + left_out * bool(result.left_out)


def _items(result: "Brief") -> Iterator[str]:
    parts = {
        "Pins": [_item(pin.id, pin.text, f"key {pin.key}" if pin.key else "", ()) for pin in result.pins],
        "Profile": [_item(each.id, each.text, each.section, each.sources) for each in result.profile],
        "Its own": [_item(each.id, each.text, each.section, each.sources) for each in result.own],
        "Timeline": [_item(each.id, each.text, each.grain, each.sources) for each in result.timeline],
        "Follow-ups": [_item(each.id, each.text, each.kind, each.sources) for each in result.follow_ups],
        "Left out": [_item(each.id, each.text, each.reason, each.sources) for each in result.left_out],
    }
    for number, heading in enumerate(heading for heading in parts if parts[heading]):
        yield from [""] * bool(number)
        yield output.styled(heading, bold=True)
        for item in parts[heading]:
            yield from item


def _item(id_: str, text: str, about: str, sources: Sequence[str]) -> Iterator[str]:
    yield f"  {id_}  {output.one_line(text)}"
    if details := [*([about] if about else []), *([f"from {' '.join(sources)}"] if sources else [])]:
        yield output.styled(f"  {'':{len(id_)}}  ({'; '.join(details)})", dim=True)
