"""Limits: each refusal is quick and clear, and costs nothing but the request itself."""

from scenario import Scenario
from tokens import token
from wire import KIB, SUBSCRIBE


class Limits(Scenario):
    def assert_only_this_is_refused(self, args, **options):
        """The broker would close the connection over such a frame, so it must not be sent."""
        self.bob.call(SUBSCRIBE, "#")
        self.connect(**options)
        self.ann_sends("lobby/news", [1])
        self.ann.fails("too_large", "dispatch", topic="lobby/news", args=args)
        self.ann_sends("lobby/news", [2])
        self.ann.do("sync")
        self.assertEqual(self.bob_hears(), [1, 2])
        self.assertEqual(len(self.proxy.connections), 1)

    def test_a_message_over_the_brokers_limit_is_refused(self):
        self.start("--max-frame", "64K")
        self.assert_only_this_is_refused(["x" * 65 * KIB])

    def test_a_message_over_the_limit_of_the_role_is_refused(self):
        self.require_tokens("max-frame = 4K\n")
        self.assert_only_this_is_refused(["x" * 5 * KIB], token=token("ann"))

    def test_a_message_that_nests_too_deeply_is_refused(self):
        args = []
        for _ in range(27):
            args = [args]
        self.assert_only_this_is_refused(args)

    def test_a_message_queued_before_the_limit_was_known_is_dropped_and_reported(self):
        self.start("--max-frame", "64K")
        self.bob.call(SUBSCRIBE, "#")
        with self.proxy.no_new_connections():
            self.open()
            self.ann_sends("news", [1, "x" * 65 * KIB, 2])
        self.ann.expect("connected")
        self.ann.expect("error", error="too_large")
        self.close()
        self.assertEqual(self.bob_hears(), [1, 2])

    def test_a_full_queue_refuses_more_and_loses_nothing(self):
        self.bob.call(SUBSCRIBE, "#")
        self.connect(max_queue=8 * KIB)
        with self.outage():
            errors = [self.ann.expect("result", id=self.ann.send(
                "dispatch", topic="news", args=[number, "x" * KIB])).get("error")
                for number in range(20)]
        accepted = errors.count(None)
        self.assertIn(accepted, range(6, 10))
        self.assertEqual(errors, [None] * accepted + ["full"] * (20 - accepted))
        self.ann.do("sync")
        self.assertEqual(self.bob_hears(), list(range(accepted)))

    def test_a_subscription_over_the_limit_is_reported(self):
        self.start("--max-subscriptions", "1")
        self.connect()
        self.subscribe("first")
        self.ann.do("subscribe", pattern="second")
        self.ann.expect("error", error="full", topic="second")
        self.bob_sends("first", [1])
        self.ann.expect("message", topic="first")

    def test_a_client_over_its_rate_is_slowed_and_loses_nothing(self):
        self.require_tokens("max-rate = 200\n")
        self.bob.call(SUBSCRIBE, "#")
        self.connect(token=token("ann"))
        self.ann_sends("lobby/news", range(260))
        self.ann.do("sync")
        self.assertEqual(self.bob_hears(), list(range(260)))
        self.assertEqual(len(self.proxy.connections), 1)
