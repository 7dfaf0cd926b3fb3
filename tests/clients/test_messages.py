"""Publishing and subscribing."""

import msgpack

from scenario import Scenario, numbers
from wire import DISPATCH, KIB, PING, SUBSCRIBE, Raw, brief, frame

VALUES = [
    None, True, False, 0, -1, 127, 128, -33, 65536, 2**32, -2**31 - 1, 0.5, -1.25e-300,
    "", "naïve ☃ 🎲", "a\0b", "\ufeffmark", "long " * 70, [], [1, [2, [3]]], list(range(20)),
    {}, {"name": "ann", "at": [3, 4], "bag": {"coins": None}},
]
LARGE_INTEGERS = [2**53 - 1, 2**53, 2**53 + 1, -2**53 - 1, 2**63 - 1, -2**63, 2**63, 2**64 - 1]
BINARIES = [b"", b"\0", b"\xff\xfe not UTF-8", bytes(range(256)) * 2, [b"in"], {"key": b"\x80"}]


class Messages(Scenario):
    def test_messages_travel_both_ways_in_order(self):
        self.connect()
        self.bob.call(SUBSCRIBE, "up")
        ident = self.subscribe("down")
        self.bob_sends("down", range(100))
        self.ann_sends("up", range(100))
        heard = self.ann_hears()
        self.assertEqual(numbers(heard), list(range(100)))
        self.assertEqual({(one["of"], one["topic"], one["origin"]) for one in heard},
                         {(ident, "down", "live")})
        self.assertEqual(self.bob_hears(), list(range(100)))

    def test_a_message_arrives_and_leaves_without_a_sync(self):
        self.connect()
        self.bob.call(SUBSCRIBE, "up")
        self.subscribe("down")
        self.bob.call(DISPATCH, "down", [])
        self.ann.expect("message", topic="down", args=[])
        self.ann.do("dispatch", topic="up", args=[])
        self.assertEqual(brief(self.bob.take(1)), [["up", []]])

    def test_each_matching_handler_runs_once_in_the_order_of_subscribing(self):
        self.connect()
        patterns = ["room/#", "room/+/chat", "room/7/chat", "+/+", "#", "room/7/chat", "room/+"]
        names = {self.subscribe(pattern): pattern for pattern in patterns}
        expected = {
            "room/7/chat": ["room/#", "room/+/chat", "room/7/chat", "#", "room/7/chat"],
            "room": ["room/#", "#"],
            "room/": ["room/#", "+/+", "#", "room/+"],
            "room//chat": ["room/#", "room/+/chat", "#"],
            "rooms/7/chat": ["#"],
            "Room/é": ["+/+", "#"],
        }
        for topic, handlers in expected.items():
            self.bob.call(DISPATCH, topic, [])
            self.assertEqual([(one["topic"], names[one["of"]]) for one in self.ann_hears()],
                             [(topic, pattern) for pattern in handlers])

    def test_a_pattern_stays_subscribed_until_its_last_handler_is_cancelled(self):
        self.connect()
        first, second = self.subscribe("news"), self.subscribe("news")
        self.ann.do("cancel", of=first)
        self.ann.do("sync")
        self.bob_sends("news", [1])
        self.assertEqual([one["of"] for one in self.ann_hears()], [second])
        self.ann.do("cancel", of=second)
        self.ann.do("sync")
        self.assertEqual(self.bob.call(DISPATCH, "news", [2]), 0)

    def test_a_client_hears_itself(self):
        self.connect()
        self.subscribe("news")
        self.ann_sends("news", [1])
        self.assertEqual(numbers(self.ann_hears()), [1])

    def test_a_client_without_echo_hears_only_others(self):
        self.connect(echo=False)
        self.subscribe("news")
        self.ann_sends("news", [1])
        self.bob_sends("news", [2])
        self.assertEqual(numbers(self.ann_hears()), [2])

    def test_meta_names_the_sender(self):
        self.connect()
        self.subscribe("news", meta=True)
        self.subscribe("news")  # This must not take the sender away from the first handler.
        self.bob_sends("news", [1])
        self.assertEqual(self.ann_hears()[0]["sender"], "bob")

    def test_a_bad_topic_is_refused_at_once(self):
        self.connect()
        for topic in ("", "a/+", "a/#", "$sys", "a\nb", "é" * 257):
            self.ann.fails("bad_topic", "dispatch", topic=topic, args=[])
        for pattern in ("", "a/#/b", "a+", "a\x85"):
            self.ann.fails("bad_topic", "subscribe", pattern=pattern)
        self.ann.do("sync")

    def test_an_exception_in_a_handler_disturbs_nothing_else(self):
        self.connect()
        thrower, other = self.subscribe("news", throws=True), self.subscribe("news")
        self.bob_sends("news", range(3))
        self.assertEqual([(one["of"], one["args"]) for one in self.ann_hears()],
                         [(ident, [number]) for number in range(3) for ident in (thrower, other)])
        for _ in range(3):
            self.assertIn("on purpose", self.ann.expect("exception")["text"])
        self.assertEqual(len(self.proxy.connections), 1)

    def test_what_a_later_broker_adds_is_ignored(self):
        self.connect()
        self.subscribe("news")
        self.proxy.rewrite(frame(DISPATCH, 0, "news", ["op"]), frame(99, 0, "news", ["op"]))
        self.proxy.rewrite(frame(DISPATCH, 0, "news", ["extra"]),
                           frame(DISPATCH, 0, "news", [1], {"x": 1}, 2))
        self.bob_sends("news", ["op", "extra", 2])
        self.assertEqual(numbers(self.ann_hears()), [1, 2])
        self.assertEqual(len(self.proxy.connections), 1)


