"""OpenAI's chat routes, in front of the upstream: any client gets memory by changing one URL."""

import json
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from fastapi import APIRouter, Request, Response

from langsyne import limits
from langsyne.journal import checks
from langsyne.journal.access import Key
from langsyne.journal.memories import Scope
from langsyne.memory import Memory
from langsyne.runtime import Runtime
from langsyne.server.forwarding import Forwarding
from langsyne.server.gate import Gate
from langsyne.server.refusals import Refusal
from langsyne.server.remembering import Remembering
from langsyne.server.upstream import Upstream


def routes(runtime: Runtime, gate: Gate, upstream: Upstream | None, budget: int) -> APIRouter:
    router = APIRouter(prefix="/v1")

    def required_upstream() -> Upstream:
        if upstream is None:
            raise Refusal(503, "no_upstream", "this server has no upstream; start it with `--upstream URL`")
        return upstream

    @router.get("/models")
    async def models(request: Request) -> Response:
        await gate.key_of(request)
        return Forwarding(required_upstream().stream(request, "models", None))

    @router.get("/models/{name:path}")
    async def model(request: Request, name: str) -> Response:
        await gate.key_of(request)
        if {".", ".."} & set(name.replace("\\", "/").split("/")):
            raise Refusal(404, "not_found", "there is no such model")
        return Forwarding(required_upstream().stream(request, f"models/{quote(name, safe=':')}", None))

    @router.post("/chat/completions")
    async def chat(request: Request) -> Response:
        key, target = await gate.key_of(request), required_upstream()
        sent = await _body(request)
        body = _parsed(sent)
        conversation = checks.optional_name("the conversation", _header(request, "conversation"))
        memory = Memory(runtime, _scope(key, request, body))
        remembering = Remembering(memory, conversation, budget) if _wants_memory(request) else None
        if remembering and (messages := await remembering.messages_for(body)) is not None:
            sent = json.dumps(body | {"messages": messages}).encode()
        runtime.worker.wake()  # it tells other processes of the chat
        return Forwarding(target.stream(request, "chat/completions", sent), remembering, runtime.live_chat.going_on())

    return router


def _scope(key: Key, request: Request, body: dict[str, Any]) -> Scope:
    """Many clients put an id of their own in `user`, so it cannot contradict a bound key as a header can."""
    person = _header(request, "person")
    if person is None and key.person is None:
        person = body.get("user") or body.get("safety_identifier") or None
    return key.scope(person, _header(request, "assistant"))


def _wants_memory(request: Request) -> bool:
    if (wish := (_header(request, "memory") or "on").lower()) not in ("on", "off"):
        raise Refusal(400, "invalid_input", "the header X-Langsyne-Memory must be `on` or `off`")
    return wish == "on"


def _header(request: Request, name: str) -> str | None:
    """UTF-8, plain or percent-encoded."""
    if (value := request.headers.get(f"x-langsyne-{name}")) is None:
        return None
    try:
        return unquote_to_bytes(value.encode("latin-1")).decode()
    except UnicodeDecodeError:
        raise Refusal(400, "invalid_input", f"the header X-Langsyne-{name.title()} is not UTF-8") from None


async def _body(request: Request) -> bytes:
    too_large = Refusal(413, "too_large", f"the request has more bytes than the limit of {limits.REQUEST_BYTES:,}")
    if int(request.headers.get("content-length", 0)) > limits.REQUEST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.REQUEST_BYTES:
            raise too_large
    return bytes(body)


def _parsed(sent: bytes) -> dict[str, Any]:
    try:
        body = json.loads(sent)
    except (ValueError, RecursionError):
        raise Refusal(400, "invalid_json", "the request's body is not JSON") from None
    if not (isinstance(body, dict) and isinstance(body.get("messages"), list)):
        raise Refusal(400, "invalid_input", "the request needs a list of `messages`")
    return body
