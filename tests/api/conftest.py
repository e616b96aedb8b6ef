"""A real server on loopback, called as any HTTP client would."""

from contextlib import ExitStack

import httpx2
import pytest


@pytest.fixture
def location(request, new_location):
    return new_location(getattr(request, "param", "sqlcipher"))


@pytest.fixture
def closing_later(store):
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(store, serving, closing_later):
    """Starts a server, and returns its URL."""
    return lambda served=store, **options: closing_later.enter_context(serving(served, **options))


@pytest.fixture
def url(start):
    return start()


@pytest.fixture
def client_of(closing_later):
    """Its paths are relative to /api/v1."""

    def make(url, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        client = httpx2.Client(base_url=f"{url}/api/v1", headers=headers, trust_env=False, verify=False, timeout=60)
        return closing_later.enter_context(client)

    return make


@pytest.fixture
def api(client_of, url, store):
    """With a key to the whole account."""
    return client_of(url, store.create_key())


@pytest.fixture
def refusal():
    """A response's status and code, once its shape has been checked."""

    def of(response):
        assert response.json().keys() == {"error"}, response.text
        assert response.json()["error"].keys() == {"code", "message", "type", "param"}
        return response.status_code, response.json()["error"]["code"]

    return of
