"""The life of a libcrier client: opening it, running its events and freeing it.

Every request, subscription, service and watch has a tag, which libcrier knows as its owner. An
event goes to the receiver that has the event's tag. native/batch.h gives the events' format.
"""

import asyncio
import inspect
import itertools
import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from threading import get_ident
from typing import Any, Literal

import msgpack

from ._errors import (
    BusyError,
    ClosedError,
    DeniedError,
    Error,
    InvalidError,
    KickedError,
    ReplacedError,
    TimedOutError,
    TlsError,
    check,
    make_error,
)
from ._handles import Messages, Request, log
from ._native import ffi, lib
from ._values import STATUS_KINDS, Message, Status, Will, decode, encode_text, encode_topic

STATUS_TAG = 0
ECHOES = {
    "broker": lib.CRIER_ECHO_BROKER,
    "local": lib.CRIER_ECHO_LOCAL,
    "none": lib.CRIER_ECHO_NONE,
}


def make_flags(**chosen: object) -> int:
    return sum(getattr(lib, f"CRIER_{name.upper()}") for name, value in chosen.items() if value)


def refuse_coroutine(handler: object, advice: str) -> None:
    if inspect.iscoroutinefunction(handler):
        raise TypeError(f"{handler!r} must not be async here: {advice}")


