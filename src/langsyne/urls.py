"""The addresses of the servers that a user sets up."""

import re
from urllib.parse import urlsplit

from langsyne.errors import InvalidInput


def check_url(name: str, url: object) -> None:
    try:
        if isinstance(url, str) and not re.search(r"\s", url):
            parts = urlsplit(url)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return
    except ValueError:  # a malformed port or address
        pass
    raise InvalidInput(f"{name} must be an http:// or https:// URL")


def is_on_this_machine(url: str | None) -> bool:
    """What is meant for such a server must not leave through a proxy."""
    return urlsplit(url or "").hostname in ("localhost", "127.0.0.1", "::1")
