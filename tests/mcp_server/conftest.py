"""The official client, a real server on loopback, and the real command in a process of its own."""

import os
import sys
import threading
from contextlib import ExitStack, asynccontextmanager

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from langsyne.server import application

PATIENCE = 60


@pytest.fixture
def location(request, new_location):
    return new_location(getattr(request, "param", "sqlcipher"))


@pytest.fixture
def closing_later(store):
    with ExitStack() as stack:
        yield stack


class Session:
    """The official client, without the awaiting."""

    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def resources(self):
        return [resource.uri for resource in self._portal.call(self._client.list_resources).resources]

    def read(self, uri="langsyne://brief"):
        return self._portal.call(self._client.read_resource, uri).contents[0].text

    def __call__(self, tool, *, fails=False, **arguments):
        result = self._portal.call(self._client.call_tool, tool, arguments)
        [content] = result.content
        assert result.is_error == fails, content.text
        return content.text


@pytest.fixture
def enter(closing_later):
    portal = closing_later.enter_context(start_blocking_portal())
    return lambda client: Session(portal, closing_later.enter_context(portal.wrap_async_context_manager(client)))


@pytest.fixture
def over_stdio(enter):
    def connect(*options, **env):
        arguments = ["-m", "langsyne", "mcp", *options]
        return enter(Client(StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | env)))

    return connect


@pytest.fixture
def serve(store, closing_later, eventually):
    """Starts a node, and returns its URL."""

    def start():
        listener = closing_later.enter_context(application.listen("127.0.0.1", 0))
        server = application.server(application.application(store))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        closing_later.callback(thread.join)
        closing_later.callback(setattr, server, "should_exit", True)
        eventually(lambda: server.started)
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    return start


@pytest.fixture
def url(serve):
    return serve()


@pytest.fixture
def over_http(url, enter):
    @asynccontextmanager
    async def client(key, mode, scope):
        headers = {"authorization": f"Bearer {key}"} | {f"x-langsyne-{part}": name for part, name in scope.items()}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=PATIENCE) as http,
            Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as connected,
        ):
            yield connected

    return lambda key, mode="auto", **scope: enter(client(key, mode, scope))


@pytest.fixture
def command(tmp_path, run_langsyne):
    """Runs `langsyne` to its end, and returns its output and its errors."""

    def run(*arguments, input=b"", code=0, **env):
        done = run_langsyne(arguments, input=input, env=os.environ | env, cwd=tmp_path, timeout=PATIENCE)
        assert (done.returncode, b"Traceback" in done.stderr) == (code, False), done.stderr
        return done.stdout.decode(), done.stderr.decode()

    return run
