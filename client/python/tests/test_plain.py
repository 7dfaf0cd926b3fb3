"""What the scenarios cannot see of the plain client, because it is particular to Python."""

import gc
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from wire import DISPATCH, KICK, PING, SUBSCRIBE, Raw, frame

import crier


def flood(peer, topic, count):
    peer.write(b"".join(frame(DISPATCH, 0, topic, [number]) for number in range(count)))
    peer.call(PING)


def collect(bus, pattern, handler=None):
    """Subscribe, and return the list that gets arg 0 of each message."""
    heard = []

    def on_message(message):
        heard.append(message.args[0])
        if handler:
            handler(message)

    bus.subscribe(pattern, on_message)
    bus.sync().result(30)
    return heard


def test_the_package_is_typed_and_knows_its_version():
    assert Path(crier.__file__).with_name("py.typed").exists()
    assert crier.__version__.count(".") == 2


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"servers": "http://example"}, crier.InvalidError, "cannot use 'http://example': "),
        ({"servers": []}, crier.InvalidError, "cannot use"),
        ({"name": "a\0b"}, crier.InvalidError, "name contains a NUL"),
        ({"name": "a\nb"}, crier.InvalidError, "name"),
        ({"echo": True}, crier.InvalidError, "echo must be one of"),
        ({"will": crier.Will("a/#")}, crier.TopicError, "'a/#' is not a valid topic: "),
        ({"servers": "tls://127.0.0.1:1", "ca_file": Path("/no/ca")}, crier.TlsError, "/no/ca: "),
    ],
)
def test_a_bad_option_is_named(options, error, text):
    with pytest.raises(error, match=text):
        crier.Client(**options)


def test_a_topic_with_a_nul_is_not_cut_short(bus):
    for send in (bus.dispatch, bus.cache, bus.pull, bus.watch, crier.check_level):
        with pytest.raises(crier.TopicError, match="control"):
            send("score\0x")


def test_an_arg_that_cannot_be_sent_raises_and_spoils_nothing(bus):
    heard = collect(bus, "news")
    with pytest.raises(TypeError):
        bus.dispatch("news", "half", object())
    with pytest.raises(OverflowError):
        bus.dispatch("news", 2**64)
    bus.dispatch("news", (1, bytearray(b"x"), {2: 3}))
    bus.sync().result(30)
    assert heard == [[1, b"x", {2: 3}]]


def test_an_undecodable_arg_costs_no_other_value(bus, peer):
    messages = bus.messages("news")
    bus.sync().result(30)
    peer.send(DISPATCH, 0, "news", Raw(b"\x93\x01\xa1\xff\x92\x02\x81\x90\x01"))
    peer.call(DISPATCH, "news", ["next"])
    bad_text, bad_map = crier.Undecodable(b"\xa1\xff"), crier.Undecodable(b"\x81\x90\x01")
    assert next(messages).args == [1, bad_text, [2, bad_map]]
    assert next(messages).args == ["next"]


def test_a_poll_stops_at_its_budget_and_the_next_goes_on(bus, peer):
    heard = collect(bus, "news", lambda _: time.sleep(0.002))
    flood(peer, "news", 20)
    while len(heard) < 20:
        assert bus.poll(0.001) <= 1
    assert heard == list(range(20))


def test_a_handler_that_is_cancelled_in_a_batch_does_not_run_again(bus, peer):
    heard = []
    subscription = bus.subscribe("news", lambda one: (heard.append(one), subscription.cancel()))
    bus.sync().result(30)
    flood(peer, "news", 10)
    bus.sync().result(30)
    assert len(heard) == 1


def test_an_interrupt_in_a_handler_loses_no_later_message(bus, peer):
    def interrupt(message):
        if message.args == [2]:
            raise KeyboardInterrupt

    heard = collect(bus, "news", interrupt)
    flood(peer, "news", 1000)
    with pytest.raises(KeyboardInterrupt):
        bus.sync().result(30)
    bus.sync().result(30)
    assert heard == list(range(1000))


