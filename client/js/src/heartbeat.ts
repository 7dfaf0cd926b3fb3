// heartbeat.ts - the regular PINGs, and noticing that the broker has stalled.

import { Op } from "./frames.js";
import type { Outbox } from "./outbox.js";

const PINGS_PER_TIMEOUT = 4;

export class Heartbeat {
  readonly #outbox: Outbox;
  readonly #timeout: number;
  readonly #onStall: () => void;
  readonly #onAnswer: (roundTrip: number) => void;
  #sincePing = 0;
  #awaitsAnswer = false;

  constructor(
    outbox: Outbox,
    timeout: number,
    onStall: () => void,
    onAnswer: (roundTrip: number) => void,
  ) {
    this.#outbox = outbox;
    this.#timeout = timeout;
    this.#onStall = onStall;
    this.#onAnswer = onAnswer;
  }

  onTick(period: number, silence: number): void {
    if ((this.#sincePing += period) >= this.#timeout / PINGS_PER_TIMEOUT) this.#ping();
    if (silence > this.#timeout / 2) this.#onStall();
  }

  #ping(): void {
    const outbox = this.#outbox;
    const sentAt = performance.now();
    this.#sincePing = 0;
    // The last answer may be behind a backlog, but the broker still wants to hear from us.
    if (this.#awaitsAnswer) return void outbox.control(Op.Ping, []);
    this.#awaitsAnswer = true;
    outbox.control(Op.Ping, [], (error) => {
      this.#awaitsAnswer = false;
      if (!error) this.#onAnswer(performance.now() - sentAt);
    });
  }
}
