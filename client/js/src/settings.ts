// settings.ts - the token and the will, which HELLO gives and which may change during a session.

import { CrierError, exceptionIn, explain } from "./errors.js";
import { Op } from "./frames.js";
import { cacheOptions } from "./owned.js";
import type { Session } from "./session.js";
import { checkTopic } from "./topics.js";
import type { ClientOptions, Will } from "./types.js";
import { copyArgs, encode } from "./values.js";

/** A HELLO has 64 KiB at most, and a token may take 8 of them. */
const MAX_WILL_SIZE = 55 << 10;

const RENEWAL_LEAD = 60_000;
const FIRST_RENEWAL_DELAY = 250;
const LONGEST_RENEWAL_DELAY = 30_000;
const LONGEST_TIMER = 2 ** 31 - 1;

/** If the broker refuses a change, that is reported, and the value that it last accepted stays. */
class Setting<T> {
  newest?: T;
  accepted?: T;
  inHello?: T;
  readonly #session: Session;
  readonly #send: () => void;

  constructor(session: Session, name: "token" | "will", onOutcome?: (hasChanged: boolean) => void) {
    this.#session = session;
    const accept = (value?: T) => {
      const hasChanged = value !== this.accepted;
      this.accepted = value;
      onOutcome?.(hasChanged);
    };
    this.#send = () => {
      const value = this.newest;
      const onReply = (error?: CrierError) => {
        if (!error) return accept(value);
        if (error.code === "in_doubt") return;
        if (this.newest === value) this.newest = this.accepted;
        session.fail(explain(error, `change the ${name}`));
        onOutcome?.(false);
      };
      try {
        session.require(name === "token" ? "auth" : "will");
        session.outbox.control(name === "token" ? Op.Auth : Op.Will, [value], onReply);
      } catch (error) {
        onReply(error as CrierError);
      }
    };
    session.hooks.on("hello", (options) => (options[name] = this.inHello = this.newest));
    // Resuming ignores HELLO's will. It takes HELLO's token, but an older AUTH may still be in the
    // stream. So only a new session makes a waiting change needless.
    session.hooks.on("welcome", (resumed) => {
      if (name === "token" || !resumed) accept(this.inHello);
      if (!resumed && this.inHello === this.newest) session.outbox.cancel(this.#send);
    });
  }

  set(value?: T): void {
    this.newest = value;
    this.#session.outbox.defer(this.#send);
  }
}

export class WillSetting {
  readonly #setting: Setting<unknown[]>;

  constructor(session: Session) {
    const setting = (this.#setting = new Setting<unknown[]>(session, "will"));
    session.hooks.on("revoked", ({ will: topic, error }) => {
      if (topic === undefined) return;
      if (setting.newest?.[0] === topic) setting.newest = undefined;
      setting.accepted = undefined;
      session.fail(explain(error, "keep a will for", topic));
    });
  }

  set(will: Will | null): void {
    if (!will) return this.#setting.set(undefined);
    checkTopic(will.topic);
    const fields = [
      will.topic,
      copyArgs(will.args ?? []),
      ...(will.cache ? [cacheOptions(will.cache)] : []),
    ];
    // In a HELLO the will lies two levels down, which counts towards the limit on nesting.
    if (encode([[fields]]).length > MAX_WILL_SIZE)
      throw new CrierError("too_large", "a will has 55 KiB at most");
    this.#setting.set(fields);
  }
}

/** Returns the time that a JSON Web Token has left, or NaN if that is not known. */
function lifetimeOf(token = ""): number {
  try {
    const claims = atob(token.split(".")[1]!.replaceAll("-", "+").replaceAll("_", "/"));
    const { exp, iat = NaN } = JSON.parse(claims) as { exp: number; iat?: number };
    // If the token seems to be issued later than now, or to be over, this machine's date is wrong.
    const now = Date.now() / 1000;
    return 1000 * (exp - (iat > now || exp <= now ? iat : now));
  } catch {
    return NaN;
  }
}

/** Keeps the token fresh, if the program has given a function that supplies tokens. */
export class TokenSetting {
  readonly #session: Session;
  readonly #setting: Setting<string>;
  readonly #supply?: () => string | Promise<string>;
  #timer?: ReturnType<typeof setTimeout>;
  /** The function has been called this often since it last gave a token that was of use. */
  #attempts = 0;

  /** This also begins to connect, as soon as there is a first token. */
  constructor(session: Session, token: ClientOptions["token"]) {
    this.#session = session;
    const setting = (this.#setting = new Setting<string>(session, "token", (hasChanged) => {
      if (hasChanged) this.#attempts = 0;
      const left = lifetimeOf(setting.newest);
      if (Number.isNaN(left)) clearTimeout(this.#timer);
      else this.#renewIn(Math.max(left - RENEWAL_LEAD, left / 2));
    }));
    session.hooks.on("refusal", () => {
      if (setting.newest !== setting.inHello) session.dialer.servers.onNewToken();
      else this.#renewIn(0);
    });
    session.hooks.on("end", () => clearTimeout(this.#timer));

    if (typeof token === "function") {
      this.#supply = token;
      this.#timer = setTimeout(() => void this.#renew());
    } else {
      setting.newest = token;
      session.dialer.dial();
    }
  }

  set(token: string): void {
    if (typeof token !== "string") throw new CrierError("bad_request", "a token must be a string");
    const { dialer } = this.#session;
    this.#setting.set(token);
    dialer.servers.onNewToken();
    dialer.dial();
  }

  /** The pause grows while the tokens are of no use, which spares the login service. */
  #renewIn(delay: number): void {
    if (!this.#supply || this.#session.status.state === "closed") return;
    const pause = Math.min(FIRST_RENEWAL_DELAY * 2 ** this.#attempts, LONGEST_RENEWAL_DELAY);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(
      () => void this.#renew(),
      Math.min(Math.max(delay, pause), LONGEST_TIMER),
    );
  }

  async #renew(): Promise<void> {
    const session = this.#session;
    this.#attempts++;
    try {
      this.set(await this.#supply!());
    } catch (cause) {
      const error = exceptionIn("the token function", cause);
      this.#renewIn(0);
      if (this.#setting.newest === undefined) session.setStatus({ state: "disconnected", error });
      else session.events.report(error);
    }
  }
}
