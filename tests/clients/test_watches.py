"""Watches, and the mirrors that they keep."""

from scenario import Scenario
from wire import PULL, SMALL_BACKLOG

CHANGES = ("added", "changed", "removed")


class Watches(Scenario):
    def watch(self, pattern):
        self.watch_id = self.ann.do("watch", pattern=pattern)["id"]
        self.ann.expect("complete", of=self.watch_id)

    def changes(self):
        return [(one["event"], one["topic"], one.get("args") if one["event"] != "removed" else None)
                for one in self.ann_hears(*CHANGES)]

    def mirror(self):
        return self.ann.do("mirror", of=self.watch_id)["entries"]

    def test_a_watch_tells_the_entries_and_then_each_change(self):
        version = self.bob.store("who/bob", ["idle"])
        self.bob.store("elsewhere", [0])
        self.connect()
        self.watch("who/+")
        self.assertEqual([(one["topic"], one["args"], one["sender"], one["version"])
                          for one in self.ann.take(*CHANGES)],
                         [("who/bob", ["idle"], "bob", version)])
        self.bob.store("who/cat", ["idle"])
        self.bob.store("who/cat", ["ready"])
        self.bob.call(PULL, "who/bob")
        self.assertEqual(self.changes(), [("added", "who/cat", ["idle"]),
                                          ("changed", "who/cat", ["ready"]),
                                          ("removed", "who/bob", None)])
        self.assertEqual(self.mirror(), {"who/cat": ["ready"]})

    def test_a_cancelled_watch_tells_nothing_and_frees_its_place(self):
        self.start("--max-subscriptions", "1")
        self.connect()
        self.watch("who/+")
        self.ann.do("cancel", of=self.watch_id)
        self.ann.do("sync")
        self.bob.store("who/bob", [])
        self.watch("rooms/+")
        self.assertEqual(self.changes(), [])

    def test_a_removal_of_an_entry_that_was_never_seen_is_not_told(self):
        self.connect()
        self.watch("who/+")
        with self.outage():
            self.bob.store("who/bob", [])
            self.bob.call(PULL, "who/bob")
        self.assertEqual(self.changes(), [])

    def test_a_new_session_tells_only_the_differences(self):
        data = ("--data-dir", self.directory())
        self.start(*data)
        for name in ("stays", "changes", "goes"):
            self.bob.store(f"who/{name}", [1])
        self.connect()
        self.watch("who/+")
        self.ann.take("added")
        with self.restart(*data):
            self.bob.store("who/changes", [2])
            self.bob.store("who/comes", [3])
            self.bob.call(PULL, "who/goes")
        self.ann.expect("complete", of=self.watch_id)
        self.assertEqual(sorted(self.changes()), [("added", "who/comes", [3]),
                                                  ("changed", "who/changes", [2]),
                                                  ("removed", "who/goes", None)])
        self.assertEqual(self.mirror(), {"who/stays": [1], "who/changes": [2], "who/comes": [3]})

    def test_a_mirror_is_right_again_after_a_gap(self):
        self.start(*SMALL_BACKLOG)
        self.bob.store("map/old", [0])
        self.connect()
        self.watch("map/+")
        entries = {f"map/{number}": [number, "x" * 10_000] for number in range(50)}
        with self.outage():
            for topic, args in entries.items():
                self.bob.store(topic, args)
            self.bob.call(PULL, "map/old")
        self.assertGreater(self.ann.expect("gap")["count"], 0)
        self.ann.expect("complete", of=self.watch_id)
        self.assertTrue(self.mirror() == entries, "the mirror differs from the cache")
        self.assertEqual(sorted(change[:2] for change in self.changes()),
                         sorted([("added", topic) for topic in [*entries, "map/old"]]
                                + [("removed", "map/old")]))
        self.ann.take("gap")
