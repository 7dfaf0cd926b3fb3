"""What every scenario has: a broker, a proxy, the client under test and a peer.

The client under test is "ann", and goes through the proxy. The peer is "bob", a bare client of the
protocol that talks to the broker directly, and so shows what really happened there.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from certificates import Certificate
from driver import Driver, Event
from proxy import Proxy
from tokens import PLAYER, ROOT, TOKENS, GuardedCase
from wire import DISPATCH, KIB, LOOPBACK, PING, Broker, Client, eventually, frame

TRANSPORTS = ("tcp", "tls", "ws", "wss")

# A scenario fails if the client prints one of these and no step takes it.
UNEXPECTED = ("message", "call", "added", "changed", "removed", "exception", "connected", "gap",
              "in_doubt", "error", "result")


class ScenarioBroker(Broker):
    """A broker that listens for every transport, on ports that the system picks."""

    def __init__(self, folder: str, certificate: Certificate, *flags: str) -> None:
        super().__init__("--tls-cert", certificate.file, "--tls-key", certificate.key_file, *flags)
        self.port = f"{folder}/socket"
        self.command[self.command.index("--listen") + 1] = f"unix:{self.port}"
        for transport in TRANSPORTS:
            self.command += ["--listen", address_of(transport, 0)]

    def _serves(self) -> bool:
        self._check(self.process.poll() is None, "the daemon did not start")
        return os.path.exists(self.port) and super()._serves()

    def port_for(self, transport: str) -> int:
        line = rf"listening on {re.escape(address_of(transport, 0)[:-1])}(\d+)\n".encode()
        return int(eventually(lambda: re.search(line, os.pread(self._log.fileno(), 64 * KIB, 0)),
                              "the broker names its ports")[1])


def address_of(transport: str, port: int) -> str:
    return ("" if transport == "tcp" else f"{transport}://") + f"{LOOPBACK}:{port}"


def numbers(events: list[Event]) -> list[Any]:
    """Return arg 0 of each message."""
    return [event["args"][0] for event in events]


class Scenario(GuardedCase):
    """The runner sets `ann`, `transport` and the certificates before a scenario runs."""

    transports = TRANSPORTS  # The scenarios of this class apply to these.
    ann: Driver
    transport: str
    certificate: Certificate
    other_certificate: Certificate  # This one is for another address, from another authority.
    is_open = False

    def tearDown(self) -> None:
        if self.is_open:
            self.close()

    # ---- The broker, the proxy and the peer ----

    @cached_property
    def broker(self) -> ScenarioBroker:
        return self.start()

    def start(self, *flags: str) -> ScenarioBroker:
        self.broker = self.enterContext(ScenarioBroker(self.directory(), self.certificate, *flags))
        self.__dict__.pop("bob", None)
        return self.broker

    def require_tokens(self, limits: str = "") -> None:
        """Start a broker that admits players by their tokens, with these limits on their role."""
        self.guard(TOKENS + PLAYER + limits)

    @cached_property
    def bob(self) -> Client:
        return self.client(name="bob", token=ROOT)

    def plain_port(self) -> int:
        return self.broker.port_for("ws" if self.transport in ("ws", "wss") else "tcp")

    def make_proxy(self) -> Proxy:
        tls = self.certificate.server_context() if self.transport in ("tls", "wss") else None
        proxy = Proxy(self.plain_port(), tls, self.transport in ("ws", "wss"))
        self.addCleanup(proxy.close)
        return proxy

    @cached_property
    def proxy(self) -> Proxy:
        proxy = self.make_proxy()
        proxy.listen()
        return proxy

    def bob_sends(self, topic: str, values: range | list, *rest: Any) -> None:
        """Dispatch a message for each value, and wait until the broker has routed them."""
        self.bob.write(b"".join(frame(DISPATCH, 0, topic, [value, *rest]) for value in values))
        self.bob.call(PING)

    def bob_hears(self) -> list[Any]:
        """Return arg 0 of each message that is due to the peer."""
        return [value[3][0] for value in self.bob.sync()]

    # ---- The client under test ----

    def open(self, *ports: int, **options: Any) -> None:
        """Open the client. Its timeout is so long that a busy machine breaks no connection."""
        servers = [address_of(self.transport, port) for port in ports or [self.proxy.port]]
        if self.transport in ("tls", "wss"):
            options = {"ca_file": self.certificate.ca_file} | options
        self.ann.do("open", **{"servers": servers, "name": "ann", "timeout": 30} | options)
        self.is_open = True

    def connect(self, *ports: int, **options: Any) -> None:
        self.open(*ports, **options)
        self.ann.expect("connected")

    def close(self) -> None:
        self.is_open = False
        self.ann.do("close")

    def assert_nothing_unexpected(self) -> None:
        self.assertEqual(self.ann.take(*UNEXPECTED)[:5], [], "no step expected these events")
        self.ann.events.clear()

    def begin(self, do: str, pattern: str, **fields: Any) -> int:
        """Subscribe, serve or watch, wait until the broker knows, and return the command's id."""
        ident = self.ann.do(do, pattern=pattern, **fields)["id"]
        self.ann.do("sync")
        return ident

    def subscribe(self, pattern: str, **fields: Any) -> int:
        return self.begin("subscribe", pattern, **fields)

    def ann_sends(self, topic: str, values: range | list, *rest: Any) -> None:
        for ident in [self.ann.send("dispatch", topic=topic, args=[value, *rest])
                      for value in values]:
            self.ann.result(ident)

    def ann_hears(self, *kinds: str) -> list[Event]:
        """Return the messages, or the events of these kinds, that are due to the client."""
        self.ann.do("sync")
        return self.ann.take(*kinds or ["message"])

    def sync_after_failure(self) -> None:
        """Sync, and allow the result to repeat a failure that was reported already."""
        self.ann.expect("result", id=self.ann.send("sync"))

    def expect_new_session(self) -> None:
        self.ann.expect("connected")
        self.assertEqual(self.ann.expect("gap")["count"], -1)

    # ---- Faults ----

    def ann_at_broker(self) -> list[dict]:
        return [row for row in self.bob.rows("clients") if row["name"] == "ann"]

    @contextmanager
    def outage(self) -> Iterator[None]:
        """Cut the connection, wait until both ends know, and allow no other until afterwards."""
        with self.proxy.no_new_connections():
            self.proxy.cut()
            self.ann.expect("disconnected")
            eventually(lambda: not any(row["connected"] for row in self.ann_at_broker()),
                       "the broker has lost the connection")
            yield

    @contextmanager
    def restart(self, *flags: str, kill: bool = False) -> Iterator[None]:
        """Replace the broker. The client reaches the new one afterwards, and has a new session."""
        with self.proxy.no_new_connections():
            if kill:
                self.broker.kill()
            else:
                self.bob.close()  # A stopping broker would wait for the peer to hang up.
                self.broker.stop()
            self.assertEqual(self.ann.expect("disconnected")["error"], "connect")
            self.start(*flags)
            self.proxy.target = self.plain_port()
            yield
        self.expect_new_session()
