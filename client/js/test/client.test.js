// What is particular to this client's interface. The shared scenarios cover the promises that
// every client makes.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { Client, connect, CrierError } from "crier";
import { until } from "../tools/programs.js";
import { openClient, startBroker, startFakeBroker, startPair } from "./support.js";

const SECRET = "a secret of at least thirty-two bytes";

function signToken(seconds) {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const body = `${part({ alg: "HS256" })}.${part({ sub: "ann", exp: Math.ceil(Date.now() / 1000 + seconds) })}`;
  return `${body}.${createHmac("sha256", SECRET).update(body).digest("base64url")}`;
}

function startGuardedBroker(t) {
  const folder = mkdtempSync(join(tmpdir(), "crier-test-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const config = `[tokens]\nsecret-file = ${folder}/secret\ndefault-role = player\n[role player]\nread = room/#\nwrite = room/#\n`;
  writeFileSync(`${folder}/secret`, SECRET, { mode: 0o600 });
  writeFileSync(`${folder}/crierd.conf`, config, { mode: 0o600 });
  return startBroker(t, "--config", `${folder}/crierd.conf`);
}

async function subscriptionCount(client) {
  for await (const { subscriptions } of client.inspect("broker")) return subscriptions;
}

test("connect() rejects with the cause if the broker is away or refuses the token", async (t) => {
  const broker = await startGuardedBroker(t);
  await assert.rejects(connect(broker.url, { token: "wrong" }), { code: "denied" });
  await assert.rejects(connect(broker.url, { token: signToken(-100) }), { code: "expired" });
  await assert.rejects(
    connect(broker.url, { token: () => Promise.reject(new Error("no login")) }),
    {
      code: "exception",
      message: /token function.*no login/,
    },
  );
  await broker.stop();
  await assert.rejects(connect(broker.url), { code: "connect", message: /ws:.*ECONNREFUSED/ });
  await assert.rejects(connect(broker.url, { signal: AbortSignal.abort() }), {
    name: "AbortError",
  });
});

test("a bad address or option throws at once", () => {
  for (const address of ["", "localhost:7477", "http://localhost", [], undefined])
    assert.throws(() => new Client(address), { code: "bad_request", message: /ws:\/\/host/ });
  assert.throws(() => new Client("ws://localhost", { timeout: 0 }), /timeout/);
  assert.throws(() => new Client("ws://localhost", { will: { topic: "#" } }), {
    code: "bad_topic",
  });
});

test("the token function is asked again after an exception, a refusal and before expiry", async (t) => {
  const broker = await startGuardedBroker(t);
  const supplies = [
    () => assert.fail("no login"),
    () => signToken(-100),
    () => signToken(3),
    () => signToken(3600),
  ];
  const ann = openClient(t, broker.url, { token: async () => supplies.shift()() });
  const stored = ann.cache("room/a", [1]);
  await until(() => supplies.length === 0 && ann.status.state === "connected");
  assert.ok((await stored) > 0);
  assert.deepEqual(ann.gaps, []);
});

test("a loop gets messages in order, and leaving it unsubscribes", async (t) => {
  const { ann, bob } = await startPair(t);
  const messages = ann.messages("n/+", { meta: true });
  await messages.ready;
  for (const n of [1, 2, 3]) bob.dispatch(`n/${n}`, [n]);
  const seen = [];
  for await (const { topic, args, sender } of messages)
    if (seen.push([topic, ...args, sender]) === 2) break;
  assert.deepEqual(seen, [
    ["n/1", 1, "bob"],
    ["n/2", 2, "bob"],
  ]);

  await ann.messages("never/read").return();
  assert.equal(await subscriptionCount(ann), 0);
});

test("a slow loop has a bounded queue, and a gap counts what it misses", async (t) => {
  const { ann, bob } = await startPair(t, { maxQueue: 2000 });
  const messages = ann.messages("n");
  await messages.ready;
  for (let n = 0; n < 100; n++) bob.dispatch("n", [n]);
  await bob.sync();
  await ann.sync();
  await ann.close();

  const seen = [];
  for await (const { args } of messages) seen.push(args[0]);
  assert.ok(seen.length < 20);
  assert.deepEqual(seen, [...seen.keys()]);
  assert.deepEqual(ann.gaps, [100 - seen.length]);
});

test("a refusal is thrown in a loop, and rejects `ready`", async (t) => {
  const ann = openClient(t, (await startGuardedBroker(t)).url, { token: signToken(3600) });
  await assert.rejects(ann.messages("secret").next(), { code: "denied", topic: "secret" });
  await assert.rejects(ann.watch("secret").ready, { code: "denied" });
  await assert.rejects(ann.serve("secret", () => {}).ready, { code: "denied" });
  await assert.rejects(ann.sync(), { code: "denied" });
  await ann.sync();
});

test("a signal ends subscriptions, loops, watches and services", async (t) => {
  const { ann, bob } = await startPair(t);
  const controller = new AbortController();
  const { signal } = controller;
  ann.subscribe("a", assert.fail, { signal });
  const watch = ann.watch("a", undefined, { signal });
  ann.serve("a", assert.fail, { signal });
  const next = ann.messages("b", { signal }).next();
  await ann.sync();
  assert.ok(watch.isComplete);

  controller.abort();
  ann.subscribe("c", assert.fail, { signal });
  await ann.sync();
  await bob.cache("a", [], { announce: true });
  await assert.rejects(bob.call("a"), { code: "no_worker" });
  assert.equal(await subscriptionCount(ann), 0);
  assert.deepEqual([(await next).done, watch.entries.size, ann.errors], [true, 0, []]);
});

test("an aborted request that is still queued is never sent", async (t) => {
  const { url } = await startBroker(t);
  const ann = openClient(t, url);
  const controller = new AbortController();
  const stored = ann.cache("a", [1], { signal: controller.signal, owned: true });
  controller.abort();
  await assert.rejects(stored, { name: "AbortError" });
  assert.equal(await ann.get("a"), undefined);
});

test("an aborted call rejects at once, and its late answer harms nothing", async (t) => {
  const { ann, bob } = await startPair(t);
  let answer;
  await bob.serve("slow", () => new Promise((resolve) => (answer = resolve))).ready;
  const controller = new AbortController();
  const called = ann.call("slow", [], { signal: controller.signal, timeout: 60_000 });
  await until(() => answer);
  controller.abort();
  await assert.rejects(called, { name: "AbortError" });

  await Promise.resolve(answer([]));
  await new Promise(setImmediate);
  await bob.sync();
  await ann.sync();
  assert.equal(ann.statuses.length, 1);
});

test("a caller hears the text of a failure, but not that of an exception", async (t) => {
  const { ann, bob } = await startPair(t);
  const outcomes = {
    failure: () => Promise.reject(new CrierError("failed", "no\ncoins" + "é".repeat(600))),
    exception: () => Promise.reject(new Error("the password is 1234")),
    huge: () => [new Uint8Array(2 << 20)],
    nothing: () => {},
  };
  await bob.serve("+", ({ topic }) => outcomes[topic]()).ready;
  const call = (topic) => ann.call(topic, [], { timeout: 60_000 });

  await assert.rejects(call("failure"), { code: "failed", message: /: no\?coinsé{252}$/ });
  await assert.rejects(
    call("exception"),
    ({ code, message }) => code === "failed" && !/1234/.test(message),
  );
  await assert.rejects(call("huge"), { code: "failed", message: /too large/ });
  assert.deepEqual(await call("nothing"), []);
  assert.equal(bob.errors.length, 2);
  assert.match(bob.errors[0].cause.message, /1234/);
});

test("a call's signal tells the worker when nobody waits any more", async (t) => {
  const { ann, bob } = await startPair(t);
  const signals = [];
  await bob.serve("slow", ({ signal }) => new Promise(() => signals.push(signal))).ready;
  await assert.rejects(ann.call("slow", [], { timeout: 500 }), { code: "timeout" });
  const lost = assert.rejects(ann.call("slow", [], { timeout: 60_000 }), { code: "worker_lost" });
  await until(() => signals.length === 2 && signals[0].aborted);
  await bob.close();
  await lost;
  assert.deepEqual(
    signals.map(({ reason }) => reason.code),
    ["timeout", "closed"],
  );
});

test("exceptions of async handlers and of listeners are reported, and the session goes on", async (t) => {
  const { ann } = await startPair(t);
  const logged = t.mock.method(console, "error", () => {});
  ann.subscribe("a", () => Promise.reject(new Error("on purpose")));
  ann.on("error", () => assert.fail("in the listener"));
  ann.dispatch("a");
  ann.dispatch("a");
  await ann.sync();
  await until(() => ann.errors.length === 2);
  assert.match(ann.errors[1].message, /on purpose/);
  assert.equal(logged.mock.callCount(), 2);
  assert.equal(ann.statuses.length, 1);
});

test("without a listener, a loss goes to the console", async (t) => {
  const broker = await startBroker(t);
  const logged = t.mock.method(console, "error", () => {});
  await broker.stop();
  const ann = new Client(broker.url);
  ann.dispatch("a");
  await ann.close({ timeout: 50 });
  assert.deepEqual(
    logged.mock.calls.map(({ arguments: [{ code, count }] }) => [code, count]),
    [["closed", 1]],
  );
  assert.throws(() => ann.dispatch("a"), { code: "closed" });
  assert.throws(() => ann.setWill(null), { code: "closed" });
  await assert.rejects(ann.sync(), { code: "closed" });
});

test("args are taken as they are when a method is called", async (t) => {
  const ann = openClient(t, (await startBroker(t)).url);
  const args = [{ bytes: Uint8Array.of(1) }];
  const stored = ann.cache("a", args);
  args[0].bytes[0] = 2;
  const version = await stored;
  const entry = await ann.get("a");
  assert.deepEqual([entry.args, entry.version], [[{ bytes: Uint8Array.of(1) }], version]);
  assert.ok(Math.abs(entry.time - Date.now()) < 600_000);
  assert.throws(() => ann.dispatch("a", "text"), /not an array/);
});

test("an update may be async, may leave the entry alone, and passes its exception on", async (t) => {
  const { ann } = await startPair(t);
  const add = () => ann.update("n", async ([n = 0]) => [n + 1]);
  const failed = assert.rejects(
    ann.update("n", () => assert.fail("on purpose")),
    /on purpose/,
  );
  assert.deepEqual(await Promise.all([add(), add(), ann.update("n", () => {}), failed]), [
    [1],
    [2],
    [2],
    undefined,
  ]);
});

test("inspect() goes through every page, and kick() ends a client for good", async (t) => {
  const { ann, bob } = await startPair(t);
  await Promise.all(Array.from({ length: 1500 }, (_, n) => ann.cache(`n/${n}`, [n])));
  const topics = new Set();
  for await (const { topic } of ann.inspect("cache", { match: "n/+" })) topics.add(topic);
  assert.equal(topics.size, 1500);

  const ended = assert.rejects(bob.messages("a").next(), { code: "kicked" });
  assert.equal(await ann.kick("bob"), 1);
  await ended;
  assert.deepEqual([bob.status.state, bob.status.error.code], ["closed", "kicked"]);
});

test("a text message and a message without args are faults of the protocol", async (t) => {
  const fake = await startFakeBroker(t);
  const ann = openClient(t, fake.url);
  for (const [i, bytes] of ["hello", Uint8Array.of(5, 0x93, 4, 0, 0xa1, 0x61)].entries())
    (await until(() => fake.sockets[i])).send(bytes);
  await until(() => fake.sockets.length === 3);
  const errors = ann.statuses.flatMap(({ error }) => error ?? []);
  assert.deepEqual(
    errors.map(({ code }) => code),
    ["protocol", "protocol"],
  );
  assert.match(errors[0].message, /sent text/);
});
