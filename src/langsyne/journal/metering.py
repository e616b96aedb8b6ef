"""Every request to the LLM goes through here, to be counted and held to its account's daily caps."""

from dataclasses import dataclass
from datetime import UTC

from sqlalchemy import select

from langsyne.errors import LLMUnavailable
from langsyne.journal.core import Journal
from langsyne.language.llm import LLM, Reply, complete
from langsyne.storage.schema import llm_usage

_COUNTS = ("calls", "input_tokens", "output_tokens")


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Meter:
    def __init__(self, journal: Journal, account: str, llm: LLM) -> None:
        self._journal = journal
        self.account = account
        self.llm = llm

    def today(self) -> Usage:
        with self._journal.database.read() as connection:
            return Usage(*connection.execute(select(*llm_usage.c[*_COUNTS]).filter_by(**self._key())).first() or ())

    def require_allowance(self) -> None:
        """The request that crosses a cap is the day's last."""
        used, llm = self.today(), self.llm
        tokens = used.input_tokens + used.output_tokens
        for unit, spent, cap in (("calls", used.calls, llm.daily_calls), ("tokens", tokens, llm.daily_tokens)):
            if cap is not None and spent >= cap:
                raise LLMUnavailable(f"the daily cap of {cap:,} {unit} is reached; it resets at midnight UTC")

    def complete(self, system: str, user: str, *, max_tokens: int) -> Reply:
        self.require_allowance()
        reply = complete(self.llm, system, user, max_tokens=max_tokens, as_json=True)
        counts = dict(zip(_COUNTS, (1, reply.input_tokens, reply.output_tokens), strict=True))
        insert = self._journal.database.upsert(llm_usage).values(self._key() | counts)
        sums = {name: llm_usage.c[name] + count for name, count in counts.items()}
        with self._journal.database.write() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=list(llm_usage.primary_key), set_=sums))
        return reply

    def _key(self) -> dict[str, object]:
        return {"account": self.account, "day": self._journal.clock().astimezone(UTC).toordinal()}
