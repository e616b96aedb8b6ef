"""Waiting for an agent's output guardrails, which the OpenAI Agents SDK runs after its last hook."""

import weakref
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from agents import Agent, OutputGuardrail, OutputGuardrailResult, RunContextWrapper


@dataclass
class _Waiting:
    verdicts: int
    action: Callable[[], Awaitable[None]]


_WAITING: dict[int, _Waiting] = {}  # by the id of a run's usage, which all its contexts share


class _Watched(OutputGuardrail[Any]):
    """Stands in for a guardrail, and gives its result unchanged."""

    def __init__(self, guardrail: OutputGuardrail[Any]) -> None:
        super().__init__(guardrail.guardrail_function, guardrail.get_name())
        self._guardrail = guardrail

    async def run(self, context: RunContextWrapper[Any], agent: Agent[Any], agent_output: Any) -> OutputGuardrailResult:
        result = await self._guardrail.run(context, agent, agent_output)
        if not result.output.tripwire_triggered and (waiting := _WAITING.get(id(context.usage))):
            waiting.verdicts -= 1
            if not waiting.verdicts:
                await _WAITING.pop(id(context.usage)).action()
        return result


async def once_passed(
    context: RunContextWrapper[Any], agent: Agent[Any], action: Callable[[], Awaitable[None]]
) -> None:
    """Run the action when this run's output has passed all of the agent's guardrails, and otherwise never."""
    if not agent.output_guardrails:
        await action()
        return
    agent.output_guardrails = [
        each if isinstance(each, _Watched) else _Watched(each) for each in agent.output_guardrails
    ]
    _WAITING[id(context.usage)] = _Waiting(len(agent.output_guardrails), action)
    weakref.finalize(context.usage, _WAITING.pop, id(context.usage), None)
