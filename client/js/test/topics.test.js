import assert from "node:assert/strict";
import { test } from "node:test";
import { isLevel } from "crier";
import { checkPattern, checkTopic, PatternTree } from "../dist/topics.js";

test("topics and patterns follow the protocol's rules", () => {
  for (const topic of ["a", "/", "a//b", "a/$b", "é".repeat(256)]) checkTopic(topic);
  for (const topic of ["", "$a", "a/+", "#", "a\n", "\x85", "\ud800", "é".repeat(257), undefined])
    assert.throws(() => checkTopic(topic), { code: "bad_topic" });

  for (const pattern of ["#", "+", "+/+/#", "a//+", "$a/#"]) checkPattern(pattern);
  for (const pattern of ["", "a+", "+a", "a#", "#/a", "++", "a/#/"])
    assert.throws(() => checkPattern(pattern), { code: "bad_topic" });

  assert.deepEqual(["ann", "a/b", "a+", "$a", ""].map(isLevel), [true, false, false, false, false]);
});

test("the tree finds each matching pattern once, and is empty when all are removed", () => {
  const patterns = ["#", "+", "+/+", "lobby/#", "lobby/+", "lobby/+/score", "lobby", "$sys/#"];
  const tree = new PatternTree();
  for (const pattern of patterns) tree.add(pattern.split("/"), pattern);
  const match = (topic) => tree.match(topic.split("/")).sort();

  assert.deepEqual(match("lobby"), ["#", "+", "lobby", "lobby/#"]);
  assert.deepEqual(match("lobby/"), ["#", "+/+", "lobby/#", "lobby/+"]);
  assert.deepEqual(match("lobby//score"), ["#", "lobby/#", "lobby/+/score"]);
  assert.deepEqual(match("$sys/load"), ["$sys/#"]);

  const emptied = patterns.map((pattern) => tree.remove(pattern.split("/"), pattern));
  assert.equal(emptied.indexOf(true), patterns.length - 1);
});
