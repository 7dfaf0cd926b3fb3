"""Brokers that are away, untrusted, garbled or too old."""

from scenario import Scenario, numbers
from wire import (ANSWER, AUTH, CACHE, CALL, DISPATCH, HELLO, KICK, PACE, SERVE, SUBSCRIBE, UNSERVE,
                  UNWATCH, WATCH, WILL, body, frame, framed)


class Connecting(Scenario):
    def test_a_client_talks_to_the_brokers_own_listener(self):
        self.connect(self.broker.port_for(self.transport))
        self.subscribe("news")
        self.ann_sends("news", [1])
        self.assertEqual(numbers(self.ann_hears()), [1])

    def test_a_broker_that_is_away_is_reported_and_waited_for(self):
        self.bob.call(SUBSCRIBE, "news")
        self.proxy = self.make_proxy()
        self.open()
        report = self.ann.expect("disconnected")
        self.assertEqual(report["error"], "connect")
        self.assertIn(str(self.proxy.port), report["text"])
        self.ann_sends("news", range(3))
        self.proxy.listen()
        self.ann.expect("connected")
        self.ann.do("sync")
        self.assertEqual(self.bob_hears(), [0, 1, 2])

    def test_a_client_can_be_closed_while_its_broker_is_away(self):
        self.proxy = self.make_proxy()
        self.open()
        self.assertEqual(self.ann.expect("disconnected")["error"], "connect")
        self.close()

    def test_a_server_that_never_answers_is_reported_and_tried_again(self):
        with self.proxy.no_new_connections():
            self.open(timeout=0.5)
            self.assertIn(self.ann.expect("disconnected")["error"], ("connect", "tls"))
        self.ann.expect("connected")


class Certificates(Scenario):
    transports = ("tls", "wss")

    def assert_not_trusted(self, ca_file):
        self.open(ca_file=ca_file, token="a secret")
        self.assertIn(self.ann.expect("disconnected")["error"], ("tls", "connect"))
        self.close()
        self.assertEqual(self.proxy.frames(HELLO), [])

    def test_a_certificate_from_an_unknown_authority_is_refused(self):
        self.assert_not_trusted(self.other_certificate.ca_file)

    def test_a_certificate_for_another_address_is_refused(self):
        self.proxy.tls = self.other_certificate.server_context()
        self.assert_not_trusted(self.other_certificate.ca_file)


class MalformedFrames(Scenario):
    """Resuming would bring the same bytes again, so the client must begin a new session."""

    def assert_recovers_from(self, malformed):
        self.connect()
        self.subscribe("news")
        original = frame(DISPATCH, 0, "news", ["garble me"])
        self.proxy.rewrite(original, malformed.ljust(len(original), b"\0"))
        self.bob_sends("news", ["garble me"])
        report = self.ann.expect("disconnected")
        self.assertEqual(report["error"], "protocol")
        self.assertTrue(report["text"])
        self.expect_new_session()
        self.ann.do("sync")
        self.bob_sends("news", [1])
        self.assertEqual(numbers(self.ann_hears()), [1])

    def test_bytes_that_are_no_length(self):
        self.assert_recovers_from(b"\xc1")

    def test_a_length_over_the_limit(self):
        self.assert_recovers_from(b"\xce\x7f\xff\xff\xff\x94")

    def test_an_array_that_claims_more_than_its_frame_holds(self):
        self.assert_recovers_from(framed(b"\x94\x04\x00\xa4news\xdd\x7f\xff\xff\xff"))

    def test_a_message_without_a_topic(self):
        self.assert_recovers_from(framed(body(DISPATCH, 0, 7, [])))


class OldBroker(Scenario):
    """The proxy hides the broker's list of features, which crierd 0.1.0 does not have."""

    def setUp(self):
        self.proxy.rewrite(b"\xa8features", b"\xa8whatever")

    def tearDown(self):
        super().tearDown()
        self.assertEqual(self.proxy.frames(CALL, ANSWER, SERVE, UNSERVE, WATCH, UNWATCH, WILL, AUTH,
                                           KICK, PACE), [])
        options = {name for request in self.proxy.frames(SUBSCRIBE, CACHE)
                   if isinstance(request[-1], dict) for name in request[-1]}
        self.assertEqual(options & {"meta", "history", "owned", "if_version"}, set())

    def test_what_it_lacks_fails_at_once_and_the_rest_works(self):
        self.connect()
        entry = {"topic": "score", "args": [1]}
        for do, fields in [("call", entry), ("serve", {"pattern": "api"}),
                           ("watch", {"pattern": "#"}), ("cache", entry | {"owned": True}),
                           ("cache", entry | {"history": 5}), ("cache_if", entry | {"version": 0}),
                           ("increment", {"topic": "score"}), ("set_will", {"will": entry})]:
            self.assertIn("old", self.ann.fails("old_broker", do, **fields))
        self.ann.do("cache", **entry)
        self.subscribe("score", replay=True)
        self.assertEqual(numbers(self.ann_hears()), [1])

    def test_what_was_asked_before_the_broker_was_known_fails_or_is_done_without(self):
        with self.proxy.no_new_connections():
            self.open()
            call = self.ann.send("call", topic="api", args=[], timeout=60)
            self.ann.do("subscribe", pattern="news", meta=True)
        self.ann.expect("connected")
        self.ann.failure(call, "old_broker")
        self.sync_after_failure()
        self.bob_sends("news", [1])
        self.assertEqual(numbers(self.ann_hears()), [1])
        self.ann.take("error")
