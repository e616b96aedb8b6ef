"""Servers that imitate OpenAI's Chat Completions, each a little differently."""

from typing import Any

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletion
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

_PROFILE = OpenAIModelProfile(
    openai_chat_supports_max_completion_tokens=False,  # Ollama, for one, reads only max_tokens
    # Tags that never occur: pydantic-ai would cut a <think> block even out of a JSON string.
    thinking_tags=("<\0think>", "</\0think>"),
)


class CompatibleModel(OpenAIChatModel):
    def __init__(self, name: str, client: AsyncOpenAI) -> None:
        provider = OpenAICompatibleProvider("compatible", openai_client=client, profile=lambda _: _PROFILE)
        super().__init__(name, provider=provider)

    def validate_completion(self, response: ChatCompletion) -> Any:
        """Only a message is required. What we do not read is replaced, so it cannot fail validation."""
        body = response.model_dump(warnings=False)
        choice = body["choices"][0]
        message = choice["message"]
        usage = body["usage"] if isinstance(body.get("usage"), dict) else {}
        spent = {name: _count(usage.get(name)) for name in ("prompt_tokens", "completion_tokens")}
        thoughts = {
            name: message[name] for name in ("reasoning", "reasoning_content") if type(message.get(name)) is str
        }
        tidy = {
            "index": 0,
            "finish_reason": "length" if choice.get("finish_reason") in ("length", "max_tokens") else "stop",
            "message": {"role": "assistant", "content": message.get("content"), **thoughts},
        }
        return super().validate_completion(
            ChatCompletion.model_construct(
                id="",
                object="chat.completion",
                created=0,
                model=self.model_name,
                choices=[tidy],
                usage={**spent, "total_tokens": sum(spent.values())},
            )
        )


def _count(value: object) -> int:
    return value if isinstance(value, int) and value > 0 else 0
