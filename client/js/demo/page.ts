// page.ts - shows a room of crier-patrol live. crier-patrol(6) describes the topics.
//
// Any player may have sent a message. So args are checked before they are used, and text enters the
// page only as textContent.

import { Client, isLevel } from "crier";
import { Arena, colorOf } from "./arena.js";

const CHAT_LINES = 30;
const CHAT_TTL = 3_600_000;

const query = new URLSearchParams(location.search);
const room = `patrol/${query.get("room") ?? "lobby"}`;
const wantedName = query.get("name") ?? "";
const me = isLevel(wantedName) ? wantedName : `guest-${Math.floor(Math.random() * 1000)}`;
const bus = new Client(query.get("server") ?? "ws://127.0.0.1:7478", {
  name: me,
  linger: 5000,
  observer: true,
});

const byId = (id: string) => document.getElementById(id)!;
const playerOf = (topic: string) => topic.split("/")[2]!;
const toText = (value: unknown) =>
  typeof value === "string" || typeof value === "number" ? String(value) : "";

function element(tag: string, text: unknown, ...children: Node[]): HTMLElement {
  const node = document.createElement(tag);
  node.textContent = toText(text);
  node.append(...children);
  return node;
}

function nameTag(name: unknown): HTMLElement {
  const node = element("b", name);
  node.style.color = colorOf(toText(name));
  return node;
}

// The connection.

bus.on("status", ({ state, server, error }) => {
  byId("status").dataset.state = state;
  byId("status").textContent = error?.message ?? `${state} · ${server}`;
});

// Who is online. Our own entry lasts as long as this page, and makes the games send their moves.

let havePlayersChanged = false;
const players = bus.watch(`${room}/+/+`, () => (havePlayersChanged = true));
bus.cache(`${room}/${me}/here`, [], { owned: true }).catch(console.error);
let chosen: string | undefined;

function showPlayers(): void {
  const field = (name: string, leaf: string) =>
    players.entries.get(`${room}/${name}/${leaf}`)?.args[0];
  const names = [...players.entries.keys()]
    .filter((topic) => topic.endsWith("/here"))
    .map(playerOf)
    .sort();
  arena.followed =
    names.find((name) => name === chosen) ?? names.find((name) => field(name, "status"));

  const rows = names.map((name) => {
    const status = element("small", field(name, "status") ?? "watching");
    const button = element(
      "button",
      "",
      nameTag(name),
      status,
      element("span", field(name, "score")),
    );
    button.ariaPressed = String(name === arena.followed);
    button.onclick = () => {
      chosen = name;
      showPlayers();
    };
    return element("li", "", button);
  });
  byId("online").replaceChildren(...rows);
  byId("caption").textContent = arena.followed
    ? `These are ${arena.followed}'s guards. Choose a player to see theirs.`
    : "";
}

// The top ten.

const top = bus.watch(`${room}/top`, () => {
  const records = top.entries.get(`${room}/top`)?.args.filter(Array.isArray).slice(0, 10) ?? [];
  byId("top").replaceChildren(
    ...records.map(([name, score]) => element("li", "", nameTag(name), element("span", score))),
  );
});

// The chat. Its history comes again after a gap of unknown size.

const chat = byId("chat");
const input = byId("line") as HTMLInputElement;
input.placeholder = `Chat as ${me}`;

bus.on("gap", (count) => count === null && chat.replaceChildren());
bus.subscribe(
  `${room}/chat`,
  ({ sender, args }) => {
    chat.append(
      element(
        "li",
        "",
        nameTag(sender),
        element("span", toText(args[0]).slice(0, input.maxLength)),
      ),
    );
    if (chat.children.length > CHAT_LINES) chat.firstChild?.remove();
    chat.scrollTop = chat.scrollHeight;
  },
  { history: CHAT_LINES },
);
byId("say").onsubmit = (event) => {
  event.preventDefault();
  const line = input.value;
  input.value = "";
  bus
    .cache(`${room}/chat`, [line], { announce: true, history: CHAT_LINES, ttl: CHAT_TTL })
    .catch((error: Error) => {
      chat.append(
        element("li", "", element("small", `"${line}" may not have arrived: ${error.message}`)),
      );
    });
};

// The game. A position is worthless once a newer one exists, which `latest` tells the broker.

const arena = new Arena(byId("arena") as HTMLCanvasElement);
const isHere = (topic: string) => players.entries.has(`${room}/${playerOf(topic)}/here`);

bus.subscribe(
  `${room}/+/posture`,
  ({ topic, args: [, x, , z, heading] }) =>
    isHere(topic) && arena.movePlayer(playerOf(topic), x, z, heading),
  { latest: true },
);
bus.subscribe(
  `${room}/+/guards`,
  ({ topic, args }) => playerOf(topic) === arena.followed && arena.moveGuards(args),
  { latest: true },
);

requestAnimationFrame(function drawFrame(time) {
  bus.frame(time);
  if (havePlayersChanged) showPlayers();
  havePlayersChanged = false;
  arena.draw(time);
  requestAnimationFrame(drawFrame);
});
