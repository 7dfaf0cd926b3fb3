// The demo's page, and through it the build for browsers, in a real Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { chromium } from "playwright-core";
import { startDemo } from "../demo/demo.js";
import { FrameReader } from "../dist/frames.js";
import { Program, until } from "../tools/programs.js";
import { openClient } from "./support.js";

const PACE = 20;
const HOSTILE = "<img src=x onerror=alert(1)>";
const BOTS = ["ann", "bob", "cat", "dan", "eve"];

/** This runs in the page. It keeps what the last frame drew: the names' places, and the guards. */
function spyOnCanvas() {
  const pen = globalThis.CanvasRenderingContext2D.prototype;
  const spy = (method, note) => {
    const original = pen[method];
    pen[method] = function (...args) {
      note(this, ...args);
      return original.apply(this, args);
    };
  };
  spy("clearRect", () => (globalThis.drawn = { names: {}, guards: 0 }));
  spy("fillText", (pen, name) => (globalThis.drawn.names[name] = String(pen.getTransform())));
  spy("arc", (_pen, _x, _z, radius) => (globalThis.drawn.guards += radius === 0.36));
}

/** This runs in a tab too. */
async function runFrameLoop(url) {
  const { connect } = await import("/crier.min.js");
  const bus = await connect(url);
  globalThis.heard = [];
  await bus.subscribe("numbers", ({ args }) => globalThis.heard.push(args[0])).ready;
  globalThis.requestAnimationFrame(function onFrame(time) {
    bus.frame(time);
    globalThis.requestAnimationFrame(onFrame);
  });
}

test("the page", async (t) => {
  const demo = await startDemo();
  t.after(() => demo.stop());
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath });
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 900, height: 600 } });
  page.setDefaultTimeout(60_000);

  const faults = [];
  let loads = 0;
  page.on("pageerror", (error) => faults.push(error));
  page.on("dialog", (dialog) => faults.push(dialog.message()));
  page.on("load", () => loads++);
  await page.addInitScript(spyOnCanvas);
  await page.goto(`${demo.address}&name=guest`);

  const texts = (selector) => page.locator(selector).allTextContents();
  const shows = (selector, expected) =>
    until(
      async () => String(await texts(selector)) === String(expected),
      () => `${selector} to show ${expected}`,
    );
  const stateIs = (state) => page.waitForSelector(`#status[data-state=${state}]`);
  async function showsMovement(name) {
    const place = async () => {
      const drawn = await page.evaluate(() => globalThis.drawn);
      return drawn?.guards === 8 && drawn.names[name];
    };
    const first = await until(place);
    await until(async () => ![first, false, undefined].includes(await place()));
  }

  await t.test("shows a running game", async () => {
    await stateIs("connected");
    await shows("#online b", [...BOTS, "guest"]);
    await showsMovement("ann");
    await page.waitForSelector("#top li");
    await page
      .getByText(/was caught, with/)
      .first()
      .waitFor();
  });

  await t.test("sends a line of chat", async (t) => {
    const lines = openClient(t, demo.broker.url).messages("patrol/lobby/chat", { meta: true });
    await lines.ready;
    await page.fill("#line", "hello");
    await page.keyboard.press("Enter");
    for await (const { sender, args } of lines)
      if (sender === "guest") return assert.deepEqual(args, ["hello"]);
  });

  await t.test("shows a player's text as text, and survives nonsense", async (t) => {
    const mallory = openClient(t, demo.broker.url, { name: HOSTILE });
    const topic = (leaf) => `patrol/lobby/${HOSTILE}/${leaf}`;
    await mallory.cache(topic("here"), [], { owned: true });
    await mallory.cache(topic("status"), [HOSTILE]);
    await mallory.cache(topic("score"), [{ toString: 1 }]);
    await mallory.update("patrol/lobby/top", () => [[HOSTILE, 999], null, [{}, {}]]);
    await page.locator("#online button", { hasText: HOSTILE }).dispatchEvent("click");
    mallory.dispatch(topic("posture"), [0, NaN, 0, "z", {}]);
    mallory.dispatch(topic("guards"), [null, ["x"], 7]);
    mallory.dispatch("patrol/lobby/chat", [JSON.parse('{"__proto__": 1}')]);
    await mallory.cache("patrol/lobby/chat", [HOSTILE], { announce: true });

    for (const list of ["#online", "#top", "#chat", "#caption"])
      await page.locator(list, { hasText: HOSTILE }).waitFor();
    assert.equal(await page.locator("img").count(), 0);
    await mallory.close();
  });

  await t.test("recovers from a sleep, with nothing missing or repeated", async (t) => {
    const bob = openClient(t, demo.broker.url, { name: "waker" });
    const isGuestConnected = async () => {
      for await (const { name, connected } of bob.inspect("clients"))
        if (name === "guest") return connected;
    };
    const tab = await page.context().newCDPSession(page);
    await tab.send("Debugger.enable");
    await tab.send("Debugger.pause");
    await until(async () => !(await isGuestConnected()));
    await bob.cache("patrol/lobby/chat", ["wake up"], { announce: true });
    await tab.detach();

    await shows("#chat li:has-text('wake up') b", ["waker"]);
    await stateIs("connected");
    await shows("#online b", [...BOTS, "guest"]);
  });

  await t.test("is right again after the broker's restart, without a reload", async () => {
    await demo.broker.stop("SIGKILL");
    await stateIs("disconnected");
    await demo.bots.pop().stop("SIGKILL");
    await demo.broker.start();

    await stateIs("connected");
    await shows("#online b", [...BOTS.slice(0, -1), "guest"]);
    await shows("#chat li:has-text('wake up'), #top li:has-text('onerror')", []);
    await showsMovement("bob");
    assert.equal(loads, 1);
  });

  assert.deepEqual(faults, []);
  await page.close();

  // Only even frames are paced, so this tab draws nothing that could delay one.
  await t.test("a frame loop is paced, and still hears every message", async (t) => {
    const tab = await browser.newPage();
    const reader = new FrameReader();
    const periods = [];
    const onFrame = ([op, , , period]) => op === PACE && periods.push(period);
    tab.on("websocket", (socket) =>
      socket.on("framesent", ({ payload }) => reader.read(payload, onFrame)),
    );
    await tab.goto(new URL("/style.css", demo.address).href);
    await tab.evaluate(runFrameLoop, demo.broker.url);
    await until(() => periods.some((period) => Math.abs(period - 1e6 / 60) < 500));

    const bob = openClient(t, demo.broker.url);
    const numbers = [...Array(20).keys()];
    for (const number of numbers) bob.dispatch("numbers", [number]);
    await until(() => tab.evaluate(() => globalThis.heard.length >= 20));
    assert.deepEqual(await tab.evaluate(() => globalThis.heard), numbers);
  });
});

test("the demo's command prints the page's address, and stops all that it started", async () => {
  const demo = new Program(process.execPath, ["demo/run.js"]);
  const [address, port] = await demo.printed(/http:\S+server=ws:\S+:(\d+)(?=\n)/);
  assert.match(await (await fetch(address)).text(), /<canvas/);
  assert.equal((await fetch(new URL("/package.json", address))).status, 404);

  const isBrokerUp = () => fetch(`http://127.0.0.1:${port}/healthz`).then(Boolean, () => false);
  assert.ok(await isBrokerUp());
  await demo.stop();
  await until(async () => !(await isBrokerUp()));
});
