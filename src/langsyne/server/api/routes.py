"""A route for each operation."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Request, Response

from langsyne.dialogue.facade import Dialogue
from langsyne.runtime import Runtime
from langsyne.server.api import arguments, responses
from langsyne.server.api.performing import Call, admit
from langsyne.server.gate import Gate
from langsyne.wire.operations import OPERATIONS, PREFIX, WHOAMI, Operation, Reply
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
            given = await _given(request, operation)
            given |= arguments.scope(request, operation, given)
            key.scope(given.get("person"), given.get("assistant"))  # it refuses another's, whatever else is wrong
            given = arguments.checked(operation, given)
            call = Call(runtime, key, operation, given, request.headers.get("idempotency-key"))
            return await (waiting if operation.waits or given.get("wait") else quick)(partial(answer, call))

        return handle

    @router.get(PREFIX + WHOAMI)
    async def whoami(request: Request) -> Response:
        return responses.whole(await gate.key_of(request))

    for operation in OPERATIONS.values():
        router.add_api_route(PREFIX + operation.path, endpoint(operation), methods=[operation.verb])
    return router


async def _given(request: Request, operation: Operation) -> dict[str, Any]:
    if operation.verb == "GET":
        return arguments.of_query(request, operation)
    if "records" in arguments.parameters(operation) and request.headers.get("content-type", "").startswith(JSON_LINES):
        return arguments.of_query(request, operation) | {"records": arguments.records(request)}
    return arguments.of_body(request, await request.body())
