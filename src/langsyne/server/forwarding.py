"""Passing an upstream's response to the client as it comes. If the client leaves, the upstream is hung up on."""

import logging
from contextlib import AbstractAsyncContextManager, AbstractContextManager, nullcontext

import anyio
import httpx2
from fastapi import Response
from starlette.types import Receive, Scope, Send

from langsyne.server import replies, upstream
from langsyne.server.refusals import Refusal
from langsyne.server.remembering import Remembering

log = logging.getLogger(__name__)


class Forwarding(Response):
    def __init__(
        self,
        exchange: AbstractAsyncContextManager[httpx2.Response],
        remembering: Remembering | None = None,
        meanwhile: AbstractContextManager[None] | None = None,
    ) -> None:
        super().__init__()
        self._exchange, self._remembering, self._meanwhile = exchange, remembering, meanwhile or nullcontext()
        self._has_begun = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def forward() -> None:
            try:
                async with self._exchange as response:
                    await self._pass_on(response, send)
            except httpx2.HTTPError as error:
                log.warning("The upstream failed: %s", type(error).__name__)
                if not self._has_begun:  # or else the connection is dropped, as the upstream's was
                    await _refusal(error).response()(scope, receive, send)
            tasks.cancel_scope.cancel()

        with self._meanwhile:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(forward)
                while (await receive())["type"] != "http.disconnect":
                    pass
                tasks.cancel_scope.cancel()

    async def _pass_on(self, response: httpx2.Response, send: Send) -> None:
        remembering = self._remembering if response.is_success else None
        if "text/event-stream" not in response.headers.get("content-type", ""):
            body = await response.aread()
            if remembering:
                await remembering.keep(replies.whole(body))
            await self._begin(response, send, (b"content-length", b"%d" % len(body)))
            await send({"type": "http.response.body", "body": body})
            return
        await self._begin(response, send)
        reply = replies.Streamed()
        async for chunk in response.aiter_bytes():
            if remembering:
                await remembering.keep(reply.hear(chunk))
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
        if remembering:
            await remembering.keep(reply.hear(b"\n"))  # some servers leave their last line open
        await send({"type": "http.response.body"})

    async def _begin(self, response: httpx2.Response, send: Send, *more: tuple[bytes, bytes]) -> None:
        ours = self._remembering.headers if self._remembering else {}
        headers = [*upstream.returned(response), *more, *((name.encode(), ours[name].encode()) for name in ours)]
        self._has_begun = True
        await send({"type": "http.response.start", "status": response.status_code, "headers": headers})


def _refusal(error: httpx2.HTTPError) -> Refusal:
    if isinstance(error, httpx2.TimeoutException):
        return Refusal(504, "upstream_timeout", "the upstream model server did not answer in time")
    return Refusal(502, "upstream_unreachable", "the upstream model server cannot be reached, or broke off")
