"""Tokens, their renewal, and the rights that they give."""

import time

from scenario import Scenario, numbers
from tokens import token
from wire import SUBSCRIBE


class Tokens(Scenario):
    def setUp(self):
        self.require_tokens()

    def test_a_refused_token_is_reported_and_a_good_one_gets_in(self):
        self.open(token=token("ann", secret=b"another secret of thirty-two bytes"))
        self.assertTrue(self.ann.expect("disconnected", error="denied")["text"])
        self.ann.fails("denied", "sync")
        self.ann.do("set_token", token=token("ann"))
        self.ann.expect("connected")

    def test_a_refused_request_is_reported_and_the_session_goes_on(self):
        self.bob.call(SUBSCRIBE, "#")
        self.connect(token=token("ann"))
        self.ann_sends("admin/order", [1])
        self.ann_sends("lobby/chat", [2])
        self.ann.fails("denied", "sync")
        self.assertIn("admin/order", self.ann.expect("error", error="denied")["text"])
        self.ann.do("sync")
        self.assertEqual(self.bob_hears(), [2])
        self.ann.do("subscribe", pattern="admin/#")
        self.ann.expect("error", error="denied", topic="admin/#")
        self.ann.fails("denied", "pull", topic="admin/order")
        self.ann.take("error")  # A library may report a refused pull in both ways.
        self.assertEqual(len(self.proxy.connections), 1)

    def test_a_new_token_changes_the_rights_without_reconnecting(self):
        self.connect(token=token("ann", room=1))
        self.subscribe("room/1/#")
        self.ann.do("set_token", token=token("ann", room=2))
        self.ann.do("subscribe", pattern="room/2/#")
        self.ann.expect("error", error="denied", topic="room/1/#")
        self.sync_after_failure()
        self.bob_sends("room/1/pose", [1])
        self.bob_sends("room/2/pose", [2])
        self.assertEqual(numbers(self.ann_hears()), [2])
        self.assertEqual(len(self.proxy.connections), 1)

    def assert_resumes_with_room(self, room):
        with self.outage():
            self.bob_sends(f"room/{room}/pose", [1])
        self.ann.expect("message", args=[1])
        self.bob_sends(f"room/{room}/pose", [2])
        self.ann.expect("message", args=[2])

    def test_a_later_connection_presents_the_newest_token(self):
        self.connect(token=token("ann"))
        self.ann.do("set_token", token=token("ann", room=2))
        self.subscribe("room/2/#")
        self.assert_resumes_with_room(2)

    def test_a_refused_replacement_leaves_the_earlier_token_in_use(self):
        self.connect(token=token("ann", room=1))
        self.subscribe("room/1/#")
        self.ann.do("set_token", token=token("eve"))
        self.ann.expect("error", error="denied")
        self.assert_resumes_with_room(1)

    def test_a_token_that_has_expired_is_reported(self):
        self.open(token=token("ann", exp=int(time.time()) - 10))
        self.assertTrue(self.ann.expect("disconnected", error="expired")["text"])
        self.ann.do("set_token", token=token("ann"))
        self.ann.expect("connected")

    def test_a_client_asks_for_a_token_in_time_and_resumes_if_it_comes_late(self):
        self.bob.call(SUBSCRIBE, "lobby/up")
        self.connect(token=token("ann"))
        self.subscribe("lobby/down")
        self.ann.do("set_token", token=token("ann", exp=int(time.time()) + 3))
        self.ann.expect("token_expiring")
        self.ann.expect("disconnected", error="expired")
        self.bob_sends("lobby/down", range(3))
        self.ann_sends("lobby/up", range(3))
        self.ann.do("set_token", token=token("ann"))
        self.ann.expect("resumed")
        self.assertEqual(numbers(self.ann_hears()), [0, 1, 2])
        self.assertEqual(self.bob_hears(), [0, 1, 2])
