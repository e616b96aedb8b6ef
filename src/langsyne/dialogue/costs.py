"""What chat messages count against a budget."""

import json
from collections.abc import Callable, Iterable, Mapping

from langsyne.dialogue.results import Chat

Counter = Callable[[str], int]

PRIMING = 3  # tokens that open the model's reply
PER_MESSAGE = 5  # and that frame a message
_PER_ATTACHMENT = 1_000  # an image, a sound or a file; its true cost depends on the model


def cost(messages: Iterable[Chat], count: Counter) -> int:
    return sum(PER_MESSAGE + sum(_of_field(*field, count) for field in message.items()) for message in messages)


def of_data(value: object, count: Counter) -> int:
    return count(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))


def _of_field(name: str, value: object, count: Counter) -> int:
    if name == "role" or not value:
        return 0
    if name == "content" and isinstance(value, list | tuple):
        return sum(_of_part(part, count) for part in value)
    return of_data(value, count)


def _of_part(part: object, count: Counter) -> int:
    if isinstance(part, Mapping) and isinstance(part.get("text"), str):
        return count(part["text"]) + 1
    kind = str(part.get("type")) if isinstance(part, Mapping) else ""
    is_attached = any(word in kind for word in ("image", "audio", "video", "file", "document"))
    return _PER_ATTACHMENT if is_attached else of_data(part, count)
