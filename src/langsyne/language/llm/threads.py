"""Running a coroutine from blocking code, on threads that never keep the process from exiting."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Call(Generic[T]):
    """It gets a thread and a loop of its own, since the caller's thread may be running one."""

    def __init__(self, function: Callable[[], Coroutine[Any, Any, T]]) -> None:
        self._closed: Future[None] = Future()
        self._outcome = _Daemons().submit(lambda: asyncio.run(self._main(function)))

    def has_ended(self, within: float) -> bool:
        return bool(wait([self._outcome], within).done)

    def result(self) -> T:
        return self._outcome.result()

    def close(self) -> None:
        """Cancel it, if it still runs."""
        self._closed.cancel()

    async def _main(self, function: Callable[[], Coroutine[Any, Any, T]]) -> T:
        asyncio.get_running_loop().set_default_executor(_Daemons())  # which looks up host names
        task = asyncio.create_task(function())
        asyncio.wrap_future(self._closed).add_done_callback(lambda _: task.cancel())
        return await task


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
