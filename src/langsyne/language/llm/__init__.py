"""Asking an LLM. Nothing heavy is imported until the first request."""

from langsyne.language.llm.client import GaveWay, complete, stream
from langsyne.language.llm.replies import Reply, after_reasoning, json_object
from langsyne.language.llm.setting import LLM, configured

__all__ = ["LLM", "GaveWay", "Reply", "after_reasoning", "complete", "configured", "json_object", "stream"]
