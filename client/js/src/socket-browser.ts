// socket-browser.ts - the WebSocket everywhere but in Node.

import type { Socket } from "./types.js";

export function openSocket(url: string): Socket {
  return new WebSocket(url, "crier");
}
