"""Renewing the leases of running steps, so that one lapses only when its process is gone or cut off."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from langsyne.errors import StoreError
from langsyne.storage.jobs import LEASE_SECONDS, JobQueue, Lease


class Keeper:
    def __init__(self, queue: JobQueue, every: float = LEASE_SECONDS / 4) -> None:
        self._queue = queue
        self._every = every
        self._held: set[Lease] = set()
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._renew, name="langsyne-leases", daemon=True)

    @contextmanager
    def keeping(self, lease: Lease) -> Iterator[None]:
        with self._lock:
            self._held.add(lease)
            if self._thread.ident is None:
                self._thread.start()
        try:
            yield
        finally:
            self._held.discard(lease)

    def stop(self) -> None:
        self._stopped.set()

    def _renew(self) -> None:
        """Most steps are over before they are seen twice, and cost no write."""
        seen: set[Lease] = set()
        while not self._stopped.wait(self._every):
            held = self._held.copy()
            for lease in held & seen:
                with suppress(StoreError):
                    self._queue.renew(lease)
            seen = held
