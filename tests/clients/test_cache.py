"""The cache: entries, replays, history, versions and owned entries."""

from scenario import Scenario, numbers
from wire import CACHE, DOWN, PULL, READ, SUBSCRIBE, brief, eventually


class Entries(Scenario):
    def test_a_cached_message_is_kept_and_announced_only_on_request(self):
        self.connect()
        self.bob.call(SUBSCRIBE, "#")
        self.ann.do("cache", topic="quiet", args=[1], ttl=600)
        self.ann.do("cache", topic="loud", args=[2], announce=True)
        self.ann.do("sync")
        self.assertEqual(brief(self.bob.sync()), [["loud", [2]]])
        left = {row["topic"]: row["ttl_ms"] for row in self.bob.rows("cache")}
        self.assertIsNone(left["loud"])
        self.assertTrue(500_000 < left["quiet"] <= 600_000, left)

    def test_a_pull_takes_the_message_and_tells_subscribers(self):
        self.connect()
        self.subscribe("prize")
        self.bob.store("prize", ["gold"])
        self.assertEqual(self.ann.do("pull", topic="prize")["args"], ["gold"])
        self.assertEqual([(one["origin"], one["args"]) for one in self.ann_hears()],
                         [("pull", ["gold"])])
        self.ann.fails("not_found", "pull", topic="prize")

    def test_a_plain_read_changes_nothing_and_can_name_the_sender(self):
        self.connect()
        self.bob.call(SUBSCRIBE, "prize")
        version = self.bob.store("prize", ["gold"])
        read = self.ann.do("pull", topic="prize", meta=True, **READ)
        self.assertEqual((read["args"], read["sender"], read["version"]),
                         (["gold"], "bob", version))
        self.assertEqual(self.bob.sync(), [])
        self.assertEqual(self.bob.peek("prize"), ["gold"])

    def test_a_replay_goes_to_the_new_handler_alone(self):
        self.connect()
        self.bob.store("score/bob", [1])
        old = self.subscribe("score/+")
        new = self.subscribe("score/+", replay=True)
        self.bob_sends("score/bob", [2])
        self.assertEqual([(one["of"], one["origin"], one["args"]) for one in self.ann_hears()],
                         [(new, "replay", [1]), (old, "live", [2]), (new, "live", [2])])

    def test_a_replay_larger_than_the_backlog_arrives_whole(self):
        self.start("--max-frame", "64K", "--max-backlog", "256K")
        for number in range(100):
            self.bob.send(CACHE, 0, f"map/{number}", [number, "x" * 10_000])
        self.bob.sync()
        self.connect()
        self.subscribe("map/+", replay=True)
        self.assertEqual(sorted(numbers(self.ann_hears())), list(range(100)))


class History(Scenario):
    def test_a_topic_keeps_its_newest_messages(self):
        self.connect()
        for number in range(5):
            self.ann.do("cache", topic="chat", args=[number], history=3)
        self.ann.do("sync")
        self.assertEqual([value[3] for value in self.bob.history("chat")], [[2], [3], [4]])

    def test_a_latecomer_gets_the_last_lines_and_then_new_ones(self):
        versions = [self.bob.store("chat", [number], history=10) for number in range(5)]
        self.connect()
        self.subscribe("chat", history=2)
        self.bob.store("chat", [5], history=10, announce=True)
        heard = self.ann_hears()
        self.assertEqual([(one["args"], one["sender"]) for one in heard],
                         [([3], "bob"), ([4], "bob"), ([5], "bob")])
        self.assertEqual([one["version"] for one in heard[:2]], versions[3:])


class Versions(Scenario):
    def test_a_conditional_store_needs_the_present_version(self):
        self.connect()
        first = self.ann.do("cache_if", topic="door", args=["open"], version=0)["version"]
        self.ann.fails("conflict", "cache_if", topic="door", args=["ajar"], version=0)
        second = self.ann.do("cache_if", topic="door", args=["shut"], version=first)["version"]
        self.ann.fails("conflict", "cache_if", topic="door", args=["ajar"], version=first)
        found = self.bob.call(PULL, "door", READ | {"meta": True})
        self.assertEqual((found["args"], found["version"]), (["shut"], second))

    def test_an_update_begins_again_when_another_client_stored_first(self):
        self.connect()
        self.assertEqual(self.ann.do("increment", topic="count")["args"], [1])
        reads = len(self.proxy.frames(PULL))
        with self.proxy.stall(DOWN):
            update = self.ann.send("increment", topic="count")
            eventually(lambda: len(self.proxy.frames(PULL)) > reads, "the update has read")
            self.bob.sync()
            self.bob.store("count", [10])
        self.assertEqual(self.ann.result(update)["args"], [11])
        self.assertEqual(self.bob.peek("count"), [11])

    def test_updates_that_overlap_are_each_applied_once(self):
        self.connect()
        self.proxy.cut_after(DOWN, 300)
        updates = [self.ann.send("increment", topic="count") for _ in range(20)]
        self.assertEqual(sorted(self.ann.result(ident)["args"][0] for ident in updates),
                         list(range(1, 21)))
        self.assertEqual(self.bob.peek("count"), [20])


class OwnedEntries(Scenario):
    def setUp(self):
        self.connect()
        self.ann.do("cache", topic="who/ann", args=["ready"], owned=True)
        self.ann.do("sync")

    def test_an_owned_entry_goes_when_its_owner_closes(self):
        self.assertEqual(self.bob.peek("who/ann"), ["ready"])
        self.close()
        self.assertIsNone(self.bob.peek("who/ann"))

    def test_an_owned_entry_is_stored_again_in_a_new_session(self):
        with self.restart():
            pass
        eventually(lambda: self.bob.peek("who/ann") == ["ready"], "the entry is back")
        self.assertTrue(self.bob.rows("cache")[0]["owned"])

    def test_an_owned_entry_that_was_taken_is_not_stored_again(self):
        self.bob.call(PULL, "who/ann")
        self.ann.do("sync")
        with self.restart():
            pass
        self.ann.do("sync")
        self.assertIsNone(self.bob.peek("who/ann"))
