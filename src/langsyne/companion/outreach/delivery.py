"""The job that sends a memory's outreach to the webhook, and sleeps until the next could be due."""

from contextlib import suppress
from datetime import datetime

from langsyne.companion.outreach import webhook
from langsyne.companion.outreach.outbox import Outbox
from langsyne.companion.outreach.webhook import Webhook
from langsyne.errors import InvalidInput
from langsyne.journal import memories
from langsyne.journal.core import DELIVER, Journal
from langsyne.storage.jobs import JobKind


class Delivery:
    def __init__(self, journal: Journal, outbox: Outbox, hook: Webhook, account: str) -> None:
        self._journal = journal
        self._outbox = outbox
        self._hook = hook
        self.job = JobKind(DELIVER, self._step, slow=True, account=None if hook.every_account else account)

    def _step(self, memory_id: int) -> datetime | None:
        """Each try decides afresh, so a retry keeps the quiet hours and heeds a cancellation."""
        with self._journal.database.read() as connection:
            if (memory := memories.by_id(connection, memory_id)) is None:
                return None
        due, again, _ = self._outbox.look(memory.scope, None)
        if due:
            webhook.post(self._hook, memory.scope, due)
            with suppress(InvalidInput):  # it was forgotten on its way
                self._outbox.acknowledge(memory.scope, due.id)
        return again
