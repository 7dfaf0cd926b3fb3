// dialer.ts - keeps a connection to one of the servers, and tries again after each failure.

import { openSocket } from "#socket";
import { Connection, type ConnectionHandlers } from "./connection.js";
import { CrierError } from "./errors.js";
import { Servers } from "./servers.js";
import type { Socket } from "./types.js";

export class Dialer {
  readonly servers: Servers;
  /** The connection that is open or being opened. */
  connection?: Connection;
  readonly #timeout: number;
  readonly #handlers: ConnectionHandlers;
  readonly #openSocket: (url: string) => Socket;
  #timer?: ReturnType<typeof setTimeout>;
  #isStopped = false;

  constructor(
    addresses: string | readonly string[],
    timeout: number,
    handlers: ConnectionHandlers,
    open = openSocket,
  ) {
    this.servers = new Servers(addresses);
    this.#timeout = timeout;
    this.#handlers = handlers;
    this.#openSocket = open;
  }

  /** Connects when the current server is due, unless there is a connection already. */
  dial(): void {
    if (this.connection || this.#isStopped) return;
    clearTimeout(this.#timer);
    // A wait without end is cut into short ones, whose timers keep a Node process alive.
    const wait = this.servers.current.due - performance.now();
    this.#timer = setTimeout(
      () => (wait > 1000 ? this.dial() : this.#connect()),
      Math.max(0, Math.min(wait, 1000)),
    );
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
    this.connection?.close();
  }

  #connect(): void {
    const onFailure = (error: CrierError) => {
      this.connection = undefined;
      this.#handlers.onFailure(error);
      this.dial();
    };
    try {
      const socket = this.#openSocket(this.servers.current.url);
      this.connection = new Connection(socket, this.#timeout, { ...this.#handlers, onFailure });
    } catch (cause) {
      // A browser throws for a bad port, and for ws:// on a secure page.
      onFailure(new CrierError("connect", String(cause)));
    }
  }
}
