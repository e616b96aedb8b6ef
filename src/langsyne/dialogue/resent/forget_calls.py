"""Keeping "I have forgotten your divorce" out of memory. It comes after the deletion, which so cannot take it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from langsyne.brief.subjects import subject_of
from langsyne.journal.shapes import Draft
from langsyne.language.sentences import sentences
from langsyne.language.words import terms

_PLACEHOLDER = "[forgotten]"


def without_topics(history: Iterable[Draft]) -> Iterator[Draft]:
    """Between a confirmed `forget` and the person's next turn, the assistant loses each sentence on its topic."""
    topic, is_confirmed = frozenset[str](), False
    for draft in history:
        is_confirmed &= draft.role != "user"
        for arguments in _forget_calls(draft):
            topic = subject_of(str(arguments["about"])).terms if arguments.get("about") else topic
            is_confirmed |= bool(topic and arguments.get("confirm"))
        yield replace(draft, text=_without(topic, draft.text)) if is_confirmed and draft.role == "assistant" else draft


def _forget_calls(draft: Draft) -> Iterator[Mapping[str, Any]]:
    """Their arguments. A client may put the server's name before the tool's."""
    for call in draft.tools or ():
        is_one = isinstance(call, Mapping) and str(call.get("name")).endswith("forget")
        if is_one and isinstance(arguments := call.get("arguments"), Mapping):
            yield arguments


def _without(topic: frozenset[str], text: str) -> str:
    for start, end in reversed(list(sentences(text))):
        if topic <= set(terms(text[start:end])):
            text = text[:start] + _PLACEHOLDER + text[end:]
    return text
