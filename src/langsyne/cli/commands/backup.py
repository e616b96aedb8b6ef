from typing import Annotated

import typer

from langsyne.cli import output
from langsyne.cli.invocation import Invocation, Needs


def backup(
    invocation: Invocation,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
    salvage: Annotated[bool, typer.Option("--salvage", help="Copy what can still be read of a damaged file.")] = False,
) -> None:
    """Copy the whole store, even while it is in use.

    The copy is an encrypted store with every account in it: open it with --store. Forgetting
    something later does not reach into it.
    """
    with invocation.open(Needs.STORE) as store:
        lost = store.backup(folder, salvage=salvage)
    if salvage:
        invocation.report({"path": folder, "lost": lost}, [f"Salvaged into {folder}: {describe_loss(lost)}."])
    else:
        invocation.report({"path": folder}, [f"Backed up to {folder}."])
    output.notice("Another machine needs the backup's key, which `langsyne encryption-key --store FOLDER` prints.")


def describe_loss(tables: list[str]) -> str:
    return f"some {', '.join(tables)} could not be read" if tables else "nothing of the journal was lost"
