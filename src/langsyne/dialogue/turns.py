"""Stored messages as chat messages again. A tool call is shown only with its result, and a result with its call."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from langsyne.dialogue.results import Chat
from langsyne.errors import InvalidInput
from langsyne.journal.messages import Message
from langsyne.journal.shapes import Draft

_SHARED_RESULT = "(given with the result before)"
_OURS = ("id", "at", "conversation", "app", "metadata")  # fields of `add` that a model's API would refuse


@dataclass(frozen=True, slots=True)
class Turn:
    role: str
    text: str
    calls: list[Mapping[str, Any]] = field(default_factory=list)
    answers: str | None = None
    """For a tool's result, the id of its call."""
    id: str | None = None
    """None for a message that is not stored."""
    at: datetime | None = None
    speaker: str | None = None
    """If it is not the person. Most chat templates ignore `name`, so it goes in the text."""
    is_cut: bool = False
    """Only its beginning was loaded."""
    given: Chat | None = None
    """A new message goes to the model as the caller gave it."""


Round = tuple[Turn, list[Turn]]
"""A turn, and the tool results that follow it."""


def stored(message: Message, *, is_cut: bool) -> list[Turn]:
    speaker = message.speaker if message.role == "user" and message.speaker != "user" else None
    turns = _turns(message.role, message.text, message.tools)
    return [replace(turn, id=message.id, at=message.at, speaker=speaker, is_cut=is_cut) for turn in turns]


def new(draft: Draft, given: Chat) -> list[Turn]:
    """A message in another client's shape is put into this one."""
    turns = _turns(draft.role, draft.text, draft.tools)
    sent = {"role": "user"} | {name: value for name, value in given.items() if name not in _OURS}
    if isinstance(sent.get("content"), str):
        sent["content"] = draft.text  # with no lone surrogate, which a client could not encode
    is_in_shape = len(turns) == 1 and sent["role"] == draft.role and (not turns[0].calls or "tool_calls" in sent)
    return [replace(turns[0], given=sent)] if is_in_shape else turns


def rounds(turns: Iterable[Turn]) -> list[Round]:
    found: list[Round] = []
    for turn in turns:
        if turn.role == "tool":
            found = found or [(Turn("assistant", ""), [])]
            found[-1][1].append(turn)
        elif found and turn.calls and found[-1][0].calls and not (turn.text or turn.given or found[-1][1]):
            # The Responses API gives parallel calls a message each.
            found[-1] = replace(found[-1][0], calls=[*found[-1][0].calls, *turn.calls], given=None), []
        else:
            found.append((turn, []))
    return found


def as_chat(said: Iterable[Round]) -> list[Chat]:
    return [message for turn, results in said for message in _round_as_chat(turn, results)]


def _turns(role: str, text: str, tools: Sequence[Any]) -> list[Turn]:
    data = [each for each in tools if isinstance(each, Mapping)]
    if role == "tool":
        first, *others = [each.get("answers") for each in data] or [None]
        return [Turn(role, text, answers=first), *(Turn(role, _SHARED_RESULT, answers=each) for each in others)]
    beside = [Turn("tool", str(each["result"]), answers=each.get("answers")) for each in data if "result" in each]
    return [*beside, Turn(role, text, [each for each in data if "name" in each and role == "assistant"])]


def _round_as_chat(turn: Turn, results: Sequence[Turn]) -> Iterator[Chat]:
    answered = _answered(turn.calls, results)
    if any(result.id is None and place not in answered.values() for place, result in enumerate(results)):
        raise InvalidInput("a tool result answers no call; add the assistant's message first, or pass it along")
    ids = {
        call: str(turn.calls[call].get("id") or results[result].answers or f"call_{call:04}")
        for call, result in answered.items()
    }
    if turn.given is not None:
        yield turn.given
    elif answered:
        calls = [_call_as_chat(turn.calls[call], ids[call]) for call in sorted(answered)]
        yield {"role": "assistant", "content": turn.text or None, "tool_calls": calls}
    elif turn.text or turn.role == "user":
        yield {"role": turn.role, "content": ": ".join(filter(None, [turn.speaker, turn.text or "(no text)"]))}
    for call, place in answered.items():
        result = results[place]
        yield (result.given or {"role": "tool", "content": result.text}) | {"tool_call_id": ids[call]}


def _answered(calls: Sequence[Mapping[str, Any]], results: Sequence[Turn]) -> dict[int, int]:
    """For each call's place, its result's: by id, or in order where either has none."""
    pairs: dict[int, int] = {}
    for place, result in enumerate(results):
        waiting = [(number, call.get("id")) for number, call in enumerate(calls) if number not in pairs]
        fitting = [number for number, id_ in waiting if id_ == result.answers]
        if fitting := fitting or [number for number, id_ in waiting if not (id_ and result.answers)]:
            pairs[fitting[0]] = place
    return pairs


def _call_as_chat(call: Mapping[str, Any], id_: str) -> dict[str, Any]:
    given = call.get("arguments")
    arguments = given if isinstance(given, str) else json.dumps({} if given is None else given, ensure_ascii=False)
    return {"id": id_, "type": "function", "function": {"name": call["name"], "arguments": arguments}}
