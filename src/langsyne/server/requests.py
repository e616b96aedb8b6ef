"""Reading a request's headers and JSON."""

import json
import math
import re
from typing import Any
from urllib.parse import unquote_to_bytes

from fastapi import Request

from langsyne import limits
from langsyne.server.refusals import Refusal

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_TO_THE_NEXT_VALUE = rf'(?:[^"\[{{,]++|{_STRING})*+[\[{{,]'


def header(request: Request, name: str) -> str | None:
    """One of the X-Langsyne- headers: UTF-8, plain or percent-encoded."""
    if (value := request.headers.get(f"x-langsyne-{name}")) is None:
        return None
    try:
        return unquote_to_bytes(value.encode("latin-1")).decode()
    except UnicodeDecodeError:
        raise Refusal(400, "invalid_input", f"the header X-Langsyne-{name.title()} is not UTF-8") from None


def check_values(sent: bytes, what: str = "the request's body") -> None:
    """Counts them before any is built. An empty list or object counts once more."""
    if len(sent) > (most := limits.REQUEST_VALUES):
        text = sent.decode(json.detect_encoding(sent), errors="replace")
        if re.match(f"(?:{_TO_THE_NEXT_VALUE}){{{most}}}+", text):
            raise Refusal(413, "limit_exceeded", f"{what} has more JSON values than the limit of {most:,}")


def parsed(sent: bytes, what: str = "the request's body") -> Any:
    check_values(sent, what)
    try:
        return json.loads(sent, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError):
        raise Refusal(400, "invalid_json", f"{what} is not JSON") from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number
