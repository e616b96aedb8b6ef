"""Running as if the machine were in another time zone."""

import time
from contextlib import contextmanager

import pytest


@contextmanager
def system_zone(name):
    if not hasattr(time, "tzset"):
        pytest.skip("the system's zone cannot be changed here")
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", name)
            time.tzset()
            yield
    finally:
        time.tzset()
