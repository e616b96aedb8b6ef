"""How often each key may call. Every process counts for itself."""

import math
import time
from collections import OrderedDict

from langsyne.server.refusals import Refusal

_KEYS = 100_000


class Rates:
    """A key may spend a minute's requests at once, and earns them back evenly."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._paid_off_at: OrderedDict[str, float] = OrderedDict()

    def spend(self, key_id: str) -> None:
        if not self._per_minute:
            return
        now = time.monotonic()
        paid_off_at = max(self._paid_off_at.get(key_id, now), now) + 60 / self._per_minute
        if (wait := paid_off_at - (now + 60)) > 1e-6:
            message = f"this key is past the limit of {self._per_minute:,} requests a minute"
            raise Refusal(429, "rate_limited", message, {"Retry-After": str(math.ceil(wait))})
        self._paid_off_at[key_id] = paid_off_at
        self._paid_off_at.move_to_end(key_id)
        if len(self._paid_off_at) > _KEYS:
            self._paid_off_at.popitem(last=False)
