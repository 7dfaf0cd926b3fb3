// demo.js - starts a broker, five bots, a commentator for the chat, and a server for the page.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect } from "crier";
import { Broker, PATROL, Program } from "../tools/programs.js";

const BOTS = { ann: 1, bob: 14, cat: 26, dan: 3, eve: 8 };

const FILES = new Map([
  ["/", ["index.html", "text/html"]],
  ["/style.css", ["style.css", "text/css"]],
  ["/page.js", ["dist/page.js", "text/javascript"]],
  ["/arena.js", ["dist/arena.js", "text/javascript"]],
  ["/crier.min.js", ["../dist/crier.min.js", "text/javascript"]],
]);

async function serveFile(request, response) {
  const [file, type] = FILES.get(request.url.split("?")[0]) ?? [];
  if (!file) return response.writeHead(404).end();
  const body = await readFile(new URL(file, import.meta.url));
  response.writeHead(200, { "Content-Type": `${type}; charset=utf-8` }).end(body);
}

async function startCommentator(url) {
  const bus = await connect(url, { name: "crier" });
  const say = (line) =>
    bus.cache("patrol/lobby/chat", [line], { announce: true, history: 30, ttl: 3_600_000 });
  bus.subscribe("patrol/lobby/+/gameover", ({ topic, args: [score, reason] }) => {
    const points = score === 1 ? "1 point" : `${score} points`;
    return reason === "caught" && say(`${topic.split("/")[2]} was caught, with ${points}.`);
  });
  await say("Hear ye! Slip away from a guard to score.");
  return bus;
}

export async function startDemo() {
  const broker = await new Broker().start();
  const commentator = await startCommentator(broker.url);
  const bots = Object.entries(BOTS).map(
    ([name, seed]) =>
      new Program(PATROL, [
        "--server",
        broker.tcpAddress,
        "--bot",
        "--headless",
        "--name",
        name,
        "--seed",
        String(seed),
      ]),
  );
  const server = createServer(serveFile).listen(0, "127.0.0.1");
  await once(server, "listening");

  return {
    broker,
    bots,
    address: `http://127.0.0.1:${server.address().port}/?server=${broker.url}`,
    async stop() {
      server.close();
      server.closeAllConnections();
      await Promise.all([commentator.close(), ...bots.map((bot) => bot.stop())]);
      await broker.stop();
    },
  };
}
