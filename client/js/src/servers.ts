// servers.ts - which address to try next, and when.

import { CrierError } from "./errors.js";

const MAX_SERVERS = 64;
const FIRST_DELAY = 20;
const LONGEST_DELAY = 2000;
const DELAY_AFTER_DENIAL = 60_000; // Only a change to the broker's users can help.

export interface Server {
  readonly url: string;
  /** When to try it next, by performance.now(). */
  due: number;
  failures: number;
  error?: CrierError;
  /** The program has heard this cause already. */
  reported?: string;
}

export function refusesToken(error?: CrierError): boolean {
  return error?.code === "denied" || error?.code === "expired";
}

function backoff(failures: number): number {
  return Math.min(FIRST_DELAY * 2 ** failures, LONGEST_DELAY);
}

/** Waits between half the delay and all of it, so that a broker's clients do not return at once. */
function postpone(server: Server, delay: number): void {
  server.due = performance.now() + (delay * (1 + Math.random())) / 2;
}

export class Servers {
  current: Server;
  readonly #all: Server[];
  /** This many connections in a row were lost for another cause than the network. */
  #losses = 0;

  constructor(addresses: string | readonly string[]) {
    const urls = String(addresses).split(",");
    if (urls.length > MAX_SERVERS)
      throw new CrierError("bad_request", "there are over 64 addresses");
    this.#all = urls.map((text) => {
      const url = text.trim();
      if (!/^wss?:\/\/[^/\s]/i.test(url))
        throw new CrierError(
          "bad_request",
          `"${url}" is not an address like ws://host:port or wss://host`,
        );
      return { url, due: 0, failures: 0 };
    });
    this.current = this.#all[0]!;
  }

  /** The reason why every server refuses the token, if they all do. */
  get refusal(): CrierError | undefined {
    return this.#all.every((server) => refusesToken(server.error)) ? this.current.error : undefined;
  }

  get haveAllFailed(): boolean {
    return this.#all.every((server) => server.failures > 0);
  }

  onConnected(): void {
    for (const server of this.#all) {
      server.failures = 0;
      server.error = server.reported = undefined;
    }
  }

  /** The same server comes first again, because it has our session. */
  onLost(error: CrierError): void {
    this.#losses = error.code === "connect" ? 0 : this.#losses + 1;
    postpone(this.current, backoff(this.#losses));
  }

  onFailed(error: CrierError): void {
    const server = this.current;
    server.error = error;
    server.failures++;
    // Only a new token can help an expired one.
    if (error.code === "expired") server.due = Infinity;
    else postpone(server, error.code === "denied" ? DELAY_AFTER_DENIAL : backoff(server.failures));
    this.#chooseFirstDue();
  }

  /** The back-off still grows, in case the program answers each refusal with another bad token. */
  onNewToken(): void {
    for (const server of this.#all) {
      if (!refusesToken(server.error)) continue;
      server.error = server.reported = undefined;
      postpone(server, backoff(server.failures));
    }
  }

  /** Once every server has failed, returns those whose causes the program has not heard. */
  takeUnreported(): Server[] {
    const news = this.#all.filter(
      (server) => this.haveAllFailed && server.error && server.error.message !== server.reported,
    );
    for (const server of news) server.reported = server.error?.message;
    return news;
  }

  #chooseFirstDue(): void {
    this.current = this.#all.reduce((first, server) => (server.due < first.due ? server : first));
  }
}