def test_ctrl_c_ends_a_wait(bus):
    timer = threading.Timer(0.05, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        timer.start()
        bus.run()
    signal.signal(signal.SIGINT, previous)


def test_a_handler_may_close_but_not_wait(bus, peer, caplog):
    peer.call(SUBSCRIBE, "bye")

    def say_bye(_):
        bus.dispatch("bye")
        bus.close()
        bus.wait()

    heard = collect(bus, "news", say_bye)
    flood(peer, "news", 5)
    bus.run()
    assert heard == [0]
    assert len(peer.sync()) == 1
    assert "a handler cannot wait" in caplog.text
    with pytest.raises(crier.ClosedError):
        bus.dispatch("news")


def test_another_thread_is_refused(bus):
    with ThreadPoolExecutor() as pool:
        for use in (lambda: bus.dispatch("news"), bus.poll, bus.sync, bus.close):
            with pytest.raises(crier.BusyError, match="thread"):
                pool.submit(use).result()


def test_an_async_handler_is_refused(bus):
    async def handler(_):
        pass

    for begin in (bus.subscribe, bus.serve, bus.watch, bus.update):
        with pytest.raises(TypeError, match="must not be async"):
            begin("news", handler)


def test_closing_raises_if_messages_are_not_confirmed(away):
    bus = crier.Client(away)
    assert bus.wait(30)
    bus.dispatch("news")
    with pytest.raises(crier.TimedOutError, match=f"did not confirm.*cannot connect to {away}"):
        bus.close(0.05)
    bus.close()


def test_a_client_that_is_never_closed_warns(address):
    with pytest.warns(RuntimeWarning, match="never closed"):  # noqa: PT031
        crier.Client(address)
        gc.collect()


def test_a_forked_child_leaves_the_session_alone(bus):
    bus.dispatch("news")
    if (child := os.fork()) == 0:
        bus.close()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    heard = collect(bus, "later")
    bus.dispatch("later", 1)
    bus.sync().result(30)
    assert heard == [1]
    assert bus.inspect("broker").result(30)[0]["dispatched"] == 2


def test_a_result_can_be_waited_for_again_after_a_timeout(bus):
    request = bus.call("late", retry=True, timeout=60)
    with pytest.raises(TimeoutError):
        request.result(0.01)
    bus.serve("late", lambda call: call.answer("here"))
    assert request.result(30) == ["here"]


def test_a_failure_that_nobody_asks_for_is_logged(bus, caplog):
    bus.call("nobody")
    bus.sync().result(30)
    gc.collect()
    assert "nothing asked for its result" in caplog.text


def test_a_service_tells_its_caller_only_what_it_means_to(bus, caplog):
    def refuse(call):
        raise crier.FailedError("no credit") if call.args else KeyError("a secret")

    bus.serve("bank", refuse)
    with pytest.raises(crier.FailedError, match=r"^no credit$"):
        bus.call("bank", 1, timeout=30).result()
    with pytest.raises(crier.FailedError, match=r"^the worker raised KeyError$"):
        bus.call("bank", timeout=30).result()
    assert "a secret" in caplog.text


def test_an_update_may_store_nothing_or_fail(bus, peer):
    version = peer.store("top", [1])
    assert bus.update("top", lambda _: None).result(30).version == version
    with pytest.raises(ZeroDivisionError):
        bus.update("top", lambda args: [args[0] / 0]).result(30)
    with pytest.raises(TypeError, match="list of args"):
        bus.update("top", lambda _: "text").result(30)
    assert bus.update("top", lambda args: [*args, 2]).result(30).args == [1, 2]


def test_a_pull_gives_none_or_checks_the_version(bus, peer):
    assert bus.pull("prize").result(30) is None
    stored = bus.cache_if("prize", "gold", version=None).result(30)
    with pytest.raises(crier.ConflictError):
        bus.pull("prize", version=stored.version + 1).result(30)
    pulled = bus.pull("prize", version=stored.version).result(30)
    assert (pulled.args, pulled.sender) == (["gold"], "ann")
    assert abs(pulled.time - time.time()) < 600


def test_a_listing_has_the_rows_of_all_its_pages(bus):
    for number in range(3000):
        bus.cache(f"map/{number}", number)
    assert len(bus.inspect("cache", "map/+").result(30)) == 3000


def test_kick_counts_the_sessions(bus, peer):
    assert bus.kick("bob").result(30) == 1


def test_a_cached_will_is_kept(address, peer):
    will = crier.Will("status", ["lost"], cache=True, ttl=600)
    with crier.Client(address, name="ann", will=will) as bus:
        bus.sync().result(30)
        peer.call(KICK, "ann")
    assert peer.peek("status") == ["lost"]


def test_unread_messages_are_limited_and_the_gap_is_reported(address, peer):
    statuses = []
    with crier.Client(address, on_status=statuses.append) as bus:
        messages = bus.messages("news", limit=3)
        bus.sync().result(30)
        flood(peer, "news", 10)
        bus.sync().result(30)
        assert [next(messages).args for _ in range(3)] == [[0], [1], [2]]
    assert [(one.count, one.topic) for one in statuses if one.kind == "gap"] == [(7, "news")]
    assert list(messages) == []


def test_a_kicked_client_does_not_wait_for_ever(bus, peer):
    messages = bus.messages("news")
    peer.call(KICK, "ann")
    with pytest.raises(crier.KickedError):
        next(messages)
    with pytest.raises(crier.KickedError):
        bus.run()


def test_messages_that_were_only_echoed_are_reported(address):
    statuses = []
    with crier.Client(address, echo="local", max_queue=1024, on_status=statuses.append) as bus:
        heard = collect(bus, "news")
        bus.dispatch("filler", bytes(1024))
        bus.dispatch("news", 1)
        bus.cache("news", 2, announce=True)
        with pytest.raises(crier.FullError, match="2 messages"):
            bus.sync().result(30)
    assert heard == [1, 2]
    assert [one.count for one in statuses if one.kind == "error"] == [2]


def test_a_wait_returns_0_only_after_its_timeout(bus, peer):
    heard = collect(bus, "news")
    flood(peer, "news", 1)
    while not heard:
        bus.poll(0)
    update = bus.update("top", lambda _: [1])
    while not update.done():
        assert bus.wait(30) > 0


def test_a_call_that_is_dropped_fails_and_frees_its_place(bus):
    def double(call):
        match call.args:
            case [int(number)]:
                call.answer(2 * number)

    bus.serve("double", double, concurrency=1)
    with pytest.raises(crier.FailedError, match="dropped the call"):
        bus.call("double", "text", timeout=30).result()
    assert bus.call("double", 2, timeout=30).result() == [4]
