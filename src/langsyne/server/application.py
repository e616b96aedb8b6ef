"""The server's routes as one application, and running it."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from http import HTTPStatus

import anyio
import uvicorn
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from langsyne.dialogue.prompting import BUDGET
from langsyne.errors import InvalidInput, NotAllowed
from langsyne.journal import checks
from langsyne.server import proxy
from langsyne.server.gate import Gate
from langsyne.server.refusals import Refusal
from langsyne.server.upstream import Upstream
from langsyne.store import Store, runtime_of

_GRACE_SECONDS = 5  # for replies that are under way when it is stopped


def application(store: Store, upstream: Upstream | None = None, *, budget: int = BUDGET) -> FastAPI:
    """It serves every account of the store: a request's key says which."""
    runtime = runtime_of(store)
    gate = Gate(runtime.journal)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with upstream.client if upstream else nullcontext(), anyio.create_task_group() as tasks:
            tasks.start_soon(gate.keep_fresh)
            yield
            tasks.cancel_scope.cancel()

    served = FastAPI(title="Langsyne", lifespan=lifespan, openapi_url=None, redirect_slashes=False)
    served.include_router(proxy.routes(runtime, gate, upstream, checks.count("budget", budget)))
    for kind in (Refusal, InvalidInput, HTTPException, ClientDisconnect):
        served.add_exception_handler(kind, _refused)
    return served


def listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or "it is no address").partition(" (while")[0]
        raise InvalidInput(f"cannot listen on {host}, port {port}: {cause}") from None


def server(served: FastAPI) -> uvicorn.Server:
    """Its `run` takes the sockets, and returns on SIGINT or SIGTERM."""
    quiet = {"log_config": None, "access_log": False, "server_header": False, "proxy_headers": False}
    return uvicorn.Server(uvicorn.Config(served, ws="none", timeout_graceful_shutdown=_GRACE_SECONDS, **quiet))  # type: ignore[arg-type]


async def _refused(_: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return error.response()
        case NotAllowed():
            return Refusal(403, "not_allowed", str(error)).response()
        case HTTPException(status_code=status):
            return Refusal(status, HTTPStatus(status).name.lower(), HTTPStatus(status).phrase.lower()).response()
    return Refusal(400, "invalid_input", str(error)).response()
