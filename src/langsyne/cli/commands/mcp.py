import gc
import logging
from typing import Annotated

import typer

from langsyne.cli.clients import LateMemory, ReadOnly, Url
from langsyne.cli.extras import require
from langsyne.cli.invocation import Invocation, chosen_llm


def mcp(
    invocation: Invocation,
    url: Url = None,
    read_only: ReadOnly = False,
    app: Annotated[str, typer.Option(metavar="NAME", help="The app that `remember` records.")] = "mcp",
    companion: Annotated[
        bool, typer.Option("--companion", help="Also offer the tools with which a companion keeps its own notes.")
    ] = False,
) -> None:
    """Serve one memory to an MCP client, on stdin and stdout.

    The client starts it; `langsyne setup` prints how. Does background work as `worker` does, and runs
    until stdin closes, or SIGINT or SIGTERM.
    """
    gc.disable()  # a client is waiting, and collecting takes a sixth of the SDK's import
    require("langsyne.mcp.server", "MCP", "mcp")
    from langsyne.mcp import server, stdio
    from langsyne.mcp.tools import toolbox

    gc.freeze()
    gc.enable()
    logging.basicConfig(format="%(asctime)s %(message)s")
    with LateMemory(invocation, url, read_only=read_only, worker=True, llm=None if url else chosen_llm()) as late:
        box = toolbox(late.get, app, read_only, companion=companion)
        stdio.serve(server.server(lambda _: box), once_answered=late.prepare)
