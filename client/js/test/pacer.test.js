import assert from "node:assert/strict";
import { test } from "node:test";
import { Emitter } from "../dist/emitter.js";
import { findPeriod, Pacer } from "../dist/pacer.js";

const frameTimes = (period, count = 31) => Array.from({ length: count }, (_, i) => i * period);

/** Returns a pacer on a simulated clock, and the fields of each PACE that it sends. */
function simulate(t, roundTrips) {
  const hooks = new Emitter();
  const sent = [];
  const outbox = { control: (_, fields) => sent.push(fields) };
  const pacer = new Pacer({ hooks, outbox, status: { state: "connected" }, has: () => true });
  let now = 0;
  t.mock.method(performance, "now", () => now);
  for (const time of roundTrips) hooks.emit("roundTrip", time);
  return {
    sent,
    runFrames: (times) => times.forEach((time) => pacer.onFrame((now = time))),
    beatAt: (time) => ((now = time), hooks.emit("roundTrip", roundTrips[0])),
  };
}

test("the period survives jitter and dropped frames", () => {
  const times = frameTimes(1000 / 60, 34)
    .map((time, i) => time + (i % 3) - 1)
    .filter((_, i) => i % 11 !== 5);
  assert.ok(Math.abs(findPeriod(times) - 1000 / 60) < 0.05);
});

test("irregular, slow and simultaneous frames have no period", () => {
  assert.equal(findPeriod(frameTimes(1).map((time) => time ** 2 / 4)), 0);
  assert.equal(findPeriod(frameTimes(200)), 0);
  assert.equal(findPeriod(frameTimes(0)), 0);
});

test("writes are asked for a round trip and 2 ms before a frame", (t) => {
  const { sent, runFrames } = simulate(t, [45, 45, 45]);
  runFrames(frameTimes(20));
  assert.deepEqual(sent, [[(3 * 20 - 45 - 2) * 1000, 20_000]]);
});

test("a network whose jitter takes half a frame is not paced", (t) => {
  const { sent, runFrames } = simulate(t, [10, 30, 30, 30]);
  runFrames(frameTimes(20));
  assert.deepEqual(sent, []);
});

test("pacing ends, once, when the frames stop", (t) => {
  const { sent, runFrames, beatAt } = simulate(t, [1]);
  runFrames(frameTimes(20));
  beatAt(610);
  assert.equal(sent.length, 1);
  beatAt(2000);
  beatAt(3000);
  assert.deepEqual(sent.slice(1), [[0, 0]]);
});
