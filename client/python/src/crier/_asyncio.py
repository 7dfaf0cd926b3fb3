"""The client for asyncio."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Self

from ._base import BaseClient
from ._errors import Error, FailedError, check
from ._handles import Call, log
from ._native import lib

SLICE = 0.005  # Under a flood, the loop's other tasks get their turn after this many seconds.


class AsyncClient(BaseClient):
    """A client that the running event loop drives. Make it inside a coroutine."""

    def _start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._descriptor = check(lib.crier_fd(self._pointer))
        self._loop.add_reader(self._descriptor, self._poll_unless_due)
        self._timer: asyncio.TimerHandle | None = None
        self._is_poll_due = False
        self._tasks: set[asyncio.Future[object]] = set()
        self._wake()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        try:
            await self.close()
        except Error as error:
            if failure is None:
                raise
            log.warning("%s", error)

    async def close(self, timeout: float = 5) -> None:  # noqa: ASYNC109
        """Send what is queued, say goodbye and free the client. This is safe to repeat.

        It raises if the broker refuses those last messages, or has not confirmed them in `timeout`.
        The tasks of async services are cancelled.
        """
        if self._thread is None:
            return
        self._check_thread()
        deadline = time.monotonic() + timeout
        try:
            self._stop_handlers()
            if (sync := self._confirm_sends()) is not None:
                async with asyncio.timeout(timeout):
                    await sync
        except TimeoutError:
            raise self._make_unconfirmed_error() from None
        finally:
            if self._thread is not None:
                await self._say_goodbye(max(deadline - time.monotonic(), 0))

    def _say_goodbye(self, timeout: float) -> Awaitable[object]:
        self._loop.remove_reader(self._descriptor)
        if self._timer is not None:
            self._timer.cancel()
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
        # crier_close() blocks, so another thread runs it. Nothing else has the pointer by then.
        closing = self._loop.run_in_executor(None, lib.crier_close, self._detach(), timeout)
        self._fail_all_waiting()
        return asyncio.shield(closing)

    def _make_future(self) -> asyncio.Future[None]:
        return self._loop.create_future()

    def _wake(self) -> None:
        if not self._is_poll_due:
            self._is_poll_due = True
            self._loop.call_soon(self._poll)

    def _on_timer(self) -> None:
        self._timer = None
        self._poll_unless_due()

    def _poll_unless_due(self) -> None:
        """Each poll may schedule the next, so a second one would start a second series."""
        if not self._is_poll_due:
            self._poll()

    def _poll(self) -> None:
        if self._thread is None:
            return
        self._is_poll_due, self._is_quiet = False, True
        try:
            check(lib.crier_poll(self._pointer, SLICE / 2))
            self._run_events(time.monotonic() + SLICE)
        finally:
            self._schedule_poll()

    def _schedule_poll(self) -> None:
        delay = 0 if self._has_batch else lib.crier_timeout(self._pointer)
        due = self._loop.time() + delay
        if delay == 0:
            self._wake()
        elif self._timer is None or due < self._timer.when() - 0.001:
            if self._timer is not None:
                self._timer.cancel()
            self._timer = self._loop.call_at(due, self._on_timer)

    def _check_service(self, handler: object) -> None:
        """Accept any handler, since a coroutine can become a task."""

    def _finish_service(self, call: Call, work: Awaitable[object]) -> None:
        task = asyncio.ensure_future(work)
        self._tasks.add(task)

        def on_done(_: object) -> None:
            self._tasks.discard(task)
            if task.cancelled():
                self._fail_call(call, FailedError("the worker's task was cancelled"))
            elif (error := task.exception()) is not None:
                self._fail_call(call, error)

        task.add_done_callback(on_done)
