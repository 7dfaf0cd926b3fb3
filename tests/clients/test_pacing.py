"""A client in a frame loop asks the broker to write once a frame.

Nothing here is timed. The peer sends without pause, and the proxy shows what the client asks for.
"""

import itertools

from scenario import Scenario, numbers
from wire import PACE, eventually

PERIOD = 0.05  # Frames this long still look regular on a busy machine.


class Pacing(Scenario):
    def connect_with_traffic(self, **options):
        self.connect(**options)
        self.subscribe("pose")
        self.sent = itertools.count()

    def send_one(self):
        self.bob_sends("pose", [next(self.sent)])

    def send_until_paced(self):
        """Wait until the present connection has asked for about the period of the frames."""
        def is_paced():
            self.send_one()
            return any(frame[0] == PACE and abs(frame[3] / 1e6 - PERIOD) < PERIOD / 4
                       for frame in self.proxy.connections[-1].frames)
        eventually(is_paced, "the client asks for pacing")

    def assert_nothing_was_lost(self):
        self.assertEqual(numbers(self.ann_hears()), list(range(next(self.sent))))

    def test_a_frame_loop_is_paced_on_each_connection_and_loses_nothing(self):
        self.connect_with_traffic(frame_period=PERIOD)
        self.send_until_paced()
        with self.outage():
            self.send_one()
        self.ann.expect("resumed")
        self.send_until_paced()
        self.assert_nothing_was_lost()

    def test_the_last_message_arrives_although_no_other_follows(self):
        self.connect_with_traffic(frame_period=PERIOD)
        self.send_until_paced()
        self.bob_sends("pose", ["last"])
        self.ann.expect("message", args=["last"])
        self.assert_nothing_was_lost()

    def send_for_thirty_frames(self):
        for _ in range(30):
            self.send_one()
            self.ann.expect("message")

    def test_a_client_without_a_frame_loop_is_not_paced(self):
        self.connect_with_traffic()
        self.send_for_thirty_frames()
        self.assertEqual(self.proxy.frames(PACE), [])

    def test_a_broker_without_pacing_is_not_asked_for_it(self):
        self.proxy.rewrite(b"\xa4pace", b"\xa4else")
        self.connect_with_traffic(frame_period=PERIOD)
        self.send_for_thirty_frames()
        self.assertEqual(self.proxy.frames(PACE), [])
