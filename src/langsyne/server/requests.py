"""Reading a request's headers and JSON."""

import json
import math
from typing import Any
from urllib.parse import unquote_to_bytes

from fastapi import Request

from langsyne.server.refusals import Refusal


def header(request: Request, name: str) -> str | None:
    """One of the X-Langsyne- headers: UTF-8, plain or percent-encoded."""
    if (value := request.headers.get(f"x-langsyne-{name}")) is None:
        return None
    try:
        return unquote_to_bytes(value.encode("latin-1")).decode()
    except UnicodeDecodeError:
        raise Refusal(400, "invalid_input", f"the header X-Langsyne-{name.title()} is not UTF-8") from None


def parsed(sent: bytes | str, what: str = "the request's body") -> Any:
    try:
        return json.loads(sent, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError):
        raise Refusal(400, "invalid_json", f"{what} is not JSON") from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number
