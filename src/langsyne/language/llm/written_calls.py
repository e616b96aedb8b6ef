"""Tool calls that a small model writes into its reply, where its server did not recognise them."""

import json
import re
import secrets
from collections.abc import Iterable, Iterator

from langsyne.language.llm.replies import ToolCall

# A model that writes a tool's response itself has made it up.
_TAGS = ("<tool_call", "<tool_response", "<function_call", "<function=", "[TOOL_CALLS]", "<|python_tag|>")
_BARE = ('{"name":', '[{"name":', '```json{"name":', '```json[{"name":')  # these count only at the start
_TAG = re.compile("|".join(map(re.escape, _TAGS)))
_OBJECT = re.compile(r'\{\s*"name"')
_MOST = 20


def separated(pieces: Iterable[str]) -> Iterator[str | ToolCall]:
    """The words as they come, up to where a call begins, and then the calls. None of that is for the person."""
    rest, held, has_spoken = iter(pieces), "", False
    for piece in rest:
        held += piece
        opening = "" if has_spoken else "".join(held.split())
        if (tag := _TAG.search(held)) or opening.startswith(_BARE):
            start = tag.start() if tag else 0
            yield from filter(None, [held[:start].rstrip()])
            yield from _calls(held[start:] + "".join(rest))
            return
        if not (opening and any(each.startswith(opening) for each in _BARE)) and (clear := _before_a_tag(held)):
            yield clear
            held, has_spoken = held[len(clear) :], True
    yield from filter(None, [held])


def _before_a_tag(text: str) -> str:
    """Without an end that could be the beginning of one."""
    starts = range(max(len(text) - max(map(len, _TAGS)), 0), len(text))
    return text[: next((at for at in starts if any(tag.startswith(text[at:]) for tag in _TAGS)), len(text))]


def _calls(text: str) -> list[ToolCall]:
    """What cannot be read becomes one call with no such tool, so that the model is told."""
    found: list[tuple[str, str]] = []
    position, decoder = 0, json.JSONDecoder(strict=False)
    while (start := _OBJECT.search(text, position)) and len(found) < _MOST:
        try:
            call, position = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            break
        arguments = call.get("arguments", call.get("parameters", {}))
        found.append((str(call["name"]), arguments if isinstance(arguments, str) else json.dumps(arguments)))
    return [ToolCall(f"call_{secrets.token_hex(4)}", *each) for each in found or [("unreadable", "{}")]]
