// socket-node.ts - the WebSocket in Node. Before version 22 Node has none, and since then its own
// does not say why a connection failed.

import WebSocket from "ws";
import type { Socket } from "./types.js";

export function openSocket(url: string): Socket {
  return new WebSocket(url, "crier", { perMessageDeflate: false });
}