class Values(Scenario):
    def assert_whole_both_ways(self, args):
        """Compare by repr(), because 1 == 1.0 == True in Python."""
        self.connect()
        self.bob.call(SUBSCRIBE, "up")
        self.subscribe("down")
        self.bob.call(DISPATCH, "down", args)
        self.ann.do("dispatch", topic="up", args=args)
        self.assertTrue(repr(got := self.ann_hears()[0]["args"]) == repr(args), repr(got)[:2000])
        self.assertTrue(repr(got := self.bob.sync()[0][3]) == repr(args), repr(got)[:2000])

    def test_ordinary_values_arrive_whole(self):
        self.assert_whole_both_ways(VALUES)

    def test_integers_of_64_bits_arrive_whole(self):
        self.assert_whole_both_ways(LARGE_INTEGERS)

    def test_binary_values_arrive_whole(self):
        self.assert_whole_both_ways(BINARIES)

    def test_a_message_near_the_frame_limit_arrives_whole(self):
        self.assert_whole_both_ways(["0123456789" * 100 * KIB])

    def test_any_encoding_of_a_value_is_understood(self):
        self.connect()
        self.subscribe("news")
        args = "dc0005 cf0000000000000005 d3fffffffffffffffb ca3fc00000 db0000000161 df00000000"
        self.bob.send(DISPATCH, 0, Raw(b"\xda\x00\x04news"), Raw(bytes.fromhex(args)))
        self.bob.call(PING)
        self.assertEqual(self.ann_hears()[0]["args"], [5, -5, 1.5, "a", {}])

    def test_strange_args_from_another_player_do_not_break_the_session(self):
        """A client may deliver such a message as it can, or report it. It must go on."""
        self.connect()
        self.subscribe("news")
        strange = [Raw(b"\x91\xa2\xff\xfe"), [msgpack.ExtType(7, b"x")], Raw(b"\x91\xd4\xff\x00"),
                   [{1: 2}], Raw(b"\x91\x81\x90\x01"), [{"__proto__": 1}], [float("nan")]]
        for args in strange:
            self.bob.send(DISPATCH, 0, "news", args)
        self.bob_sends("news", ["last"])
        self.ann.expect("message", args=["last"])
        self.ann.take("message", "error", "exception")
        self.assertEqual(len(self.proxy.connections), 1)
