"""Calls, with the client under test as the caller and as the worker."""

from scenario import Scenario
from wire import ANSWER, CALL, SERVE, Refused, eventually


class Calling(Scenario):
    def call(self, **fields):
        return self.ann.send("call", **{"topic": "api/add", "args": [], "timeout": 60} | fields)

    def test_each_call_gets_its_own_answer(self):
        self.bob.call(SERVE, "api/+")
        self.connect()
        calls = [self.call(args=[number]) for number in range(3)]
        for _, number, topic, args, meta in reversed(self.bob.take(3)):
            self.assertEqual((topic, meta["sender"]), ("api/add", "ann"))
            self.bob.call(ANSWER, number, [args[0] + 10])
        self.assertEqual([self.ann.result(ident)["args"] for ident in calls], [[10], [11], [12]])

    def test_a_failure_carries_the_words_of_the_worker(self):
        self.bob.call(SERVE, "api/+")
        self.connect()
        call = self.call()
        self.bob.call(ANSWER, self.bob.take(1)[0][1], None, "the bank is shut")
        self.assertIn("the bank is shut", self.ann.failure(call, "failed"))

    def test_a_call_without_a_worker_fails_unless_it_may_wait_for_one(self):
        self.connect()
        patient = self.call(retry=True)
        self.ann.failure(self.call(), "no_worker")
        self.bob.call(SERVE, "api/+")
        self.bob.call(ANSWER, self.bob.take(1)[0][1], ["here"])
        self.assertEqual(self.ann.result(patient)["args"], ["here"])

    def test_a_call_fails_when_its_worker_is_lost(self):
        self.bob.call(SERVE, "api/+")
        self.connect()
        call = self.call()
        self.bob.take(1)
        self.bob.close()
        self.ann.failure(call, "worker_lost")

    def test_a_call_that_is_not_answered_times_out(self):
        self.bob.call(SERVE, "api/+")
        self.connect()
        self.ann.failure(self.call(timeout=0.1), "timeout")

    def test_a_call_times_out_without_a_broker_and_is_never_sent(self):
        self.connect()
        with self.outage():
            self.ann.failure(self.call(timeout=0.1), "timeout")
        self.ann.expect("resumed")
        self.close()
        self.assertEqual(self.proxy.frames(CALL), [])

    def test_an_answer_survives_a_lost_connection(self):
        self.bob.call(SERVE, "api/+")
        self.connect()
        call = self.call()
        number = self.bob.take(1)[0][1]
        with self.outage():
            self.bob.call(ANSWER, number, ["late"])
        self.assertEqual(self.ann.result(call)["args"], ["late"])
        self.assertEqual(self.bob.sync(), [])

    def test_an_open_call_is_in_doubt_when_the_session_ends(self):
        self.bob.call(SERVE, "api/+")
        self.connect()
        call = self.call()
        self.bob.take(1)
        with self.restart(kill=True):
            pass
        self.ann.failure(call, "in_doubt")
        self.close()
        self.assertEqual(len(self.proxy.frames(CALL)), 1)
        self.ann.take("in_doubt")

    def test_closing_ends_an_open_call(self):
        self.bob.call(SERVE, "api/+")
        self.connect()
        call = self.call()
        self.bob.take(1)
        self.close()
        self.ann.failure(call, "closed")


class Serving(Scenario):
    def setUp(self):
        self.connect()

    def bob_calls(self, *args):
        return self.bob.request(CALL, "api/add", list(args), {"timeout_ms": 60_000})

    def test_a_worker_answers_or_fails_its_calls_in_any_order(self):
        service = self.begin("serve", "api/+")
        first, second = self.bob_calls(1), self.bob_calls(2)
        calls = [self.ann.expect("call", of=service, topic="api/add", sender="bob", args=[number])
                 for number in (1, 2)]
        self.ann.do("answer", call=calls[1]["call"], args=["two"])
        self.assertEqual(self.bob.result(second), ["two"])
        self.ann.do("answer", call=calls[0]["call"], failure="no ones")
        self.assertRaisesRegex(Refused, "^failed: no ones$", self.bob.result, first)

    def test_a_failure_text_is_made_fit_to_send(self):
        self.begin("serve", "api/+")
        call = self.bob_calls()
        held = self.ann.expect("call")
        self.ann.do("answer", call=held["call"], failure="two\nlines " + "☃" * 600)
        self.assertRaisesRegex(Refused, "^failed: two.*lines ☃", self.bob.result, call)

    def test_a_worker_holds_no_more_calls_than_its_concurrency(self):
        self.begin("serve", "api/+", concurrency=1)
        calls = [self.bob_calls(number) for number in range(2)]
        self.bob.sync()
        for number, call in enumerate(calls):
            held = self.ann.expect("call", args=[number])
            self.assertEqual(self.ann_hears("call"), [])
            self.ann.do("answer", call=held["call"], args=[number])
            self.assertEqual(self.bob.result(call), [number])

    def test_an_exception_in_a_service_fails_the_call_and_nothing_else(self):
        self.begin("serve", "api/+", concurrency=1, throws=True)
        for _ in range(2):
            self.assertEqual(self.bob.outcome(self.bob_calls()), "failed")
            self.ann.expect("call")
        self.ann_hears("exception")  # A library may report the exception to the worker as well.
        self.assertEqual(len(self.proxy.connections), 1)

    def test_a_cancelled_service_still_answers_the_call_in_hand(self):
        service = self.begin("serve", "api/+")
        call = self.bob_calls()
        held = self.ann.expect("call")
        self.ann.do("cancel", of=service)
        self.ann.do("sync")
        self.assertEqual(self.bob.outcome(self.bob_calls()), "no_worker")
        self.ann.do("answer", call=held["call"], args=["done"])
        self.assertEqual(self.bob.result(call), ["done"])

    def test_a_call_in_hand_survives_a_lost_connection(self):
        self.begin("serve", "api/+")
        call = self.bob_calls()
        held = self.ann.expect("call")
        with self.outage():
            self.ann.do("answer", call=held["call"], args=["done"])
        self.assertEqual(self.bob.result(call), ["done"])

    def test_a_new_session_serves_again_and_takes_no_answer_from_the_old_one(self):
        self.begin("serve", "api/+")
        self.bob_calls("old")
        old = self.ann.expect("call", args=["old"])
        with self.restart():
            pass
        eventually(lambda: self.bob.rows("workers"), "the client serves again")
        call = self.bob_calls("new")
        new = self.ann.expect("call", args=["new"])
        self.ann.expect("result", id=self.ann.send("answer", call=old["call"], args=["stale"]))
        self.ann.do("answer", call=new["call"], args=["fresh"])
        self.assertEqual(self.bob.result(call), ["fresh"])
