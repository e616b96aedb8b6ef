from typing import Annotated

import typer

from langsyne.cli import output
from langsyne.cli.invocation import Invocation, Needs


def backup(
    invocation: Invocation, folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A new or empty folder.")]
) -> None:
    """Copy the whole store, even while it is in use.

    The copy is an encrypted store with every account in it: open it with --store. Forgetting
    something later does not reach into it.
    """
    with invocation.open(Needs.STORE) as store:
        store.backup(folder)
    invocation.report({"path": folder}, [f"Backed up to {folder}."])
    output.notice("Another machine needs the backup's key, which `langsyne encryption-key --store FOLDER` prints.")
