"""usage: driver.py plain|asyncio

This is the Python client's driver for the scenarios in tests/clients, whose README describes it.
A frame loop always uses the plain client.
"""

import asyncio
import contextlib
import dataclasses
import itertools
import json
import logging
import sys
from functools import partial
from pathlib import Path

import crier

sys.path.append(str(Path(__file__).parents[3] / "tests/clients"))
from values import from_json, to_json


def emit(event, **fields):
    if "args" in fields:
        fields["args"] = to_json(fields["args"])
    print(json.dumps({"event": event} | fields, default=repr), flush=True)


def describe(error):
    return {"error": error.code, "text": str(error)} if error else {}


def emit_status(status):
    emit(status.kind, count=status.count, topic=status.topic, **describe(status.error))


class ExceptionLog(logging.Handler):
    def emit(self, record):
        if record.exc_info:
            emit("exception", text=str(record.exc_info[1]))


def make_will(will):
    return will and crier.Will(will["topic"], from_json(will["args"]))


class Driver:
    """A command's method returns the fields of its result, or a request for them."""

    def __init__(self, mode):
        self.mode = mode
        self.handles, self.calls = {}, {}
        self.call_numbers = itertools.count()
        self.polling = None

    async def run(self, do, id, **fields):
        try:
            if "args" in fields:
                fields["args"] = from_json(fields["args"])
            self.id = id
            result = getattr(self, do)(**fields)
            if do == "close":
                result = await result
        except crier.Error as error:
            result = describe(error)
        if isinstance(result, crier.Request):
            result.add_done_callback(partial(self.emit_reply, do, id))
        else:
            emit("result", id=id, **result or {})
        if self.polling:
            self.has_work.set()

    def emit_reply(self, do, id, request):
        try:
            value = request.result()
        except crier.Error as error:
            return emit("result", id=id, **describe(error))
        if isinstance(value, crier.Message):
            emit("result", id=id, **dataclasses.asdict(value))
        elif do == "pull":
            emit("result", id=id, error="not_found", text="nothing is cached")
        else:
            emit("result", id=id, args=value)

    def open(self, servers, echo=True, will=None, frame_period=0, **options):
        is_plain = frame_period or self.mode == "plain"
        self.bus = (crier.Client if is_plain else crier.AsyncClient)(
            servers,
            echo="broker" if echo else "none",
            will=make_will(will),
            on_status=emit_status,
            **options,
        )
        if is_plain:
            self.has_work = asyncio.Event()
            loop = self.poll_each_frame(frame_period) if frame_period else self.poll_when_ready()
            self.polling = asyncio.create_task(loop)

    async def poll_each_frame(self, period):
        while True:
            self.bus.poll(0.01)
            await asyncio.sleep(period - asyncio.get_running_loop().time() % period)

    async def poll_when_ready(self):
        loop, descriptor = asyncio.get_running_loop(), self.bus.fileno()
        loop.add_reader(descriptor, self.has_work.set)
        try:
            while True:
                self.has_work.clear()
                self.bus.poll()
                timer = loop.call_later(self.bus.time_to_poll(), self.has_work.set)
                await self.has_work.wait()
                timer.cancel()
        finally:
            loop.remove_reader(descriptor)

    async def close(self):
        with contextlib.suppress(crier.Error):  # The contract's close only says that it is over.
            if self.polling is None:
                return await self.bus.close(10)
            self.polling.cancel()
            await asyncio.wait([self.polling])
            self.polling = None
            self.bus.close(10)

    def sync(self):
        return self.bus.sync()

    def make_handler(self, emit_event, throws):
        of = self.id

        def handler(item):
            emit_event(item, of)
            if throws:
                raise RuntimeError("on purpose")

        return handler

    def subscribe(self, pattern, throws=False, **options):
        handler = self.make_handler(
            lambda message, of: emit("message", of=of, **dataclasses.asdict(message)), throws
        )
        self.handles[self.id] = self.bus.subscribe(pattern, handler, **options)

    def emit_call(self, call, of):
        self.calls[number := next(self.call_numbers)] = call
        emit("call", of=of, call=number, topic=call.topic, args=call.args, sender=call.sender)

    def serve(self, pattern, throws=False, **options):
        handler = self.make_handler(self.emit_call, throws)
        self.handles[self.id] = self.bus.serve(pattern, handler, **options)

    def answer(self, call, args=None, failure=None):
        if failure is None:
            self.calls.pop(call).answer(*args)
        else:
            self.calls.pop(call).fail(failure)

    def watch(self, pattern):
        of = self.id
        self.handles[of] = self.bus.watch(
            pattern, lambda change, entry: emit(change, of=of, **dataclasses.asdict(entry))
        )

    def mirror(self, of):
        entries = self.handles[of].items()
        return {"entries": {topic: to_json(entry.args) for topic, entry in entries}}

    def cancel(self, of):
        self.handles.pop(of).cancel()

    def dispatch(self, topic, args):
        self.bus.dispatch(topic, *args)

    def cache(self, topic, args, **options):
        self.bus.cache(topic, *args, **options)

    def cache_if(self, topic, args, version):
        return self.bus.cache_if(topic, *args, version=version)

    def pull(self, topic, **options):
        return self.bus.pull(topic, **options)

    def increment(self, topic):
        return self.bus.update(topic, lambda args: [args[0] + 1 if args else 1])

    def call(self, topic, args, **options):
        return self.bus.call(topic, *args, **options)

    def set_will(self, will):
        self.bus.set_will(make_will(will))

    def set_token(self, token):
        self.bus.set_token(token)


async def main(mode):
    logging.getLogger("crier").addHandler(ExceptionLog())
    commands = asyncio.StreamReader(limit=16 << 20)
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(commands), sys.stdin
    )
    driver = Driver(mode)
    emit("ready", transports=["tcp", "tls"])
    async for line in commands:
        await driver.run(**json.loads(line))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
