"""The faulty network between a client and its broker.

The proxy ends TLS itself, so that it can read the client's frames, and passes WebSocket through to
the broker. Cuts and splits act on the bytes of the client's socket, so they also fall inside TLS
records and WebSocket frames.
"""

from __future__ import annotations

import random
import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import msgpack

from webwire import BINARY, CONTINUATION, ws_frame
from wire import DOWN, KIB, LOOPBACK, UP, dial


def split_randomly(data: bytes, longest: int, rng: random.Random) -> Iterator[bytes]:
    while data:
        size = rng.randint(1, longest)
        yield data[:size]
        data = data[size:]


class WebSocketReader:
    """Finds the HTTP head, and then the frames, in one direction of a WebSocket connection."""

    HEAD = -1  # This stands in for the opcode of the HTTP head.

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._has_head = False

    def feed(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        """Yield the opcode and the unmasked payload of each frame that is now whole."""
        buffer = self._buffer
        buffer += data
        if not self._has_head and b"\r\n\r\n" in buffer:
            self._has_head, end = True, buffer.index(b"\r\n\r\n") + 4
            yield self.HEAD, bytes(buffer[:end])
            del buffer[:end]
        while self._has_head and len(buffer) >= 2:
            short_size = buffer[1] & 127
            mask_at = 2 + {126: 2, 127: 8}.get(short_size, 0)
            start = mask_at + (4 if buffer[1] & 128 else 0)
            size = short_size if mask_at == 2 else int.from_bytes(buffer[2:mask_at], "big")
            if len(buffer) < start + size:
                return
            mask = int.from_bytes((buffer[mask_at:start] * (size // 4 + 1))[:size], "big")
            payload = int.from_bytes(buffer[start:start + size], "big") ^ mask
            yield buffer[0] & 15, payload.to_bytes(size, "big")
            del buffer[:start + size]


class Tls:
    """The server's end of TLS, in memory. Both directions of a connection use it."""

    def __init__(self, context: ssl.SSLContext) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._ssl = context.wrap_bio(self._incoming, self._outgoing, server_side=True)
        self._lock = threading.Lock()

    def decrypt(self, data: bytes) -> bytes:
        plain = bytearray()
        with self._lock, suppress(ssl.SSLWantReadError):
            self._incoming.write(data)
            while chunk := self._ssl.read(64 * KIB):
                plain += chunk
        return bytes(plain)

    def encrypt(self, plain: bytes) -> bytes:
        """Return the records for these bytes, after any that the handshake has to send."""
        with self._lock:
            if plain:
                self._ssl.write(plain)
            return self._outgoing.read()

    @property
    def has_output(self) -> bool:
        return self._outgoing.pending > 0


class Connection:
    """One connection of the client, with a thread for each direction."""

    def __init__(self, proxy: Proxy, client: socket.socket) -> None:
        self.frames: list[list] = []  # These are the frames that the client has sent.
        self.dropping: set[str] = set()  # These directions lose their bytes.
        self._proxy, self._client = proxy, client
        self._broker: socket.socket | None = None
        self._tls = Tls(proxy.tls) if proxy.tls else None
        self._readers = {UP: WebSocketReader(), DOWN: WebSocketReader()}
        self._unpacker = msgpack.Unpacker(strict_map_key=False)
        self._writing = threading.Lock()  # This keeps TLS records in order.
        self._rng = random.Random(len(proxy.connections))
        self._is_cut = False
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def cut(self) -> None:
        self._is_cut = True
        for sock in filter(None, (self._client, self._broker)):
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    def run(self) -> None:
        self._proxy.admitting.wait()
        with self._client, suppress(OSError), dial(self._proxy.target) as self._broker:
            self._broker.settimeout(None)
            down = threading.Thread(target=self._pump, daemon=True,
                                    args=(DOWN, self._broker, self._client, self._forward_down))
            down.start()
            self._pump(UP, self._client, self._broker, self._forward_up)
            down.join()

    def _pump(self, direction: str, source: socket.socket, sink: socket.socket,
              forward: Callable[[bytes], None]) -> None:
        try:
            while (data := source.recv(64 * KIB)) and not self._is_cut:
                self._proxy.flowing[direction].wait()
                forward(data)
        except OSError:
            pass  # The other direction may still hold the peer's last words, so it goes on.
        if direction == UP or DOWN not in self.dropping:
            with suppress(OSError):
                sink.shutdown(socket.SHUT_WR)

    def _forward_up(self, data: bytes) -> None:
        data, is_last = self._proxy.pass_before_cut(UP, data)
        if self._tls:
            data = self._tls.decrypt(data)
            if self._tls.has_output:
                self._write_to_client(b"")
        self._record(data)
        if UP not in self.dropping:
            self._send(self._broker, data)
        if is_last:
            self.cut()

    def _record(self, data: bytes) -> None:
        if self._proxy.is_web:
            data = b"".join(payload for opcode, payload in self._readers[UP].feed(data)
                            if opcode in (BINARY, CONTINUATION))
        self._unpacker.feed(data)
        self.frames += [value for value in self._unpacker if isinstance(value, list)]

    def _forward_down(self, data: bytes) -> None:
        if DOWN in self.dropping:
            return
        for old, new in self._proxy.rewrites.items():
            data = data.replace(old, new)
        if self._proxy.splits and self._proxy.is_web:
            data = b"".join(self._reframe(*frame) for frame in self._readers[DOWN].feed(data))
        for part in split_randomly(data, 100, self._rng) if self._proxy.splits else [data]:
            self._write_to_client(part)

    def _reframe(self, opcode: int, payload: bytes) -> bytes:
        """Spread a binary frame over many messages, each of which comes in two fragments."""
        if opcode == WebSocketReader.HEAD:
            return payload
        if opcode not in (BINARY, CONTINUATION):
            return ws_frame(opcode, payload, masked=False)
        return b"".join(ws_frame(BINARY, part[:3], final=False, masked=False)
                        + ws_frame(CONTINUATION, part[3:], masked=False)
                        for part in split_randomly(payload, 12, self._rng))

    def _write_to_client(self, data: bytes) -> None:
        with self._writing:
            data = self._tls.encrypt(data) if self._tls else data
            data, is_last = self._proxy.pass_before_cut(DOWN, data)
            self._send(self._client, data)
        if is_last:
            self.cut()

    def _send(self, sock: socket.socket, data: bytes) -> None:
        if not self._proxy.splits:
            return sock.sendall(data)
        for part in split_randomly(data, 12, self._rng):
            sock.sendall(part)
            time.sleep(0.0001)  # This lets the reader see the part alone.


class Proxy:
    """Forwards its port to a broker's. The port refuses connections until listen() is called."""

    def __init__(self, target: int, tls: ssl.SSLContext | None, is_web: bool) -> None:
        self.target, self.tls, self.is_web = target, tls, is_web
        self.connections: list[Connection] = []
        self.splits = False  # If set before the client connects, bytes travel a few at a time.
        self.rewrites: dict[bytes, bytes] = {}
        self.admitting = threading.Event()
        self.flowing = {UP: threading.Event(), DOWN: threading.Event()}
        self.cuts: deque[tuple[str, int]] = deque()  # These cuts are still to come.
        self._lock = threading.Lock()
        self._listener = socket.socket()
        self._listener.bind((LOOPBACK, 0))
        self.port: int = self._listener.getsockname()[1]
        for gate in (self.admitting, *self.flowing.values()):
            gate.set()

    def close(self) -> None:
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def listen(self) -> None:
        self._listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                connection = Connection(self, self._listener.accept()[0])
                self.connections.append(connection)
                threading.Thread(target=connection.run, daemon=True).start()

    def frames(self, *ops: int) -> list[list]:
        """Return the frames with these ops that the client has sent, on all its connections."""
        return [frame for connection in self.connections for frame in connection.frames
                if frame[0] in ops]

    def cut(self) -> None:
        for connection in self.connections[:]:
            connection.cut()

    def cut_after(self, direction: str, count: int) -> None:
        """Cut when `count` bytes have passed that way, from now or from the cut before it."""
        self.cuts.append((direction, count))

    def pass_before_cut(self, direction: str, data: bytes) -> tuple[bytes, bool]:
        """Return the part of `data` that may pass, and whether the next cut follows it."""
        with self._lock:
            if not self.cuts or self.cuts[0][0] != direction:
                return data, False
            left = self.cuts[0][1]
            if len(data) < left:
                self.cuts[0] = (direction, left - len(data))
                return data, False
            self.cuts.popleft()
            return data[:left], True

    def drop(self, *directions: str) -> None:
        """Make the present connection lose all bytes in these directions, and stay open."""
        self.connections[-1].dropping.update(directions)

    def rewrite(self, old: bytes, new: bytes) -> None:
        """Replace bytes of the broker's with as many others, so that every offset stays right."""
        assert len(old) == len(new)
        self.rewrites = self.rewrites | {old: new}

    @contextmanager
    def stall(self, direction: str) -> Iterator[None]:
        """Hold back the bytes of one direction. They all arrive afterwards."""
        self.flowing[direction].clear()
        try:
            yield
        finally:
            self.flowing[direction].set()

    @contextmanager
    def no_new_connections(self) -> Iterator[None]:
        """Leave new connections unanswered. They go on afterwards, to the target of that time."""
        self.admitting.clear()
        try:
            yield
        finally:
            self.admitting.set()
