"""Real servers on loopback, in threads of the test's process."""

import threading
from contextlib import contextmanager

import pytest

import langsyne


@pytest.fixture
def serving(eventually):
    """`with serving(store) as url`. It takes `application`'s arguments."""

    @contextmanager
    def serve(store, *arguments, **options):
        from langsyne.server import application

        with application.listen("127.0.0.1", 0) as listener:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            server = application.server(application.application(store, *arguments, **options))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                eventually(lambda: server.started or not thread.is_alive())
                yield url
            finally:
                server.should_exit = True
                thread.join()

    return serve


@pytest.fixture
def connected(serving):
    """`with connected(store) as remote`: the same account, through a server."""

    @contextmanager
    def connect(store):
        with serving(store, rate=0) as url, langsyne.connect(url, store.create_key()) as remote:
            yield remote

    return connect
