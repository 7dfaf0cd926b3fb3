// bench.js - messages per second of this client with crierd, and of NATS's client with nats-server.
//
// Each side has its default settings, and a sender and a receiver in this one process. crier runs
// over WebSocket with a resumable session. NATS runs over WebSocket, as it must in a browser, and
// over TCP, which is its default in Node. The sides take turns, and each figure is a median.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as nats from "@nats-io/transport-node";
import { connect } from "crier";
import WebSocket from "ws";
import { Broker, Program } from "../tools/programs.js";

const ROUNDS = 9;
const SECONDS_PER_ROUND = 0.3;

/** The sender waits for its server after this many messages, so that no queue grows. */
const BATCH = 2000;
const CALLS_AT_ONCE = 100;

const BYTES = new Uint8Array(64).fill(7);
const POSE = { name: "ann", x: 12.5, y: 0.25, z: -3.75, heading: 1.5, score: 7 };

async function openCrier() {
  const broker = await new Broker().start();
  const [sender, receiver] = await Promise.all([connect(broker.url), connect(broker.url)]);
  const side = {
    received: 0,
    sendBytes: () => sender.dispatch("bytes", [BYTES]),
    sendPose: () => sender.dispatch("pose", [POSE]),
    call: () =>
      sender
        .call("echo", [BYTES])
        .then(([data]) => (side.received += data.length === BYTES.length)),
    flush: () => sender.sync().then(() => receiver.sync()),
    close: () => Promise.all([sender.close(), receiver.close()]).then(() => broker.stop()),
  };
  receiver.subscribe(
    "bytes",
    ({ args }) => void (side.received += args[0].length === BYTES.length),
  );
  receiver.subscribe("pose", ({ args }) => void (side.received += args[0].score === POSE.score));
  receiver.serve("echo", ({ args }) => args, { concurrency: CALLS_AT_ONCE });
  await side.flush();
  return side;
}

async function openNats(connectNats, addressLine) {
  const folder = mkdtempSync(join(tmpdir(), "crier-bench-"));
  const config = join(folder, "nats.conf");
  writeFileSync(
    config,
    'host: "127.0.0.1"\nport: -1\nwebsocket { host: "127.0.0.1", port: -1, no_tls: true }\n',
  );
  const server = new Program("nats-server", ["--config", config]);
  const [, servers] = await server.printed(addressLine);
  rmSync(folder, { recursive: true });

  const [sender, receiver] = await Promise.all([
    connectNats({ servers }),
    connectNats({ servers }),
  ]);
  const side = {
    version: sender.info.version,
    received: 0,
    sendBytes: () => sender.publish("bytes", BYTES),
    sendPose: () => sender.publish("pose", JSON.stringify(POSE)),
    call: () =>
      sender
        .request("echo", BYTES)
        .then(({ data }) => (side.received += data.length === BYTES.length)),
    flush: () => sender.flush().then(() => receiver.flush()),
    close: () => Promise.all([sender.close(), receiver.close()]).then(() => server.stop()),
  };
  receiver.subscribe("bytes", {
    callback: (_, { data }) => void (side.received += data.length === BYTES.length),
  });
  receiver.subscribe("pose", {
    callback: (_, message) => void (side.received += message.json().score === POSE.score),
  });
  receiver.subscribe("echo", { callback: (_, message) => void message.respond(message.data) });
  await side.flush();
  return side;
}

async function sendBatch(side, send) {
  for (let i = 0; i < BATCH; i++) send();
  await side.flush();
  return BATCH;
}

/** Each workload does one step, and returns the number of messages in it. */
const WORKLOADS = {
  "64 bytes": (side) => sendBatch(side, side.sendBytes),
  "an object of 6 fields": (side) => sendBatch(side, side.sendPose),
  "calls, 100 at once": async (side) =>
    (await Promise.all(Array.from({ length: CALLS_AT_ONCE }, side.call))).length,
};

async function measure(side, step) {
  const began = performance.now();
  let sent = (side.received = 0);
  while (performance.now() - began < SECONDS_PER_ROUND * 1000) sent += await step(side);
  assert.equal(side.received, sent);
  return sent / ((performance.now() - began) / 1000);
}

const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];
globalThis.WebSocket = WebSocket; // Both clients use the same one.
const sides = [
  await openCrier(),
  await openNats(nats.wsconnect, /websocket clients on (\S+)\n/),
  await openNats(nats.connect, /client connections on (\S+)\n/),
];
const table = {};
for (const [name, step] of Object.entries(WORKLOADS)) {
  const rates = sides.map(() => []);
  for (const side of sides) await measure(side, step); // This warms the compiler up.
  for (let round = 0; round < ROUNDS; round++)
    for (const [i, side] of sides.entries()) rates[i].push(await measure(side, step));
  const [crier, overWebSocket, overTcp] = rates.map((values) => Math.round(median(values)));
  const ratio = Number((crier / Math.max(overWebSocket, overTcp)).toFixed(2));
  table[name] = {
    crier,
    "NATS, WebSocket": overWebSocket,
    "NATS, TCP": overTcp,
    "ratio to the best": ratio,
  };
}
console.log(
  `Messages received per second, in Node ${process.version}, with nats-server ${sides[1].version}:`,
);
console.table(table);
await Promise.all(sides.map((side) => side.close()));
