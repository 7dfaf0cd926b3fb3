"""What a client gives to its program: requests, subscriptions, watches and calls."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, Self, TypeVar

from ._errors import ClosedError
from ._values import Change, Message, Status

T = TypeVar("T")

log = logging.getLogger("crier")


class Waiter(Protocol):
    """A client's two ways to wait until a condition holds. Each client supports one."""

    def _wait_until(self, condition: Callable[[], object], timeout: float | None) -> None: ...

    def _make_future(self) -> asyncio.Future[None]: ...


class Request(Generic[T]):
    """A request that is under way, whether or not anybody waits for it.

    With an `AsyncClient`, await it. With a `Client`, call `result`, or in a frame loop use `done`
    or `add_done_callback`. A failure that nobody looks at is logged.
    """

    _value: T

    def __init__(self, waiter: Waiter) -> None:
        self._waiter = waiter
        self._is_done = False
        self._error: Exception | None = None
        self._is_seen = False
        self._callbacks: list[Callable[[Request[T]], object]] = []

    def __del__(self) -> None:
        if self._error is not None and not self._is_seen:
            log.warning("a request failed, and nothing asked for its result: %s", self._error)

    def done(self) -> bool:
        return self._is_done

    def result(self, timeout: float | None = None) -> T:
        """Return the result, or raise the failure. A `Client` runs its handlers until then.

        After `timeout` seconds this raises `TimedOutError`, and the request goes on.
        """
        if not self._is_done:
            self._waiter._wait_until(self.done, timeout)
        self._is_seen = True
        if self._error is not None:
            raise self._error
        return self._value

    def add_done_callback(self, callback: "Callable[[Request[T]], object]") -> None:
        """Call `callback` with this request when it is done, or now if it is done already."""
        if self._is_done:
            callback(self)
        else:
            self._callbacks.append(callback)

    def __await__(self) -> Generator[Any, None, T]:
        if not self._is_done:
            future = self._waiter._make_future()
            self._callbacks.append(lambda _: _resolve(future))
            try:
                yield from future
            finally:
                self._is_seen = True  # A task that was cancelled does not want the outcome.
        return self.result()

    def _succeed(self, value: T) -> None:
        self._value = value
        self._finish()

    def _fail(self, error: Exception) -> None:
        self._error = error
        self._finish()

    def _finish(self) -> None:
        self._is_done = True
        callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            try:
                callback(self)
            except Exception:
                log.exception("a request's callback raised an exception")


def _resolve(future: asyncio.Future[None] | None) -> None:
    if future is not None and not future.done():
        future.set_result(None)


class Subscription:
    """A handler or a service. It lasts across sessions, until `cancel` or the end of a `with`."""

    _cancel: Callable[[], None]

    def cancel(self) -> None:
        """End it at once: its handler never runs again. This is safe to repeat."""
        self._cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()


class Messages(Subscription):
    """A subscription to read with `for` (a `Client`) or `async for` (an `AsyncClient`).

    The loop ends when the subscription is cancelled or the client closes. It raises if the client
    was replaced or kicked.
    """

    def __init__(
        self, waiter: Waiter, pattern: str, limit: int, report: Callable[[Status], None]
    ) -> None:
        self._waiter, self._pattern, self._limit, self._report = waiter, pattern, limit, report
        self._queue: deque[Message] = deque()
        self._dropped = 0
        self._end: Exception | None = None
        self._readers: list[asyncio.Future[None]] = []

    def cancel(self) -> None:
        super().cancel()
        self._queue.clear()
        self._fail(ClosedError())

    def _add(self, message: Message) -> None:
        if len(self._queue) >= self._limit:
            self._dropped += 1
            return
        self._queue.append(message)
        if self._readers:
            self._wake_readers()

    def _fail(self, error: Exception) -> None:
        self._end = error
        self._wake_readers()

    def _wake_readers(self) -> None:
        for future in self._readers:
            _resolve(future)

    def _take(self, stop: type[Exception]) -> Message:
        if self._dropped:
            count, self._dropped = self._dropped, 0
            text = f"{count} messages for {self._pattern} were dropped: {self._limit} were unread"
            self._report(Status("gap", text, count=count, topic=self._pattern))
        if self._queue:
            return self._queue.popleft()
        if self._end is None or isinstance(self._end, ClosedError):
            raise stop
        raise self._end

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Message:
        if not self._queue and self._end is None:
            self._waiter._wait_until(lambda: self._queue or self._end, None)
        return self._take(StopIteration)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Message:
        while not self._queue and self._end is None:
            self._readers.append(future := self._waiter._make_future())
            try:
                await future
            finally:
                self._readers.remove(future)
        return self._take(StopAsyncIteration)


class Watch(Subscription, Mapping[str, Message]):
    """A live mirror of the cached entries under a pattern, by topic, in the order of their coming.

    `is_complete` turns true when the mirror has first caught up, and false if the watch fails.
    """

    def __init__(self, on_change: Callable[[Change, Message], object] | None) -> None:
        self.is_complete = False
        self._on_change = on_change
        self._entries: dict[str, Message] = {}

    def __getitem__(self, topic: str) -> Message:
        return self._entries[topic]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def _apply(self, change: Change, entry: Message) -> None:
        if change in ("added", "changed"):
            self._entries[entry.topic] = entry
        elif change == "removed":
            del self._entries[entry.topic]
        else:
            self.is_complete = change == "complete"
        if self._on_change is not None:
            self._on_change(change, entry)


@dataclass(eq=False)
class Call:
    """A call that a service was given. Answer or fail every call, in the handler or later.

    Both methods return whether the caller can still get the outcome, which it cannot once the call
    has timed out or its session has ended. `timeout` is the time that was left when the call came.
    A call that is garbage-collected unanswered fails.
    """

    topic: str
    args: list[Any]
    sender: str
    timeout: float
    _send: Callable[[tuple[Any, ...] | str], bool]
    _drop: "Callable[[Call], None]"
    _is_over: bool = False

    def __del__(self) -> None:
        if not self._is_over:
            self._drop(self)

    def answer(self, *args: Any) -> bool:
        return self._finish(args)

    def fail(self, text: str) -> bool:
        """Make the caller's request raise `FailedError` with this text."""
        return self._finish(text)

    def _finish(self, outcome: tuple[Any, ...] | str) -> bool:
        is_in_time = self._send(outcome)
        self._is_over = True
        return is_in_time
