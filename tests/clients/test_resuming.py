"""A session outlives its connections: nothing is lost or repeated, and every gap is reported."""

import signal

from scenario import Scenario, numbers
from wire import ACK, DOWN, KIB, PING, SMALL_BACKLOG, SUBSCRIBE, UP, eventually

PADDING = "x" * 100


class Resuming(Scenario):
    def connect_both_ways(self, **options):
        self.bob.call(SUBSCRIBE, "up")
        self.connect(**options)
        self.subscribe("down")

    def assert_each_came_once(self, count):
        self.assertEqual(numbers(self.ann_hears()), list(range(count)), "the client's messages")
        self.assertEqual(self.bob_hears(), list(range(count)), "the peer's messages")

    def exchange_through_cuts(self, direction):
        self.connect_both_ways()
        for count in (1, 2999, 7001, 4500):
            self.proxy.cut_after(direction, count)
        for first in range(0, 300, 50):
            self.bob_sends("down", range(first, first + 50), PADDING)
            self.ann_sends("up", range(first, first + 50), PADDING)
        self.assert_each_came_once(300)
        self.assertGreaterEqual(len(self.proxy.connections), 5)
        self.ann.expect("resumed")

    def test_cuts_on_the_way_to_the_client_lose_and_repeat_nothing(self):
        self.exchange_through_cuts(DOWN)

    def test_cuts_on_the_way_to_the_broker_lose_and_repeat_nothing(self):
        self.exchange_through_cuts(UP)

    def test_a_stream_that_comes_a_few_bytes_at_a_time_is_understood(self):
        self.proxy.splits = True
        self.connect_both_ways()
        self.bob_sends("down", range(5), "☃" * 50)
        self.ann_sends("up", range(5), "☃" * 50)
        self.assert_each_came_once(5)
        self.assertEqual(len(self.proxy.connections), 1)

    def test_what_is_sent_during_an_outage_arrives_afterwards(self):
        self.connect_both_ways()
        self.bob_sends("down", range(10))
        self.ann_sends("up", range(10))
        self.ann.do("sync")
        with self.outage():
            self.bob_sends("down", range(10, 20))
            self.ann_sends("up", range(10, 20))
        self.assert_each_came_once(20)
        self.ann.expect("resumed")

    def test_a_request_whose_confirmation_was_lost_is_not_repeated(self):
        self.connect_both_ways()
        self.proxy.drop(DOWN)
        self.bob_sends("down", range(10))
        self.ann_sends("up", range(10))
        self.assertEqual([value[3][0] for value in self.bob.take(10)], list(range(10)))
        self.proxy.cut()
        self.assertEqual(numbers(self.ann_hears()), list(range(10)))
        self.assertEqual(self.bob_hears(), [])

    def test_a_stall_shorter_than_the_timeout_costs_nothing(self):
        self.connect_both_ways()
        with self.proxy.stall(UP), self.proxy.stall(DOWN):
            self.bob_sends("down", range(10))
            self.ann_sends("up", range(10))
        self.assert_each_came_once(10)
        self.assertEqual(len(self.proxy.connections), 1)

    def test_a_silent_connection_is_reported_and_replaced(self):
        self.connect_both_ways(timeout=1)
        self.ann.take("stalled", "disconnected", "resumed")
        self.proxy.drop(UP, DOWN)
        self.bob_sends("down", range(10))
        self.ann_sends("up", range(10))
        self.assertEqual(self.ann.expect("disconnected")["error"], "connect")
        self.assertTrue(self.ann.take("stalled"), "no warning came before the connection was cut")
        self.ann.expect("resumed")
        self.assert_each_came_once(10)

    def test_an_idle_client_shows_that_it_is_alive(self):
        self.connect(timeout=2)
        eventually(lambda: len(self.proxy.frames(PING)) >= 2, "the client has sent heartbeats")

    def test_a_client_that_slept_goes_on_where_it_was(self):
        self.connect_both_ways(timeout=0.5)
        self.ann.signal(signal.SIGSTOP)
        self.bob_sends("down", range(5))
        eventually(lambda: not self.ann_at_broker()[0]["connected"], "the broker has hung up")
        self.bob_sends("down", range(5, 10))
        self.ann.signal(signal.SIGCONT)
        self.ann_sends("up", range(10))
        self.assert_each_came_once(10)

    def test_a_client_acknowledges_what_it_has_received(self):
        self.connect_both_ways()
        self.bob_sends("down", range(20), "x" * 10 * KIB)
        self.assertEqual(len(self.ann_hears()), 20)
        eventually(lambda: any(ack[2] > 200 * KIB for ack in self.proxy.frames(ACK)),
                   "everything is acknowledged")


class Gaps(Scenario):
    def test_dropped_messages_are_counted_where_they_are_missing(self):
        self.start(*SMALL_BACKLOG)
        self.connect()
        self.subscribe("news")
        with self.outage():
            self.bob_sends("news", range(100), "x" * 10 * KIB)
        self.ann.do("sync")
        self.bob_sends("news", [100])
        expected = 0
        for event in (events := self.ann_hears("message", "gap")):
            if event["event"] == "message":
                self.assertEqual(event["args"][0], expected, "messages are missing without a gap")
            expected += event.get("count", 1) if event["event"] == "gap" else 1
        self.assertEqual(expected, 101)
        self.assertLess(len(events), 100)

    def test_latest_skips_to_the_newest_message_without_a_gap(self):
        self.start(*SMALL_BACKLOG)
        self.connect()
        self.subscribe("pose", latest=True)
        with self.outage():
            self.bob_sends("pose", range(100), "x" * 10 * KIB)
        self.assertEqual(numbers(self.ann_hears()), [99])

    def test_latest_does_not_cost_another_handler_its_messages(self):
        self.connect()
        every = self.subscribe("pose")
        self.subscribe("pose", latest=True)
        with self.outage():
            self.bob_sends("pose", range(10))
        self.assertEqual(numbers([one for one in self.ann_hears() if one["of"] == every]),
                         list(range(10)))

    def test_a_session_that_ran_out_is_a_gap_before_the_replay(self):
        self.connect(linger=0.1)
        self.subscribe("score", replay=True)
        with self.outage():
            eventually(lambda: not self.ann_at_broker(), "the session has ended")
            self.bob.store("score", [1], announce=True)
        self.ann.expect("connected")
        self.assertEqual([(one["event"], one.get("origin")) for one in
                          self.ann_hears("gap", "message")], [("gap", None), ("message", "replay")])
