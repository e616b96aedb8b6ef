"""What `prompt` returns."""

from dataclasses import dataclass, field
from typing import Any

from langsyne.companion.results import Thought
from langsyne.recall.results import Evidence, Status

Chat = dict[str, Any]
"""A message as OpenAI's Chat Completions takes it."""


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: list[Chat]
    """The system prompt, the latest turns, a note of what memory recalls, and the new message as it was given."""
    tokens: int
    status: Status | None = None
    """Of the recall for the new message. None if it gave nothing to search by."""
    recalled: list[Evidence] = field(default_factory=list)
    """The turns in the note, oldest first. Under NoKnownSupport they are only the nearest."""
    compacted: bool = False
    """Whether earlier turns of the conversation were left out."""
    degraded: str | None = None
    """Why only keywords were matched, if that is so."""
    note_at: int | None = None
    """The note's place among the messages, if there was room for one."""
    unstored: list[Chat] = field(default_factory=list)
    """The new messages, unless they were already added. Add these and the reply, and never the whole prompt."""
    thoughts: list[Thought] = field(default_factory=list)
    """The one or two of the companion's that are in the note."""

    @property
    def merged(self) -> list[Chat]:
        """The messages with the note inside the person's, for chat templates that insist on alternating roles."""
        place = self.note_at
        if place is None or (said := self.messages[place + 1]).get("role") != "user":
            return list(self.messages)
        joined = said | {"content": joined_content(self.messages[place]["content"], said.get("content"))}
        return [*self.messages[:place], joined, *self.messages[place + 2 :]]


def joined_content(*contents: object) -> str | list[Any]:
    """Text if each is text, and otherwise a list of parts."""
    given = [content for content in contents if content]
    if all(isinstance(content, str) for content in given):
        return "\n\n".join(map(str, given))
    parts = ([{"type": "text", "text": each}] if isinstance(each, str) else each for each in given)
    return [part for each in parts for part in (each if isinstance(each, list | tuple) else [each])]
