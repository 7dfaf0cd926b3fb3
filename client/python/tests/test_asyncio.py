"""What the scenarios cannot see of the client for asyncio."""

import asyncio
import time

import pytest
from wire import DISPATCH, PING, frame

import crier


def with_client(test):
    """Run an async test with a client. A complaint in asyncio's log fails it."""

    def run(address, caplog):
        async def main():
            async with asyncio.timeout(60), crier.AsyncClient(address, timeout=30) as bus:
                await test(bus)

        asyncio.run(main())
        assert not [record for record in caplog.records if record.name == "asyncio"]

    return run


def test_a_client_needs_a_running_loop(away):
    with pytest.raises(RuntimeError, match="no running event loop"):
        crier.AsyncClient(away)


@with_client
async def test_async_for_ends_when_the_client_closes(bus):
    heard = []
    messages = bus.messages("news")

    async def read():
        heard.extend([message.args async for message in messages])

    reading = asyncio.create_task(read())
    bus.dispatch("news", 1)
    await bus.sync()
    await bus.close()
    await reading
    assert heard == [[1]]


@with_client
async def test_a_read_that_is_cancelled_loses_no_message(bus):
    messages = bus.messages("news")
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(anext(messages), 0.01)
    bus.dispatch("news", 1)
    assert (await anext(messages)).args == [1]


@with_client
async def test_async_services_run_at_the_same_time(bus):
    both_are_here = asyncio.Barrier(2)

    async def double(call):
        await both_are_here.wait()
        call.answer(call.args[0] * 2)

    bus.serve("double", double)
    answers = await asyncio.gather(*(bus.call("double", n, timeout=30) for n in (1, 2)))
    assert answers == [[2], [4]]


@with_client
async def test_an_exception_in_an_async_service_fails_its_call(bus):
    async def divide(call):
        await asyncio.sleep(0)
        call.answer(1 / 0)

    bus.serve("divide", divide)
    with pytest.raises(crier.FailedError, match="ZeroDivisionError"):
        await bus.call("divide", timeout=30)


@with_client
async def test_blocking_is_refused(bus):
    with pytest.raises(crier.BusyError, match="use await"):
        bus.sync().result()


@with_client
async def test_a_sync_ends_although_another_task_keeps_sending(bus):
    sync = bus.sync()
    while not sync.done():
        bus.dispatch("news")
        await asyncio.sleep(0)
    await sync


def test_closing_without_a_broker_raises_and_lets_the_loop_run(away):
    async def main():
        bus = crier.AsyncClient(away)
        bus.dispatch("news")
        closing = asyncio.create_task(bus.close(0.2))
        await asyncio.sleep(0)
        assert not closing.done()
        with pytest.raises(crier.TimedOutError, match="did not confirm"):
            await closing

    asyncio.run(main())


def test_polls_do_not_pile_up_under_a_flood(address, peer):
    async def main():
        heard = []

        def handle_slowly(message):
            time.sleep(0.006)  # This uses up a poll's slice, so each poll handles one message.
            heard.append(message)

        async with crier.AsyncClient(address, timeout=30) as bus:
            bus.subscribe("news", handle_slowly)
            await bus.sync()
            peer.write(frame(DISPATCH, 0, "news", [bytes(1000)]) * 2000)
            peer.call(PING)
            while len(heard) < 100:
                before = len(heard)
                await asyncio.sleep(0)
                assert len(heard) - before <= 2

    asyncio.run(main())
