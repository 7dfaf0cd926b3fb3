// support.js - what the tests share. Everything that a test starts here ends with that test.

import { once } from "node:events";
import { Client } from "crier";
import { WebSocketServer } from "ws";
import { encodeFrame, FrameReader } from "../dist/frames.js";
import { Broker } from "../tools/programs.js";

/** Returns a client that keeps its errors, gaps and statuses in arrays. */
export function openClient(t, servers, options = {}) {
  // The timeout is so long that a busy machine breaks no connection.
  const client = new Client(servers, { timeout: 60_000, ...options });
  const heard = { errors: [], gaps: [], statuses: [] };
  client.on("error", (error) => heard.errors.push(error));
  client.on("gap", (count) => heard.gaps.push(count));
  client.on("status", (status) => heard.statuses.push(status));
  t.after(() => client.close({ timeout: 0 }));
  return Object.assign(client, heard);
}

export async function startBroker(t, ...flags) {
  const broker = await new Broker().start(...flags);
  t.after(() => broker.stop("SIGKILL"));
  return broker;
}

/** Starts a broker, and returns it with two connected clients. */
export async function startPair(t, options) {
  const broker = await startBroker(t);
  const ann = openClient(t, broker.url, { name: "ann", ...options });
  const bob = openClient(t, broker.url, { name: "bob" });
  await Promise.all([ann.sync(), bob.sync()]);
  return { broker, ann, bob };
}

/** Plays a broker that accepts HELLO, and through whose `sockets` a test can send anything. */
export async function startFakeBroker(t) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const fake = { url: `ws://127.0.0.1:${server.address().port}`, sockets: [] };
  server.on("connection", (socket) => {
    const reader = new FrameReader();
    const onFrame = (frame) => {
      if (frame[0] !== 1) return;
      socket.send(encodeFrame([64, 1, { max_frame: 1 << 20 }]));
      fake.sockets.push(socket);
    };
    socket.on("message", (data) => reader.read(new Uint8Array(data), onFrame));
  });
  t.after(() => server.close());
  return fake;
}
