"""Measure messages a second: crier's Python client beside NATS in Python, in one run.

One process sends on one connection and receives on another, through a broker on loopback. Every
client gets the same batches and the same window, and every message must arrive. The clients take
turns, and the table gives the median round.

"bare NATS" is not NATS's own client. It does only what that protocol demands, with no reconnecting,
no checks and no object for a message.
"""

import argparse
import asyncio
import importlib.util
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack

import crier

BATCH = 500
WINDOW = 4 * BATCH  # At most this many messages are on their way, so that no broker drops any.
TOPIC = "pose"


@dataclass
class Workload:
    """The args of each message. NATS carries them as MessagePack, unless they are bytes already."""

    name: str
    args: tuple[Any, ...]
    needs_encoding: bool


WORKLOADS = [
    Workload("5 values", (12.5, 3.25, -7.75, 180, "running"), needs_encoding=True),
    Workload("64 bytes", (bytes(64),), needs_encoding=False),
]


class Flow:
    """Counts what arrives, and lets the sender wait for space in the window."""

    def __init__(self, total: int) -> None:
        self.total, self.received = total, 0
        self.progress = asyncio.Event()

    def on_message(self, _: object) -> None:
        self.received += 1
        if self.received % BATCH == 0:
            self.progress.set()

    async def wait_for(self, count: int) -> None:
        await asyncio.sleep(0)
        while self.received < count:
            self.progress.clear()
            await self.progress.wait()

    async def measure(self, send_batch: Callable[[], Awaitable[None]]) -> float:
        began = time.perf_counter()
        async with asyncio.timeout(60):
            for sent in range(BATCH, self.total + 1, BATCH):
                await send_batch()
                await self.wait_for(sent + BATCH - WINDOW)
            await self.wait_for(self.total)
        return self.total / (time.perf_counter() - began)


async def run_crier_asyncio(address: str, workload: Workload, flow: Flow) -> float:
    async with crier.AsyncClient(address) as sender, crier.AsyncClient(address) as receiver:
        receiver.subscribe(TOPIC, flow.on_message)
        await asyncio.gather(receiver.sync(), sender.sync())

        async def send_batch() -> None:
            for _ in range(BATCH):
                sender.dispatch(TOPIC, *workload.args)

        return await flow.measure(send_batch)


async def run_crier_plain(address: str, workload: Workload, flow: Flow) -> float:
    with crier.Client(address) as sender, crier.Client(address) as receiver:
        receiver.subscribe(TOPIC, flow.on_message)
        receiver.sync().result()
        sender.sync().result()
        began = time.perf_counter()
        for sent in range(BATCH, flow.total + 1, BATCH):
            for _ in range(BATCH):
                sender.dispatch(TOPIC, *workload.args)
            sender.wait(0)
            while flow.received < (sent if sent == flow.total else sent + BATCH - WINDOW):
                if not receiver.wait(60):
                    raise TimeoutError("messages are missing")
        return flow.total / (time.perf_counter() - began)


async def run_nats_py(address: str, workload: Workload, flow: Flow) -> float:
    import nats

    sender, receiver = [await nats.connect(f"nats://{address}") for _ in range(2)]
    pack, args, needs_encoding = msgpack.Packer().pack, workload.args, workload.needs_encoding

    async def on_message(message: Any) -> None:
        flow.on_message(msgpack.unpackb(message.data) if needs_encoding else message.data)

    async def send_batch() -> None:
        for _ in range(BATCH):
            await sender.publish(TOPIC, pack(args) if needs_encoding else args[0])

    await receiver.subscribe(TOPIC, cb=on_message)
    await receiver.flush()
    rate = await flow.measure(send_batch)
    await asyncio.gather(sender.close(), receiver.close())
    return rate


async def read_bare_nats(reader: asyncio.StreamReader, workload: Workload, flow: Flow) -> None:
    needs_encoding, data = workload.needs_encoding, b""
    while chunk := await reader.read(256 << 10):
        data, at = data + chunk, 0
        while (line_end := data.find(b"\r\n", at)) >= 0:
            start = line_end + 2
            if data.startswith(b"MSG", at):
                end = start + int(data[at:line_end].split()[3])
                if end + 2 > len(data):
                    break
                payload, start = data[start:end], end + 2
                flow.on_message(msgpack.unpackb(payload) if needs_encoding else payload)
            at = start
        data = data[at:]


async def run_bare_nats(address: str, workload: Workload, flow: Flow) -> float:
    host, port = address.split(":")
    streams = [await asyncio.open_connection(host, int(port)) for _ in range(2)]
    for (reader, writer), request in zip(streams, ("", f"SUB {TOPIC} 1\r\n"), strict=True):
        writer.write(f'CONNECT {{"verbose":false}}\r\n{request}PING\r\n'.encode())
        await reader.readuntil(b"PONG\r\n")
    pack, args, needs_encoding = msgpack.Packer().pack, workload.args, workload.needs_encoding
    pending: list[bytes] = []

    def publish(subject: str, payload: bytes) -> None:
        pending.append(b"PUB %b %d\r\n%b\r\n" % (subject.encode(), len(payload), payload))

    async def send_batch() -> None:
        for _ in range(BATCH):
            publish(TOPIC, pack(args) if needs_encoding else args[0])
        streams[0][1].write(b"".join(pending))
        pending.clear()

    reading = asyncio.create_task(read_bare_nats(streams[1][0], workload, flow))
    rate = await flow.measure(send_batch)
    reading.cancel()
    for _, writer in streams:
        writer.close()
    return rate


@contextmanager
def start_broker(*command: str) -> Iterator[str]:
    """Start a broker that picks its port and names it in its log, and yield its address."""
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log) as process:
        try:
            pattern = r"(?i)listening .*on (127\.0\.0\.1:\d+)\n"
            while not (found := re.search(pattern, text := Path(log.name).read_text())):
                if process.poll() is not None:
                    sys.exit(f"{command[0]} did not start:\n{text}")
                time.sleep(0.01)
            yield found[1]
        finally:
            process.terminate()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crierd")
    parser.add_argument("--nats-server", default="nats-server")
    parser.add_argument("--batches", type=int, default=200, help=f"of {BATCH} messages, a round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--without-nats-py", action="store_true")
    arguments = parser.parse_args()
    if not arguments.without_nats_py and importlib.util.find_spec("nats") is None:
        parser.error("nats-py is missing: put it on PYTHONPATH, or pass --without-nats-py")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    with ExitStack() as stack:
        crierd = stack.enter_context(start_broker(arguments.crierd, "--listen", "127.0.0.1:0"))
        nats_server = stack.enter_context(
            start_broker(arguments.nats_server, "--addr", "127.0.0.1", "--port", "-1")
        )
        clients = {
            "crier, asyncio": (run_crier_asyncio, crierd),
            "crier, plain": (run_crier_plain, crierd),
            "bare NATS": (run_bare_nats, nats_server),
        }
        if not arguments.without_nats_py:
            clients["nats-py"] = (run_nats_py, nats_server)
        for workload in WORKLOADS:
            rates: dict[str, list[float]] = {name: [] for name in clients}
            for _ in range(arguments.rounds):
                for name, (run, address) in clients.items():
                    flow = Flow(arguments.batches * BATCH)
                    rates[name].append(asyncio.run(run(address, workload, flow)))
            for name, found in rates.items():
                print(
                    f"{workload.name:10}{name:16}{statistics.median(found):10,.0f} messages/s"
                    f"  ({min(found):,.0f} to {max(found):,.0f})"
                )


if __name__ == "__main__":
    main()
