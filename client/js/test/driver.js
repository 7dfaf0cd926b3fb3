// driver.js - lets the scenarios of tests/clients drive this client. Their README has the contract.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import WebSocket from "ws";

// With the argument "crier/crier.min.js" this drives the build for browsers.
const { Client, CrierError } = await import(process.argv[2] ?? "crier");
globalThis.WebSocket = WebSocket;

const print = (event, fields) => process.stdout.write(JSON.stringify({ event, ...fields }) + "\n");
const milliseconds = (seconds) => (seconds === undefined ? undefined : Math.max(0, seconds * 1000));
const describe = (error) => ({ error: error.code, text: error.message, topic: error.topic });
const mapValues = (object, convert) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]));

function fromJson(value) {
  if (Array.isArray(value)) return value.map(fromJson);
  if (value === null || typeof value !== "object") return value;
  if ("int" in value) return BigInt(value.int);
  return "bytes" in value ? Buffer.from(value.bytes, "hex") : mapValues(value.map, fromJson);
}

function toJson(value) {
  if (Array.isArray(value)) return value.map(toJson);
  if (typeof value === "bigint") return { int: String(value) };
  if (value instanceof Uint8Array) return { bytes: Buffer.from(value).toString("hex") };
  return value !== null && typeof value === "object" ? { map: mapValues(value, toJson) } : value;
}

const toWill = (will) => will && { topic: will.topic, args: fromJson(will.args) };
const withJsonArgs = (message) => ({ ...message, args: toJson(message.args) });

/** The state of the client that is open. */
let client, frameTimer, giveToken, stores, storeFailure;
const handles = new Map();
const calls = new Map();
let lastCall = 0;

/** The first token is the one of `open`, and each later one comes from `set_token`. */
function supplyTokens(first) {
  let isFirst = true;
  return () => {
    if (isFirst) return ((isFirst = false), first);
    print("token_expiring");
    return new Promise((resolve) => (giveToken = resolve));
  };
}

function onStatus({ state, resumed, error }) {
  if (state === "connected") print(resumed ? "resumed" : "connected");
  else if (state === "stalled") print("stalled");
  else if (error) print("disconnected", describe(error));
}

function onError(error) {
  if (error.code === "exception") print("exception", { text: error.message });
  else if (error.code === "in_doubt") print("in_doubt", { count: error.count ?? 1 });
  else print("error", describe(error));
}

/** Frames keep to their schedule, as a display's do, however late a timer is. */
function runFrames(period) {
  const time = Math.floor(performance.now() / period) * period;
  client.frame(time);
  frameTimer = setTimeout(runFrames, time + period - performance.now() + 1, period);
}

const commands = {
  open({
    servers,
    name,
    key,
    token,
    ca_file,
    echo,
    linger,
    timeout,
    max_queue,
    will,
    frame_period,
  }) {
    client = new Client(servers, {
      name,
      key,
      echo,
      token: token && supplyTokens(token),
      linger: milliseconds(linger),
      timeout: milliseconds(timeout),
      maxQueue: max_queue,
      will: toWill(will),
      openSocket: ca_file && ((url) => new WebSocket(url, "crier", { ca: readFileSync(ca_file) })),
    });
    stores = new Set();
    giveToken = storeFailure = undefined;
    client.on("status", onStatus);
    client.on("gap", (count) => print("gap", { count: count ?? -1 }));
    client.on("error", onError);
    if (frame_period) runFrames(milliseconds(frame_period));
  },

  async close() {
    clearTimeout(frameTimer);
    await client.close({ timeout: 10_000 });
    await new Promise(setImmediate); // The rejections of open requests are printed first.
  },

  async sync() {
    const earlier = [...stores];
    await client.sync();
    await Promise.all(earlier);
    const failure = storeFailure;
    storeFailure = undefined;
    if (failure) throw failure;
  },

  subscribe({ id, pattern, replay, latest, meta, history, throws }) {
    const onMessage = (message) => {
      print("message", { of: id, ...withJsonArgs(message) });
      if (throws) throw new Error("on purpose");
    };
    handles.set(id, client.subscribe(pattern, onMessage, { replay, latest, meta, history }));
  },

  dispatch: ({ topic, args }) => client.dispatch(topic, fromJson(args)),

  /** A refusal by the library itself is this command's result, and one by the broker an event. */
  async cache({ topic, args, ttl, announce, owned, history }) {
    const stored = client.cache(topic, fromJson(args), {
      ttl: milliseconds(ttl),
      announce,
      owned,
      history,
    });
    await Promise.race([stored, new Promise(setImmediate)]);
    const store = stored
      .catch((error) => {
        storeFailure ??= error;
        onError(error);
      })
      .finally(() => stores.delete(store));
    stores.add(store);
  },

  async cache_if({ topic, args, version }) {
    return { version: await client.cache(topic, fromJson(args), { ifVersion: version }) };
  },

  async pull({ topic, keep, quiet }) {
    const entry = await client.pull(topic, { keep, quiet });
    return entry ? withJsonArgs(entry) : { error: "not_found", text: "nothing is cached there" };
  },

  async increment({ topic }) {
    return { args: toJson(await client.update(topic, ([count = 0]) => [count + 1])) };
  },

  async call({ topic, args, timeout, retry }) {
    return {
      args: toJson(
        await client.call(topic, fromJson(args), { timeout: milliseconds(timeout), retry }),
      ),
    };
  },

  serve({ id, pattern, concurrency, throws }) {
    const onCall = ({ topic, args, sender }) => {
      const call = ++lastCall;
      print("call", { of: id, call, topic, args: toJson(args), sender });
      if (throws) throw new Error("on purpose");
      return new Promise((resolve, reject) => calls.set(call, { resolve, reject }));
    };
    handles.set(id, client.serve(pattern, onCall, { concurrency }));
  },

  answer({ call, args, failure }) {
    if (failure === undefined) calls.get(call).resolve(fromJson(args));
    else calls.get(call).reject(new CrierError("failed", failure));
    return new Promise(setImmediate); // The answer is with the library before the next command.
  },

  watch({ id, pattern }) {
    const onEvent = ({ type, entry }) =>
      type !== "failed" && print(type, { of: id, ...(entry && withJsonArgs(entry)) });
    handles.set(id, client.watch(pattern, onEvent));
  },

  mirror: ({ of }) => ({
    entries: mapValues(Object.fromEntries(handles.get(of).entries), ({ args }) => toJson(args)),
  }),
  cancel: ({ of }) => handles.get(of).close(),
  set_will: ({ will }) => client.setWill(toWill(will)),

  set_token({ token }) {
    if (giveToken) giveToken(token);
    else client.setToken(token);
    giveToken = undefined;
    return new Promise(setImmediate); // The token is with the library before the next command.
  },
};

async function run(command) {
  try {
    print("result", { id: command.id, ...(await commands[command.do](command)) });
  } catch (error) {
    if (!(error instanceof CrierError)) throw error;
    print("result", { id: command.id, ...describe(error) });
  }
}

print("ready", { transports: ["ws", "wss"] });
for await (const line of createInterface({ input: process.stdin })) void run(JSON.parse(line));
process.exit(0);
