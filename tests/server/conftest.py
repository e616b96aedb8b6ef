"""A real server on loopback, with the scripted LLM as its upstream, and OpenAI's own client."""

import threading
from contextlib import ExitStack

import openai
import pytest

from langsyne.server import application
from langsyne.server.upstream import Upstream


@pytest.fixture
def location(request, new_location):
    return new_location(getattr(request, "param", "sqlcipher"))


@pytest.fixture
def closing_later(store, llm_server):
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(store, closing_later, eventually):
    """Starts a server, and returns its URL."""

    def start(upstream):
        listener = closing_later.enter_context(application.listen("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        server = application.server(application.application(store, upstream))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        closing_later.callback(thread.join)
        closing_later.callback(setattr, server, "should_exit", True)
        eventually(lambda: server.started)
        return url

    return start


@pytest.fixture
def key(store):
    return store.create_key(person="dana")


@pytest.fixture
def url(serve, key, llm_server):
    llm_server.script("Noted.")
    return serve(Upstream(llm_server.url, "operators-key"))


@pytest.fixture
def connect(closing_later):
    return lambda url, key: closing_later.enter_context(openai.OpenAI(base_url=url, api_key=key, max_retries=0))


@pytest.fixture
def client(connect, url, key):
    return connect(url, key)


@pytest.fixture
def say(client):
    """Sends texts as alternating turns, or messages as they are, and returns the raw response."""

    def send(*said, through=client, **options):
        roles = ("user", "assistant")
        messages = [{"role": roles[n % 2], "content": x} if isinstance(x, str) else x for n, x in enumerate(said)]
        return through.chat.completions.with_raw_response.create(model="m", messages=messages, **options)

    return send
