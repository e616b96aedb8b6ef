from typing import Annotated, Any

import typer

from langsyne.cli import options, output, settling
from langsyne.cli.commands.worker import exit_if_any
from langsyne.cli.invocation import Invocation, Needs
from langsyne.journal.assistants import Assistant


def assistant(
    invocation: Invocation,
    role: Annotated[
        str | None,
        typer.Option("--role", metavar="TEXT", help="What it is there to do, or `none`. It decides what briefs keep."),
    ] = None,
    persona: Annotated[str | None, typer.Option(metavar="TEXT", help="How it presents itself, or `none`.")] = None,
    never_learn: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TOPIC",
            help="A topic kept out of its facts, its briefs and the LLM. Repeatable; replaces the list.",
        ),
    ] = None,
    no_never_learn: Annotated[bool, typer.Option("--no-never-learn", help="Clear the topics.")] = False,
    reads_default: Annotated[
        bool | None,
        typer.Option(
            "--reads-default/--no-reads-default", help="Whether it also draws on the person's default memory."
        ),
    ] = None,
    outreach: Annotated[
        bool | None, typer.Option("--outreach/--no-outreach", help="Whether it may speak first.")
    ] = None,
    thinking_calls: Annotated[
        int | None, typer.Option(metavar="N", help="The most LLM calls a day for each person's thoughts.")
    ] = None,
    no_wait: options.NoWait = False,
) -> None:
    """Show the assistant that --assistant names, or change it.

    A change holds for every person in the account. Changing its topics deletes all that it has
    learned, the LLM's readings too, and learns again from the messages, which stay.
    """
    if never_learn and no_never_learn:
        raise typer.BadParameter("it cannot go with --never-learn", param_hint="--no-never-learn")
    given = {
        "role": _cleared(role),
        "persona": _cleared(persona),
        "never_learn": [] if no_never_learn else never_learn or None,
        "reads_default": reads_default,
        "outreach": outreach,
        "thinking_calls": thinking_calls,
    }
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    with invocation.open(Needs.NOTHING if changes else Needs.PLACE) as store:
        defined = (each for each in store.assistants() if each.name == invocation.assistant)
        found = store.assistant(invocation.assistant, **changes) if changes else next(defined, None)
        found = found or Assistant(invocation.assistant)
        failed = settling.settle(store, store) if "never_learn" in changes and not no_wait else []
    invocation.report(found, output.table(_rows(found)))
    exit_if_any(failed)


def _cleared(text: str | None) -> str | None:
    return "" if text and text.lower() == "none" else text


def _rows(found: Assistant) -> dict[str, str]:
    return {
        "Assistant": found.name,
        "Role": output.one_line(found.role or "not set"),
        "Persona": output.one_line(found.persona or "not set"),
        "Never learns": ", ".join(found.never_learn) or "no topic is barred",
        "Reads default": "yes" if found.reads_default else "no",
        "Outreach": "yes" if found.outreach else "no",
        "Thinking": f"up to {output.counted(found.calls_a_day, 'LLM call')} a day"
        if found.calls_a_day
        else "no LLM calls",
    }
