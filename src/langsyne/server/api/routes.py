"""A route for each operation."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from langsyne.dialogue.facade import Dialogue
from langsyne.journal.access import Key
from langsyne.memory import Memory
from langsyne.runtime import Runtime
from langsyne.server.api import arguments, responses, uploads
from langsyne.server.api.performing import Call, Caller, admit
from langsyne.server.gate import Gate, require_writing
from langsyne.server.scoping import require_person
from langsyne.wire.operations import IMPORT, OPERATIONS, PREFIX, WHOAMI, Operation, Reply
from langsyne.wire.values import JSON_LINES

_QUICK_THREADS = 8  # more would only share one interpreter, and the database's connections
_WAITING_THREADS = 32
_RECORDS_AT_ONCE = 200


def routes(runtime: Runtime, gate: Gate) -> APIRouter:
    router = APIRouter()
    quick, waiting = (
        partial(to_thread.run_sync, limiter=CapacityLimiter(threads), abandon_on_cancel=True)
        for threads in (_QUICK_THREADS, _WAITING_THREADS)
    )

    def endpoint(operation: Operation) -> Callable[[Request], Awaitable[Response]]:
        def answer(call: Call) -> Response:
            if operation.reply is not Reply.LINES:
                return responses.whole(call.perform())
            at_once = 1 if operation.method is Dialogue.reply else _RECORDS_AT_ONCE
            return responses.Lines(call.perform(), at_once, waiting)

        async def handle(request: Request) -> Response:
            admit(key := await gate.key_of(request), operation)
            given = _checked(request, key, arguments.parameters(operation), await _given(request, operation))
            call = Call(runtime, key, operation, given, request.headers.get("idempotency-key"))
            return await (waiting if operation.waits or given.get("wait") else quick)(partial(answer, call))

        return handle

    @router.get(PREFIX + WHOAMI)
    async def whoami(request: Request) -> Response:
        key = await gate.key_of(request)
        meter = runtime.parts.meter(key.account)
        return responses.whole(Caller(**asdict(key), llm_context=meter.llm.window if meter else None))

    @router.post(PREFIX + IMPORT)
    async def upload(request: Request) -> Response:
        require_writing(key := await gate.key_of(request))
        given = _checked(request, key, uploads.PARAMETERS, arguments.of_query(request, uploads.PARAMETERS))
        await quick(partial(require_person, runtime, key, given.get("person")))
        memory = Memory(runtime, key.scope(given.get("person"), given.get("assistant")))
        return await waiting(partial(responses.Lines, uploads.importing(memory, request, given), 1, waiting))

    for operation in OPERATIONS.values():
        router.add_api_route(PREFIX + operation.path, endpoint(operation), methods=[operation.verb])
    return router


def _checked(request: Request, key: Key, known: arguments.Known, given: dict[str, Any]) -> dict[str, Any]:
    given |= arguments.scope(request, known, given)
    key.scope(given.get("person"), given.get("assistant"))  # it refuses another's, whatever else is wrong
    return arguments.checked(known, given)


async def _given(request: Request, operation: Operation) -> dict[str, Any]:
    known = arguments.parameters(operation)
    if operation.verb == "GET":
        return arguments.of_query(request, known)
    if "records" in known and request.headers.get("content-type", "").startswith(JSON_LINES):
        return arguments.of_query(request, known) | {"records": arguments.records(request)}
    return arguments.of_body(request, await request.body())
