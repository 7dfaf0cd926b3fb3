"""What a program can ask of the broker. None of these methods blocks."""

import inspect
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from threading import get_ident
from typing import Any, Literal, TypeVar

from ._errors import (
    DeniedError,
    FailedError,
    KickedError,
    ReplacedError,
    check,
    make_error,
)
from ._handles import Call, Messages, Request, Subscription, Watch, log
from ._native import ffi, lib
from ._session import Session, make_flags, refuse_coroutine
from ._values import CHANGES, Change, Message, Will, encode_pattern, encode_text, encode_topic

T = TypeVar("T")
S = TypeVar("S", bound=Subscription)

Listing = Literal["broker", "topics", "cache", "clients", "subscriptions", "workers"]

_dispatch_packed = lib.dispatch_packed


class BaseClient(Session):
    """The methods that `Client` and `AsyncClient` share. Times are seconds.

    An arg is None, a bool, an int of up to 64 bits, a float, a str, bytes, or a list, tuple or dict
    of those. A method that raises has done nothing.
    """

    @property
    def is_connected(self) -> bool:
        return self._thread is not None and bool(lib.crier_is_connected(self._client))

    # ---- Sending ----

    def dispatch(self, topic: str, *args: Any) -> None:
        """Queue a message for the topic's subscribers. It is sent once, or a status says why not.

        Raises `FullError` if `max_queue` bytes are waiting; `sync` waits for space. With local
        echo, such a message reaches this client's own handlers instead, and a status reports it.
        """
        # This is the hot path, so it leaves the checking of the topic to libcrier.
        if get_ident() != self._thread:
            self._check_thread()
        packed = self._pack(args)
        encoded = b"" if "\0" in topic else topic.encode()
        if result := _dispatch_packed(self._pointer, encoded, packed, len(packed)):
            encode_topic(topic)
            self._check_send(result)
        if self._is_quiet:
            self._note_send()

    def cache(
        self,
        topic: str,
        *args: Any,
        ttl: float = 0,
        announce: bool = False,
        owned: bool = False,
        history: int = 1,
    ) -> None:
        """Queue a message that the broker keeps under the topic for `ttl`, or with 0 for ever.

        `announce` dispatches it too. An `owned` entry goes when this client does. The topic keeps
        its newest `history` messages.
        """
        message = (self._client, encode_topic(topic), *self._pack_args(args))
        flags = make_flags(announce=announce, owned=owned)
        if history == 1:
            self._check_send(lib.crier_cache(*message, ttl, flags))
        else:
            self._check_send(lib.crier_append(*message, history, ttl, flags))
        self._note_send()

    def flush(self) -> None:
        """Write what is queued now, and not at the next poll."""
        check(lib.crier_flush(self._client))

    def set_will(self, will: Will | None) -> None:
        """Replace or remove the will of this session and of every later one."""
        if will is None:
            check(lib.crier_remove_will(self._client))
        else:
            self._send_will(lib.crier_change_will, will)
        self._wake()

    def set_token(self, token: str) -> None:
        """Replace the token with another of the same user, without reconnecting."""
        check(lib.crier_set_token(self._client, encode_text(token, "token")))
        if isinstance(self._disconnection, DeniedError):
            self._disconnection = None
        self._wake()

    # ---- Receiving ----

    def _listen(self, handle: S, receiver: Callable[..., object], begin: Callable[[Any], int]) -> S:
        tag = self._register(receiver, begin)
        self._subscriptions.add(tag)
        handle._cancel = partial(self._forget, tag)
        if isinstance(handle, Messages):
            self._waiting[tag] = handle
            self._fail_hopeless_waits()
        return handle

    def _prepare_subscribe(
        self, pattern: str, history: int, **chosen: bool
    ) -> Callable[[Any], int]:
        start, flags = (self._client, encode_pattern(pattern), ffi.NULL), make_flags(**chosen)
        if history:
            return lambda owner: int(lib.crier_subscribe_history(*start, owner, history, flags))
        return lambda owner: int(lib.crier_subscribe(*start, owner, flags))

    def subscribe(
        self,
        pattern: str,
        handler: Callable[[Message], object],
        *,
        replay: bool = False,
        latest: bool = False,
        meta: bool = False,
        history: int = 0,
    ) -> Subscription:
        """Call `handler` with each message that matches. An exception from it is logged.

        `replay` begins with the cached messages, and `history` with that many of each topic. With
        `latest`, a topic's newest message is enough when the client is behind. `meta`, which
        `history` implies, asks for each message's sender.
        """
        refuse_coroutine(handler, "use async for with messages()")
        begin = self._prepare_subscribe(pattern, history, replay=replay, latest=latest, meta=meta)
        return self._listen(Subscription(), handler, begin)

    def messages(
        self,
        pattern: str,
        *,
        replay: bool = False,
        latest: bool = False,
        meta: bool = False,
        history: int = 0,
        limit: int = 10_000,
    ) -> Messages:
        """Subscribe as `subscribe` does, and return the messages as an iterator.

        While `limit` messages are unread, more are dropped, and the next read reports a gap.
        """
        begin = self._prepare_subscribe(pattern, history, replay=replay, latest=latest, meta=meta)
        messages = Messages(self, pattern, limit, self._report)
        return self._listen(messages, messages._add, begin)

    def watch(
        self, pattern: str, on_change: Callable[[Change, Message], object] | None = None
    ) -> Watch:
        """Keep a mirror of the cached entries that match.

        `on_change` gets "added", "changed" or "removed" and the entry, once the mirror shows that.
        It gets "complete" whenever the mirror has caught up, and "failed" if the broker refuses.
        """
        refuse_coroutine(on_change, "have it start a task")
        watch = Watch(on_change)
        return self._listen(
            watch,
            lambda entry, _, change: watch._apply(CHANGES[change], entry),
            partial(lib.crier_watch, self._client, encode_pattern(pattern), ffi.NULL),
        )

    # ---- Serving ----

    def serve(
        self, pattern: str, handler: Callable[[Call], object], *, concurrency: int = 16
    ) -> Subscription:
        """Become a worker for the topics that match, with `concurrency` calls unanswered at most.

        If `handler` raises, the call fails. The caller gets the text of a `FailedError`; any other
        exception is logged, and the caller learns only its type. With an `AsyncClient`, the
        handler may be async, and each call is then a task.
        """
        self._check_service(handler)
        start = (self._client, encode_pattern(pattern), ffi.NULL)
        return self._listen(
            Subscription(),
            partial(self._receive_call, handler),
            lambda owner: int(lib.crier_serve(*start, owner, concurrency)),
        )

    def _check_service(self, handler: object) -> None:
        refuse_coroutine(handler, "use an AsyncClient")

    def _finish_service(self, call: Call, work: Awaitable[object]) -> None:
        raise TypeError("the handler returned an awaitable, which needs an AsyncClient")

    def _receive_call(
        self, handler: Callable[[Call], object], message: Message, _: str, number: int
    ) -> None:
        send = partial(self._send_outcome, number)
        call = Call(message.topic, message.args, message.sender, message.ttl, send, self._drop_call)
        try:
            work = handler(call)
            if inspect.iscoroutine(work):
                self._finish_service(call, work)
        except Exception as error:
            self._fail_call(call, error)

    def _send_outcome(self, number: int, outcome: tuple[Any, ...] | str) -> bool:
        if isinstance(outcome, str):
            text = outcome.replace("\0", "?").encode(errors="replace")
            result = lib.crier_fail(self._client, number, text)
        else:
            result = lib.crier_answer(self._client, number, *self._pack_args(outcome))
        self._wake()
        if result == lib.CRIER_ELATE:
            return False
        check(result)
        self._note_send()
        return True

    def _drop_call(self, call: Call) -> None:
        """Fail a forgotten call, which would otherwise count against the concurrency for ever."""
        if self._thread == get_ident() and self._process == os.getpid():
            with suppress(RuntimeError):  # An AsyncClient's loop may have ended.
                call.fail("the worker dropped the call without an answer")

    def _fail_call(self, call: Call, error: BaseException) -> None:
        is_meant = isinstance(error, FailedError)
        if not is_meant:
            log.error("the service for %r raised an exception", call.topic, exc_info=error)
        if not call._is_over and self._thread is not None:
            call.fail(str(error) if is_meant else f"the worker raised {type(error).__name__}")

    # ---- Requests that have a result ----

    def _request(
        self,
        begin: Callable[..., int],
        convert: Callable[[Any], T],
        on_update: Callable[[Message], None] | None = None,
    ) -> Request[T]:
        """Begin a request. `begin` takes its last callback and owner; `convert` takes its reply."""
        request: Request[T] = Request(self)

        def receive(message: Message | None, kind: str, result: int = 0, text: str = "") -> None:
            try:
                if on_update is not None and message is not None and kind == "update":
                    return on_update(message)
                if result == lib.CRIER_ETIMEDOUT:
                    raise self._make_timeout_error(text)
                if result < 0 and result != lib.CRIER_ENOTFOUND:
                    raise make_error(result, text)
                value = convert(message)
            except Exception as error:
                return self._fail_waiting(error, [tag])
            if result != lib.CRIER_MORE:
                del self._receivers[tag], self._waiting[tag]
                request._succeed(value)

        tag = self._register(receive, partial(begin, ffi.NULL))
        self._waiting[tag] = request
        return request

    def sync(self) -> Request[None]:
        """Finish once the broker has carried out what was sent, and the messages due have come.

        It fails with the first refusal or doubt since the last `sync`, or if the token is refused.
        It does not wait for calls and updates, which have results of their own.
        """
        request: Request[None] = Request(self)
        sends, self._is_quiet = self._sends, True

        def receive(_: None, __: str, result: int, text: str) -> None:
            if result == lib.CRIER_EINDOUBT:  # The session ended, so the next one must answer.
                result = lib.crier_ping(self._pointer, ffi.NULL, ffi.cast("void *", tag))
                if result == 0:
                    return
            failure = make_error(result, text) if result < 0 else self._first_failure
            self._first_failure, self._confirmed_sends = None, sends
            self._syncs.discard(tag)
            del self._receivers[tag], self._waiting[tag]
            if failure is None:
                request._succeed(None)
            else:
                request._fail(failure)

        tag = self._register(receive, partial(lib.crier_ping, self._client, ffi.NULL))
        self._waiting[tag] = request
        self._syncs.add(tag)
        self._fail_hopeless_waits()
        return request

    def _confirm_sends(self) -> Request[None] | None:
        """Return the sync that closing must wait for, if there is anything to confirm.

        In a forked child, a sync would take the parent's session over.
        """
        has_ended = isinstance(self._disconnection, ReplacedError | KickedError)
        if self._sends == self._confirmed_sends or has_ended or self._process != os.getpid():
            return None
        self._first_failure = None  # The program has been told of this one already.
        sync = self.sync()
        sync._is_seen = True
        return sync

    def pull(
        self,
        topic: str,
        *,
        keep: bool = False,
        quiet: bool = False,
        meta: bool = False,
        version: int | None = None,
    ) -> Request[Message | None]:
        """Take the topic's cached message out, unless `keep`, and send it on, unless `quiet`.

        The result is the message, or None if nothing is cached. With `version`, the request fails
        with `ConflictError` unless the entry has that version.
        """
        start = (self._client, encode_topic(topic))
        flags = make_flags(keep=keep, quiet=quiet, meta=meta)
        if version is None:
            return self._change(partial(lib.crier_pull, *start, flags))
        return self._change(partial(lib.crier_pull_if, *start, version, flags))

    def cache_if(
        self,
        topic: str,
        *args: Any,
        version: int | None,
        ttl: float = 0,
        announce: bool = False,
        owned: bool = False,
    ) -> Request[Message]:
        """Cache a message if the entry has this version: 0 means no entry, and None means any.

        The result is the stored message, with its new version, or else `ConflictError`.
        """
        expected = lib.CRIER_ANY_VERSION if version is None else version
        start = (self._client, encode_topic(topic), expected, *self._pack_args(args))
        flags = make_flags(announce=announce, owned=owned)
        return self._change(partial(lib.crier_cache_if, *start, ttl, flags))

    def update(
        self,
        topic: str,
        change: Callable[[list[Any]], Sequence[Any] | None],
        *,
        ttl: float = 0,
        announce: bool = False,
    ) -> Request[Message]:
        """Store what `change` makes of the entry's args, unless somebody else stored first.

        In that case it begins again, so `change` may run up to 100 times. It gets an empty list if
        nothing is cached, and may return None to store nothing. The result is the entry as it then
        is. An exception from `change` fails the request. Wait for the result before closing.
        """
        refuse_coroutine(change, "it should only work out the new args")

        def fill_draft(current: Message) -> None:
            args = change(current.args)
            if isinstance(args, str | bytes | dict):
                raise TypeError(f"an update must return a list of args, not {type(args).__name__}")
            if args is not None and self._thread is not None:
                check(lib.crier_draft_set(self._batch.draft, *self._pack_args(args)))

        start = (self._client, encode_topic(topic), ffi.NULL, ttl, make_flags(announce=announce))
        return self._change(partial(lib.crier_update, *start), fill_draft)

    def _change(
        self, begin: Callable[..., int], on_update: Callable[[Message], None] | None = None
    ) -> Request[Any]:
        """Begin a request that may change the cache, and whose result is its reply."""
        request: Request[Any] = self._request(begin, lambda message: message, on_update)
        self._note_send()
        return request

    def call(
        self, topic: str, *args: Any, timeout: float = 5, retry: bool = False
    ) -> Request[list[Any]]:
        """Ask one of the topic's workers. The result is the args of its answer.

        With `retry`, the call waits for a worker, and goes to another if its worker is lost, so the
        work may be done twice. The timeout, of at most 300, runs with or without a broker.
        """
        start = (self._client, encode_topic(topic), *self._pack_args(args))
        begin = partial(lib.crier_call, *start, timeout, make_flags(retry=retry))
        return self._request(begin, lambda answer: list(answer.args))

    def inspect(self, what: Listing, match: str | None = None) -> Request[list[dict[str, Any]]]:
        """List the rows of crier-protocol(7). `match` is a pattern for "topics" and "cache"."""
        rows: list[dict[str, Any]] = []

        def add_page(page: Message) -> list[dict[str, Any]]:
            rows.extend(page.args)
            return rows

        pattern = ffi.NULL if match is None else encode_pattern(match)
        begin = partial(lib.crier_inspect, self._client, encode_text(what, "listing"), pattern)
        return self._request(begin, add_page)

    def kick(self, user: str, *, ban: float = 0) -> Request[int]:
        """End a user's sessions, and refuse new ones for `ban`. The result is how many ended."""
        begin = partial(lib.crier_kick, self._client, encode_text(user, "user"), ban)
        return self._request(begin, lambda reply: int(reply.args[0]))
