"""The system's time zone, which stands in for a person's until they set one."""

import sys
import time
from datetime import tzinfo

_is_the_persons = True


def disown_system_zone() -> None:
    """For a process that serves people on other machines, of whom its own zone says nothing."""
    global _is_the_persons
    _is_the_persons = False


def system_zone() -> tzinfo | None:
    """None on UTC, which is what a server or a container has when nobody chose."""
    if not _is_the_persons or time.tzname[0] in ("UTC", "Coordinated Universal Time"):
        return None
    from dateutil import tz

    zone: tzinfo = tz.tzwinlocal() if sys.platform == "win32" else tz.tzlocal()
    return zone
