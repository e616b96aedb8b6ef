from collections.abc import Iterator
from typing import TYPE_CHECKING

from langsyne.cli import output
from langsyne.cli.invocation import Invocation, Needs, chosen_llm
from langsyne.journal.core import READ

if TYPE_CHECKING:
    from langsyne.storage.jobs import Job
    from langsyne.store import StoreStatus

_JOBS_SHOWN = 20


def status(invocation: Invocation) -> None:
    """Show an account's counts, LLM use, and waiting or failing work."""
    with invocation.open(Needs.PLACE, llm=chosen_llm()) as store:
        found = store.status()
    invocation.report(found, _lines(found))


def describe(job: "Job") -> str:
    whose = f" for {job.person} with {job.assistant}" if job.person else ""
    state = "running" if job.running else "pending"
    failing = f"failed {output.counted(job.failures, 'time')}: {job.error}"
    return f"{'LLM reading' if job.kind == READ else job.kind}{whose}: {failing if job.error else state}"


def _llm(found: "StoreStatus") -> str:
    if found.llm is None or (today := found.llm_today) is None:
        return "none; LANGSYNE_LLM sets one"
    tokens = f"{today.input_tokens:,} tokens in, {today.output_tokens:,} out"
    return f"{found.llm} (today, UTC: {output.counted(today.calls, 'call')}, {tokens})"


def _lines(found: "StoreStatus") -> Iterator[str]:
    failing = sum(job.error is not None for job in found.jobs)
    absent = "" if found.encoder_present else " (not on this machine; recall is keyword-only)"
    yield from output.table(
        {
            "Store": found.location,
            "Key": f"from {found.key_source}" if found.key_source else "none; encryption is the server's job",
            "Encoder": found.encoder + absent if found.encoder else "switched off; recall is keyword-only",
            "LLM": _llm(found),
            "Memories": f"{found.memories:,}",
            "Messages": f"{found.messages:,}" + (f" ({found.unencoded:,} not yet encoded)" if found.unencoded else ""),
            "Jobs": f"{len(found.jobs) - failing:,} pending, {failing:,} failing" if found.jobs else "none",
        }
    )
    yield from (f"  {describe(job)}" for job in found.jobs[:_JOBS_SHOWN])
    if len(found.jobs) > _JOBS_SHOWN:
        yield f"  and {len(found.jobs) - _JOBS_SHOWN:,} more, which --json lists"