class Session:
    """The part of a client that is the same for every request and for both ways of waiting."""

    _thread: int | None = None  # This is the only thread that may use the client, until it closes.

    def __init__(
        self,
        servers: str | Sequence[str] | None = None,
        *,
        name: str | None = None,
        key: str | None = None,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        will: Will | None = None,
        on_status: Callable[[Status], object] | None = None,
        echo: Literal["broker", "local", "none"] = "broker",
        observer: bool = False,
        pacing: bool = True,
        linger: float = 30.0,
        timeout: float = 4.0,
        max_queue: int = 16 << 20,
    ) -> None:
        """Make a client, which connects and reconnects by itself. It can be used at once.

        `servers` is one or more of "HOST:PORT", "tls://HOST:PORT" and "unix:PATH"; the default is
        127.0.0.1:7477. A `linger` of 0 makes the session end with its connection. The other
        options are those of crier(3). Without `on_status`, trouble is logged as warnings.
        """
        refuse_coroutine(on_status, "have it start a task")
        self._on_status = on_status
        self._tags = itertools.count(STATUS_TAG + 1)
        self._receivers: dict[int, Callable[..., object]] = {STATUS_TAG: self._receive_status}
        self._waiting: dict[int, Request[Any] | Messages] = {}  # These fail if the client ends.
        self._subscriptions: set[int] = set()
        self._syncs: set[int] = set()
        self._batch = ffi.gc(ffi.new("struct batch *"), lib.batch_free)
        self._events: Iterator[Any] = iter(())  # This has the rest of the last batch.
        self._has_batch = False  # This is true until the last batch is known to be used up.
        self._pack = msgpack.Packer().pack
        self._is_running_events = False
        self._is_quiet = True  # While this is true, the next send must call _note_send().
        self._sends = 0  # This grows if anything was sent since it was last read.
        self._confirmed_sends = 0
        self._unsent = 0  # This many messages were only echoed, and no status has said so yet.
        self._first_failure: Error | None = None
        self._disconnection: Error | None = None  # This says why there is no connection.

        if echo not in ECHOES:
            raise InvalidError(f"echo must be one of {', '.join(ECHOES)}, not {echo!r}")
        self._pointer = self._open(
            servers,
            {"name": name, "key": key, "token": token, "ca_file": ca_file},
            echo=ECHOES[echo],
            observer=observer,
            no_pacing=not pacing,
            linger=linger or -1,
            timeout=timeout,
            max_queue=max_queue,
        )
        self._thread, self._process = get_ident(), os.getpid()
        try:
            if will is not None:
                self._send_will(lib.crier_set_will, will)
            self._start()
        except BaseException:
            lib.crier_close(self._detach(), 0)
            raise

    @staticmethod
    def _open(servers: str | Sequence[str] | None, texts: dict[str, Any], **numbers: float) -> Any:
        addresses = ffi.NULL
        if servers is not None:
            addresses = encode_text(
                servers if isinstance(servers, str) else ",".join(servers), "address"
            )
            if problem := lib.crier_servers_problem(addresses):
                raise InvalidError(f"cannot use {servers!r}: {ffi.string(problem).decode()}")
        strings = {
            name: ffi.new("char[]", encode_text(os.fspath(text), name))
            for name, text in texts.items()
            if text is not None
        }
        fixed = {"size": ffi.sizeof("crier_options"), "events": 1}
        out = ffi.new("crier **")
        result = lib.crier_open(
            out, addresses, ffi.new("crier_options *", fixed | numbers | strings)
        )
        if result == lib.CRIER_ETLS and "ca_file" in strings:
            problem = ffi.string(lib.crier_ca_file_problem(strings["ca_file"])).decode()
            raise TlsError(f"cannot use {texts['ca_file']}: {problem}")
        check(result)
        return out[0]

    def __del__(self) -> None:
        if self._thread is not None:
            lib.crier_close(self._detach(), 0)
            message = "a crier client was never closed, so its last messages may be lost"
            warnings.warn(message, RuntimeWarning, stacklevel=1)

    # ---- What a way of waiting supplies ----

    def _start(self) -> None:
        """Begin to drive the client, which has just been opened."""

    def _wake(self) -> None:
        """See that the client is polled soon, because it has something to send."""

    def _wait_until(self, condition: Callable[[], object], timeout: float | None) -> None:
        raise BusyError("an AsyncClient cannot block: use await or async for")

    def _make_future(self) -> asyncio.Future[None]:
        raise BusyError("a Client cannot be awaited: use an AsyncClient")

    # ---- Calling libcrier ----

    @property
    def _client(self) -> Any:
        """Return the pointer for a call. libcrier has no locks, and cffi releases the GIL."""
        self._check_thread()
        return self._pointer

    def _check_thread(self) -> None:
        if self._thread is None:
            raise ClosedError("the client is closed")
        if self._thread != get_ident():
            raise BusyError("only the thread that made a crier client may use it")

    def _pack_args(self, args: Sequence[Any]) -> tuple[Any, int]:
        """Return libcrier's `args` and `count`. They are valid until the next call of this."""
        self._packed = self._pack(tuple(args))
        return [lib.crier_packed_args(self._packed, len(self._packed))], 1

    def _check_send(self, result: int) -> None:
        if check(result) == lib.CRIER_LOCAL_ONLY:
            self._unsent += 1

    def _note_send(self) -> None:
        self._is_quiet = False
        self._sends += 1
        self._wake()

    def _send_will(self, function: Callable[..., int], will: Will) -> None:
        flags = make_flags(store=will.cache, announce=will.announce and will.cache)
        topic = encode_topic(will.topic)
        check(function(self._client, topic, *self._pack_args(will.args), will.ttl, flags))

    def _register(self, receiver: Callable[..., object], begin: Callable[[Any], int]) -> int:
        """Give `begin` a new owner for its call of libcrier, and return that owner's tag."""
        tag = next(self._tags)
        check(begin(ffi.cast("void *", tag)))
        self._receivers[tag] = receiver
        self._wake()
        return tag

    def _forget(self, tag: int) -> None:
        if tag in self._receivers:
            lib.crier_unsubscribe_owner(self._client, ffi.cast("void *", tag))
            del self._receivers[tag]
            self._subscriptions.discard(tag)
            self._wake()
        self._waiting.pop(tag, None)

    # ---- Events ----

    def _run_events(self, deadline: float | None = None) -> int:
        """Run the events that wait, or those that fit before `deadline`. Returns their number."""
        receivers, clock, count = self._receivers, time.monotonic, 0
        self._is_running_events = True
        try:
            while True:
                if self._unsent:
                    self._report_unsent()
                    count += 1
                for tag, details, fields in self._events:
                    try:
                        if details is not None:
                            self._receive_other(tag, details, fields)
                        elif tag in receivers:
                            receivers[tag](Message(*fields))
                    except Exception:
                        log.exception("a handler raised an exception")
                    count += 1
                    if deadline is not None and clock() >= deadline:
                        return count
                if not self._take_batch():
                    return count
                if self._batch.draft:  # Taking the batch has run its update.
                    count += 1
        finally:
            self._is_running_events = False

    def _take_batch(self) -> bool:
        batch = self._batch
        if self._thread is None or not check(lib.batch_take(batch, self._pointer)):
            self._has_batch = False
            return False
        elements = decode(ffi.unpack(batch.data, batch.size))
        update = [elements.pop() for _ in range(3)] if batch.draft else None
        each = iter(elements)
        self._events, self._has_batch = zip(each, each, each, strict=True), True
        if update:  # The next poll would store the draft, so the update cannot wait for its turn.
            self._receive_other(*reversed(update))
        return True

    def _receive_other(self, tag: int, details: list[Any], fields: list[Any] | None) -> None:
        if receiver := self._receivers.get(tag):
            receiver(fields and Message(*fields), *details)
        elif details[0] == "call" and self._thread is not None:
            lib.crier_fail(self._pointer, details[1], b"the worker no longer serves this topic")

    def _receive_status(
        self, _: None, __: str, kind: int, result: int, count: int, text: str, *where: str
    ) -> None:
        error = make_error(result, text) if result < 0 else None
        status = Status(STATUS_KINDS[kind], text, error, count, *where)
        if status.kind in ("connected", "resumed", "disconnected"):
            self._disconnection = error
        elif status.kind in ("error", "in_doubt"):
            self._first_failure = self._first_failure or error
        self._report(status)
        self._fail_hopeless_waits()

    def _report_unsent(self) -> None:
        count, self._unsent = self._unsent, 0
        cause = self._disconnection
        if not isinstance(cause, ReplacedError | KickedError):
            cause = make_error(lib.CRIER_EFULL)
        subject = "1 message was" if count == 1 else f"{count} messages were"
        error = type(cause)(f"{subject} only delivered locally: {cause}")
        self._first_failure = self._first_failure or error
        self._report(Status("error", str(error), error, count))

    def _report(self, status: Status) -> None:
        if self._on_status is None:
            if status.kind not in ("connected", "resumed", "stalled"):
                log.warning("%s", status.text)
            return
        try:
            self._on_status(status)
        except Exception:
            log.exception("the status handler raised an exception")

    def _fail_hopeless_waits(self) -> None:
        """Fail what would otherwise wait for ever, because the broker turns this client away."""
        if isinstance(self._disconnection, DeniedError):
            syncs, self._syncs = self._syncs, set()
            self._fail_waiting(self._disconnection, sorted(syncs))
        elif isinstance(self._disconnection, ReplacedError | KickedError):
            self._fail_waiting(self._disconnection, sorted(self._subscriptions))

    def _fail_waiting(self, error: Exception, tags: list[int]) -> None:
        for tag in tags:
            if (waiting := self._waiting.get(tag)) is not None:
                self._forget(tag)
                waiting._fail(error)

    def _make_timeout_error(self, text: str) -> TimedOutError:
        return TimedOutError(f"{text}: {self._disconnection}" if self._disconnection else text)

    # ---- Closing ----

    def _stop_handlers(self) -> None:
        """Let no handler run again. The broker is not told, since the session is about to end."""
        for tag in self._subscriptions:
            del self._receivers[tag]
        self._subscriptions.clear()

    def _make_unconfirmed_error(self) -> TimedOutError:
        return self._make_timeout_error("the broker did not confirm the last messages")

    def _detach(self) -> Any:
        """Make the client count as closed, and return the pointer for crier_close()."""
        pointer, self._pointer, self._thread = self._pointer, ffi.NULL, None
        self._receivers.clear()
        return pointer

    def _fail_all_waiting(self) -> None:
        self._subscriptions.clear()
        self._fail_waiting(ClosedError("the client was closed first"), list(self._waiting))
