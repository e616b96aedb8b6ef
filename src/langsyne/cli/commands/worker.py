import logging
import signal
import time
from typing import TYPE_CHECKING, Annotated

import typer

from langsyne.cli import options, output, reading, settling
from langsyne.cli.commands.status import describe
from langsyne.cli.exits import Exit
from langsyne.cli.invocation import Invocation, Needs, chosen_llm
from langsyne.journal.core import DELIVER

if TYPE_CHECKING:
    from langsyne.storage.jobs import Job

_POLL_SECONDS = 0.1


def worker(
    invocation: Invocation,
    once: Annotated[
        bool, typer.Option("--once", help="Do the account's due work and exit, with 1 if a job failed.")
    ] = False,
    share_llm: options.ShareLLM = False,
) -> None:
    """Do background work: learning, LLM reading and thinking, outreach, purging and retention.

    Serves every account until SIGINT or SIGTERM, then exits with 0. Failed jobs are logged and
    tried again. If LANGSYNE_LLM is set, the LLM reads every finished conversation of --account that
    it has not read yet. A conversation is finished after `end`, or after 15 quiet minutes.
    If LANGSYNE_WEBHOOK_URL is set, outreach is delivered there.
    """
    if once and share_llm:
        raise typer.BadParameter("it cannot go with --once, which serves one account", param_hint="--share-llm")
    if once:
        _drain(invocation)
    else:
        _serve(invocation, share_llm)


def _drain(invocation: Invocation) -> None:
    with invocation.open(Needs.PLACE, delivers=True) as store:
        if settling.settle(store, store):
            store.settle()  # one failure must not leave the other jobs undone
        failed = [job for job in store.status().jobs if job.error]
    if llm := chosen_llm():
        with invocation.open(Needs.PLACE, llm=llm) as store:
            failed = [*(job for job in failed if job.kind == DELIVER), *reading.read(store, store)]
    invocation.report({"failed": failed}, [] if failed else ["All work is done."])
    exit_if_any(failed)


def exit_if_any(failed: "list[Job]") -> None:
    for job in failed:
        output.notice(f"Error: {describe(job)}")
    if failed:
        raise typer.Exit(Exit.FAILED)


def _serve(invocation: Invocation, share_llm: bool) -> None:
    received: list[int] = []  # not an Event: setting one from a signal handler can deadlock
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: received.append(number))
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("langsyne").setLevel(logging.INFO)
    llm = chosen_llm()
    with invocation.open(Needs.NOTHING, llm=llm, worker=True, share_llm=share_llm, delivers=True) as store:
        output.notice(f"Working on {store.location}. Ctrl-C stops it.")
        reading.announce(store, llm, share_llm)
        while not received:
            time.sleep(_POLL_SECONDS)
    invocation.report({"stopped": signal.Signals(received[0]).name}, ["Stopped."])
