"""Running a coroutine from blocking code, on threads that never keep the process from exiting."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def run(function: Callable[[], Awaitable[T]]) -> T:
    """It gets a thread and a loop of its own, since the caller's thread may be running one."""

    async def main() -> T:
        asyncio.get_running_loop().set_default_executor(_Daemons())  # which looks up host names
        return await function()

    return _Daemons().submit(lambda: asyncio.run(main())).result()


class _Daemons(ThreadPoolExecutor):
    """Python joins a real pool's threads at exit, and a loop accepts no other class of executor."""

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(fn(*args, **kwargs))
                except BaseException as error:  # noqa: BLE001 - raised again in whoever waits
                    future.set_exception(error)

        threading.Thread(target=work, name="langsyne-llm", daemon=True).start()
        return future
