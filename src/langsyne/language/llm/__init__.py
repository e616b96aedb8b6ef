"""Asking an LLM. Nothing heavy is imported until the first request."""

from langsyne.language.llm.client import GaveWay, Refused, complete, stream
from langsyne.language.llm.replies import Reply, Round, ToolCall, Tooling, after_reasoning, json_object
from langsyne.language.llm.setting import LLM, configured

__all__ = [
    "LLM",
    "GaveWay",
    "Refused",
    "Reply",
    "Round",
    "ToolCall",
    "Tooling",
    "after_reasoning",
    "complete",
    "configured",
    "json_object",
    "stream",
]
