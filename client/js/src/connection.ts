// connection.ts - one WebSocket, from which frames come until it fails or falls silent.
//
// Silence is counted in ticks, not read from a clock. A tab that slept missed its ticks too, so
// its own pause is never taken for a dead broker.

import { CrierError, protocolError } from "./errors.js";
import { type Frame, FrameReader } from "./frames.js";
import type { Socket } from "./types.js";

/** The broker expects an ACK within a second. */
const LONGEST_TICK = 500;

export interface ConnectionHandlers {
  onOpen(): void;
  /** This may throw a CrierError, which fails the connection. */
  onFrame(frame: Frame, size: number): void;
  onTick(period: number, silence: number): void;
  onFailure(error: CrierError): void;
}

export class Connection {
  readonly reader = new FrameReader();
  readonly #socket: Socket;
  readonly #timeout: number;
  /** A closed connection has no handlers. */
  #handlers?: ConnectionHandlers;
  #isOpen = false;
  #silence = 0;
  #timer?: ReturnType<typeof setTimeout>;

  constructor(socket: Socket, timeout: number, handlers: ConnectionHandlers) {
    this.#socket = socket;
    this.#timeout = timeout;
    this.#handlers = handlers;
    // Node's default is a Buffer, which spares a copy.
    if (socket.binaryType === "blob") socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => {
      this.#isOpen = true;
      this.#silence = 0;
      this.#handlers?.onOpen();
    });
    socket.addEventListener("message", (event: { data?: unknown }) => this.#read(event.data));
    // Node names the cause. A browser hides it from the page, and shows it in its console.
    const onEnd = ({ message, error }: { message?: string; error?: { code?: string } }) => {
      const guess = this.#isOpen
        ? "the connection was closed"
        : "no broker answered, or it does not allow this page's origin";
      this.#fail(new CrierError("connect", message || error?.code || guess));
    };
    socket.addEventListener("error", onEnd);
    socket.addEventListener("close", onEnd);
    this.restartTicks();
  }

  write(bytes: Uint8Array): void {
    this.#socket.send(bytes);
  }

  close(): void {
    this.#handlers = undefined;
    clearTimeout(this.#timer);
    // Node's close() would keep the process alive while it waits for a peer that may be dead.
    if (this.#socket.terminate) this.#socket.terminate();
    else this.#socket.close();
  }

  /**
   * In a hidden tab, a timer that a chain of timers has set may wait a whole minute. One that a
   * message has set waits a second at most, so each answer to a heartbeat calls this.
   */
  restartTicks(): void {
    const period = Math.min(this.#timeout / 8, LONGEST_TICK);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.restartTicks();
      this.#silence += period;
      if (this.#silence <= this.#timeout) this.#handlers?.onTick(period, this.#silence);
      else this.#fail(new CrierError("connect", `the broker said nothing in ${this.#timeout} ms`));
    }, period);
  }

  #read(data: unknown): void {
    this.#silence = 0;
    try {
      if (typeof data === "string") throw protocolError("it sent text");
      // A Buffer's slice() makes no copy, so the decoder must get a plain Uint8Array.
      const { buffer = data as ArrayBuffer, byteOffset, byteLength } = data as Partial<Uint8Array>;
      this.reader.read(new Uint8Array(buffer, byteOffset, byteLength), (frame, size) =>
        this.#handlers?.onFrame(frame, size),
      );
    } catch (error) {
      this.#fail(error instanceof CrierError ? error : protocolError(String(error)));
    }
  }

  #fail(error: CrierError): void {
    const handlers = this.#handlers;
    this.close();
    handlers?.onFailure(error);
  }
}
