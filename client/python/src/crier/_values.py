"""Messages and statuses, and how text and args pass between Python and libcrier."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgpack

from ._errors import Error, InvalidError, TopicError
from ._native import ffi, lib

Origin = Literal["live", "local", "pull", "replay", "call", "reply", "watch"]
StatusKind = Literal[
    "connected", "stalled", "disconnected", "resumed", "gap", "in_doubt", "error", "token_expiring"
]
Change = Literal["added", "changed", "removed", "complete", "failed"]

STATUS_KINDS: dict[int, StatusKind] = {
    lib.CRIER_CONNECTED: "connected",
    lib.CRIER_STALLED: "stalled",
    lib.CRIER_DISCONNECTED: "disconnected",
    lib.CRIER_RESUMED: "resumed",
    lib.CRIER_GAP: "gap",
    lib.CRIER_IN_DOUBT: "in_doubt",
    lib.CRIER_ERROR: "error",
    lib.CRIER_TOKEN_EXPIRING: "token_expiring",
}
CHANGES: dict[int, Change] = {
    lib.CRIER_ENTRY_ADDED: "added",
    lib.CRIER_ENTRY_CHANGED: "changed",
    lib.CRIER_ENTRY_REMOVED: "removed",
    lib.CRIER_WATCH_COMPLETE: "complete",
    lib.CRIER_WATCH_FAILED: "failed",
}
_ARRAY_TAGS = {*range(0x90, 0xA0), 0xDC, 0xDD}


@dataclass(slots=True)
class Message:
    """A message, which is the program's to keep.

    Calls and a watch's entries have a `sender`, and other messages do if `meta` asked for it. Only
    a cached message has a `version` and a `time` (seconds since 1970). `ttl` is what is left of a
    replayed message's time to live, or of a call's timeout.
    """

    topic: str
    args: list[Any]
    origin: Origin = "live"
    sender: str = ""
    version: int = 0
    time: float = 0.0
    ttl: float = 0.0


@dataclass(frozen=True, slots=True)
class Status:
    """Something that happened to the session. `text` is a sentence that is safe to show.

    `count` is the number of messages in a gap (-1 if unknown), of requests in doubt, of messages
    that were only echoed, or of seconds until the token expires. `topic` is the topic or pattern of
    an error, if it is known.
    """

    kind: StatusKind
    text: str
    error: Error | None = None
    count: int = 0
    server: str = ""
    topic: str = ""


@dataclass(frozen=True, slots=True)
class Will:
    """What the broker sends if the session ends without a goodbye.

    With `cache` it is cached for `ttl` instead, and with `announce` as well it is both.
    """

    topic: str
    args: Sequence[Any] = ()
    cache: bool = False
    announce: bool = False
    ttl: float = 0.0


@dataclass(frozen=True, slots=True)
class Undecodable:
    """Stands for a received value that Python cannot hold, and keeps its MessagePack bytes.

    Examples are a string that is not UTF-8, and a map with a list for a key.
    """

    packed: bytes


def encode_text(text: str, what: str) -> bytes:
    """Return text for libcrier, which would end it at a NUL. It may be a secret."""
    if "\0" in text:
        raise InvalidError(f"the {what} contains a NUL character")
    return text.encode()


def _encode_checked(text: str, what: str, find_problem: Callable[[bytes], Any]) -> bytes:
    encoded = text.replace("\0", "\1").encode()  # libcrier refuses every control character.
    if problem := find_problem(encoded):
        raise TopicError(f"{text!r:.80} is not a valid {what}: {ffi.string(problem).decode()}")
    return encoded


def encode_topic(topic: str) -> bytes:
    return _encode_checked(topic, "topic", lib.crier_topic_problem)


def encode_pattern(pattern: str) -> bytes:
    return _encode_checked(pattern, "pattern", lib.crier_pattern_problem)


def check_level(text: str) -> str:
    """Return `text` if it can be one level of a topic, as a player's name must.

    Raises `TopicError` otherwise.
    """
    _encode_checked(text, "level of a topic", lib.crier_level_problem)
    return text


def decode(packed: bytes) -> Any:
    """Decode a value. One sender's undecodable arg must not cost the rest of a batch."""
    try:
        return msgpack.unpackb(packed, strict_map_key=False)
    except (ValueError, TypeError, OverflowError):
        if packed[0] not in _ARRAY_TAGS:
            return Undecodable(packed)
        return [decode(element) for element in _split_array(packed)]


def _split_array(packed: bytes) -> Iterator[bytes]:
    unpacker = msgpack.Unpacker(max_buffer_size=len(packed))
    unpacker.feed(packed)
    for _ in range(unpacker.read_array_header()):
        start = unpacker.tell()
        unpacker.skip()
        yield packed[start : unpacker.tell()]
