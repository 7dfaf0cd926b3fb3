"""The client for a script or a frame loop."""

import time
from collections.abc import Callable
from typing import Self

from ._base import BaseClient
from ._errors import BusyError, Error, TimedOutError, check
from ._handles import log
from ._native import lib


class Client(BaseClient):
    """A client that works only inside `poll`, `wait`, `run`, `close`, a `result` or a `for`.

    Handlers run there too, on the calling thread, and must not use any of those but `close`.
    """

    _close_timeout: float | None = None  # A handler sets this to close the client afterwards.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            self.close()
        except Error as error:
            if failure is None:
                raise
            log.warning("%s", error)

    def poll(self, budget: float = 0.002) -> int:
        """Do the work that is ready, for about `budget` at most. Call this once a frame.

        It never blocks, and returns the number of events that it handled.
        """
        deadline = time.monotonic() + budget
        self._refuse_inside_handler()
        check(lib.crier_poll(self._client, budget / 2))
        return self._handle_events(deadline)

    def wait(self, timeout: float | None = None) -> int:
        """Wait for events and handle them. Returns their number, which is 0 after `timeout`."""
        self._refuse_inside_handler()
        self._check_thread()
        if self._has_batch and (count := self._handle_events(None)):
            return count
        result = lib.crier_wait(self._client, -1 if timeout is None else max(timeout, 0))
        if result != lib.CRIER_ETIMEDOUT:
            check(result)
        return self._handle_events(None)

    def run(self) -> None:
        """Handle events until a handler closes the client. Raises if it is replaced or kicked."""
        while self._thread is not None:
            self.wait()

    def fileno(self) -> int:
        """For a loop of your own: poll when this is readable, or after `time_to_poll`."""
        return check(lib.crier_fd(self._client))

    def time_to_poll(self) -> float:
        return 0.0 if self._has_batch else float(lib.crier_timeout(self._client))

    def close(self, timeout: float = 5) -> None:
        """Send what is queued, say goodbye and free the client. This is safe to repeat.

        It raises if the broker refuses those last messages, or has not confirmed them in `timeout`.
        From a handler it only asks for the closing, which follows when the handler returns.
        """
        if self._thread is None:
            return
        self._check_thread()
        if self._is_running_events:
            self._close_timeout = timeout
            self._stop_handlers()
            return
        deadline, self._close_timeout = time.monotonic() + timeout, None
        try:
            self._stop_handlers()
            if (sync := self._confirm_sends()) is not None:
                sync.result(timeout)
        except TimedOutError:
            raise self._make_unconfirmed_error() from None
        finally:
            lib.crier_close(self._detach(), max(deadline - time.monotonic(), 0))
            self._fail_all_waiting()

    def _refuse_inside_handler(self) -> None:
        if self._is_running_events:
            raise BusyError("a handler cannot wait for its own client: use add_done_callback()")

    def _handle_events(self, deadline: float | None) -> int:
        count = self._run_events(deadline)
        if self._close_timeout is not None:
            self.close(self._close_timeout)
        elif count and self._thread is not None:
            self.flush()
        return count

    def _wait_until(self, condition: Callable[[], object], timeout: float | None) -> None:
        deadline = None if timeout is None else time.monotonic() + timeout
        while not condition():
            self.wait(None if deadline is None else deadline - time.monotonic())
            if deadline is not None and time.monotonic() >= deadline and not condition():
                raise self._make_timeout_error(f"no result came in {timeout:g} s")
