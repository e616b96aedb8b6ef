"""Asking an LLM. Nothing heavy is imported until the first request."""

from langsyne.language.llm.client import complete
from langsyne.language.llm.replies import Reply, json_object
from langsyne.language.llm.setting import LLM, configured

__all__ = ["LLM", "Reply", "complete", "configured", "json_object"]
