"""How sessions begin and end: closing, wills, keys, restarts and a choice of servers."""

from scenario import Scenario, numbers
from wire import DISPATCH, KICK, SUBSCRIBE, UP, brief, eventually

WILL = {"topic": "gone", "args": ["ann"]}


class Ending(Scenario):
    def setUp(self):
        self.bob.call(SUBSCRIBE, "#")

    def test_closing_sends_what_is_queued_and_no_will(self):
        self.open(will=WILL)
        self.ann_sends("news", range(100))
        self.close()
        self.assertEqual(self.bob_hears(), list(range(100)))
        self.assertEqual(self.ann_at_broker(), [])
        self.ann.take("connected")

    def test_the_will_is_sent_when_the_session_runs_out(self):
        self.connect(will=WILL, linger=0.1)
        with self.outage():
            self.assertEqual(brief(self.bob.take(1)), [["gone", ["ann"]]])
        self.expect_new_session()

    def test_a_changed_will_holds_in_this_session_and_the_next(self):
        self.connect(will=WILL, linger=0.1)
        self.ann.do("set_will", will={"topic": "left", "args": [2]})
        for _ in range(2):
            self.ann.do("sync")
            with self.outage():
                self.assertEqual(brief(self.bob.take(1)), [["left", [2]]])
            self.expect_new_session()

    def test_a_removed_will_is_not_sent(self):
        self.connect(will=WILL)
        self.ann.do("set_will", will=None)
        self.ann.do("sync")
        self.assertEqual(self.bob.call(KICK, "ann"), 1)
        self.ann.expect("disconnected", error="kicked")
        self.assertEqual(self.bob.sync(), [])

    def assert_stays_away(self, error):
        self.assertTrue(self.ann.expect("disconnected", error=error)["text"])
        self.ann.fails(error, "dispatch", topic="news", args=[])
        self.ann.fails(error, "sync")
        self.close()
        self.assertEqual(len(self.proxy.connections), 1)

    def test_a_client_that_was_replaced_stays_away(self):
        self.connect(key="player 1")
        self.client(key="player 1")
        self.assert_stays_away("replaced")

    def test_a_client_that_was_kicked_stays_away(self):
        self.connect()
        self.bob.call(KICK, "ann")
        self.assert_stays_away("kicked")


class Restarts(Scenario):
    def send_into_the_void(self, values):
        """Have the client write messages that never reach the broker."""
        self.proxy.drop(UP)
        self.ann_sends("up", values)
        eventually(lambda: len(self.proxy.frames(DISPATCH)) == len(values), "all are written")

    def test_a_new_session_subscribes_again_to_what_was_not_cancelled(self):
        self.connect()
        self.subscribe("news", meta=True)
        self.ann.do("cancel", of=self.subscribe("old"))
        with self.restart(kill=True):
            self.ann.do("subscribe", pattern="new")
        self.ann.do("sync")
        self.assertEqual(sorted(row["pattern"] for row in self.bob.rows("subscriptions")),
                         ["new", "news"])
        self.bob_sends("news", [1])
        self.assertEqual([(one["args"], one["sender"]) for one in self.ann_hears()], [([1], "bob")])

    def test_what_a_stopping_broker_did_not_read_is_sent_to_the_next(self):
        self.connect()
        self.send_into_the_void(range(5))
        with self.restart():
            self.bob.call(SUBSCRIBE, "up")
            self.ann_sends("up", range(5, 10))
        self.ann.do("sync")
        self.assertEqual(self.bob_hears(), list(range(10)))

    def test_what_a_killed_broker_may_have_read_is_in_doubt_and_not_sent_again(self):
        self.connect()
        self.send_into_the_void(range(5))
        with self.restart(kill=True):
            self.bob.call(SUBSCRIBE, "up")
            self.ann_sends("up", range(5, 10))
        self.assertEqual(self.ann.expect("in_doubt")["count"], 5)
        self.sync_after_failure()
        self.assertEqual(self.bob_hears(), list(range(5, 10)))

    def test_a_client_moves_to_the_next_server_when_its_own_is_gone(self):
        brokers = [self.broker, self.proxy], [self.start(), self.make_proxy()]
        brokers[1][1].listen()
        self.connect(*(proxy.port for _, proxy in brokers))
        self.subscribe("news")
        (first, first_proxy), (self.broker, _) = sorted(
            brokers, key=lambda pair: not pair[1].frames(SUBSCRIBE))
        first_proxy.close()
        first.kill()
        self.expect_new_session()
        self.ann.do("sync")
        self.bob_sends("news", [1])
        self.assertEqual(numbers(self.ann_hears()), [1])
