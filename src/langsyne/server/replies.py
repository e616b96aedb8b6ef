"""Reading the assistant's message off a completion as it passes. Whatever cannot be read is no message."""

import json
from contextlib import suppress
from typing import Any

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def whole(body: bytes) -> dict[str, Any] | None:
    with suppress(*_MALFORMED):
        return dict(json.loads(body)["choices"][0]["message"])
    return None


class Streamed:
    """Of the first choice."""

    def __init__(self) -> None:
        self._unfinished = b""
        self._texts: dict[str, list[str]] = {"content": [], "refusal": []}
        self._calls: dict[object, dict[str, Any]] = {}
        self._is_over = False

    def hear(self, chunk: bytes) -> dict[str, Any] | None:
        """The message, once: with the chunk that completes it."""
        *lines, self._unfinished = (self._unfinished + chunk).replace(b"\r", b"\n").split(b"\n")
        for line in lines:
            with suppress(*_MALFORMED):
                if not self._is_over and line.startswith(b"data:") and self._completes(line[5:].strip()):
                    self._is_over = True
                    texts = {name: "".join(pieces) for name, pieces in self._texts.items()}
                    return {**texts, "tool_calls": list(self._calls.values())}
        return None

    def _completes(self, data: bytes) -> bool:
        if data == b"[DONE]":
            return True
        event = json.loads(data)
        self._is_over = bool(event.get("error"))
        choice: dict[str, Any] = next((each for each in event["choices"] if not each.get("index")), {})
        delta = choice.get("delta") or {}
        for name, pieces in self._texts.items():
            pieces.append(delta[name] if isinstance(delta.get(name), str) else "")
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for part in delta.get("tool_calls") or legacy:
            self._hear_call(part)
        return bool(choice.get("finish_reason")) and not self._is_over

    def _hear_call(self, part: dict[str, Any]) -> None:
        call = self._calls.setdefault(part.get("index", part.get("id")), {"function": {"name": "", "arguments": ""}})
        function = part.get("function") or part.get("custom") or {}
        call["id"] = call.get("id") or part.get("id")
        call["function"]["name"] = call["function"]["name"] or function.get("name") or ""
        call["function"]["arguments"] += function.get("arguments") or function.get("input") or ""
