from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from langsyne.cli import options, output, reading, settling
from langsyne.cli.exits import Failure
from langsyne.cli.invocation import Invocation, Needs
from langsyne.cli.progress import Progress
from langsyne.errors import InvalidInput

if TYPE_CHECKING:
    from langsyne import Store
    from langsyne.importers import CheckedFile


def import_(
    invocation: Invocation,
    paths: Annotated[list[str], typer.Argument(metavar="PATH...", help="Files to read; `-` is stdin.")],
    date_order: Annotated[
        Literal["day-first", "month-first"] | None,
        typer.Option(metavar="ORDER", help="`day-first` or `month-first`, for dates like 03/04/2026."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The files' encoding, if not Unicode or Windows-1252.")
    ] = None,
    no_wait: options.NoWait = False,
) -> None:
    """Remember transcripts, or restore an export.

    The format is detected from the content. Every file is checked before anything is stored.
    Importing again adds only what is new, and never what was forgotten. It never calls the LLM:
    `worker` does. What `export --all` wrote goes into the accounts that it names, access keys
    included; with --account, into that one, and without keys.
    """
    from langsyne.importers import Source, check, decoding, times

    order = times.DateOrder(date_order) if date_order else None
    with ExitStack() as stack:
        files = []
        with Progress("Checking files", len(paths)) as progress:
            for path in paths:
                source = stack.enter_context(closing(Source(path, encoding=encoding, date_order=order)))
                try:
                    files.append(check(source))
                except InvalidInput as error:
                    raise type(error)(f"{error}. Nothing was imported.") from None
                if source.encoding == decoding.MIXED:
                    output.notice(f"{source.name} is not UTF-8, so it is read as Windows-1252; see --encoding.")
                progress.update(len(files))
        has_stores = any(file.is_of_a_store for file in files)
        if has_stores and invocation.given & {"person", "assistant"}:
            raise Failure("a store's export names its own people and assistants. Nothing was imported.")
        store = stack.enter_context(invocation.open(Needs.NOTHING))
        results = [_store(invocation, store, file) for file in files]
        degraded = None if no_wait else settling.after_storing(store, invocation.memory(store))
        if has_stores and not no_wait:
            settling.settle(store, store)
    totals = {count: sum(result[count] for result in results) for count in ("new", "known")}
    invocation.report({**totals, "files": results, "degraded": degraded}, map(_line, results))
    if totals["new"]:
        reading.leave_to_worker(invocation)


def _store(invocation: Invocation, store: "Store", file: "CheckedFile") -> dict[str, Any]:
    seen: Counter[str] = Counter()

    def counting(records: Iterator[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        for record in records:
            yield record
            seen[record["type"]] += 1
            progress.update(seen["message"])

    memory, every_account = invocation.memory(store), "account" not in invocation.given
    with Progress(f"Importing {file.source.name}", file.messages) as progress:
        if file.is_of_a_store:
            new = store.restore(counting(file.records()), every_account=every_account)
        else:
            new = memory.restore(counting(file.records(redact_contacts=memory.configure().redact_contacts)))
    if file.is_of_a_store and every_account:
        held = f"{output.counted(seen['account'], 'account')} and {output.counted(seen['key'], 'access key')}"
        output.notice(f"Restored {held}. `langsyne worker` does the background work of every account.")
    return {"path": file.source.name, "format": file.reader.name, "new": new, "known": file.messages - new}


def _line(result: dict[str, Any]) -> str:
    known = f", {result['known']:,} already known or forgotten" if result["known"] else ""
    return f"{result['path']}: {output.counted(result['new'], 'new message')}{known}"
