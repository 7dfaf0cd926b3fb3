// session.ts - beginning, resuming and ending sessions, and acting on the broker's frames.
//
// Subscriptions, watches, services and settings are built on this class, which knows none of them:
// they listen to `hooks`, and take their frames from `receivers`.

import { Dialer } from "./dialer.js";
import { Emitter, ProgramEvents } from "./emitter.js";
import { CrierError, explain, oldBrokerError, protocolError } from "./errors.js";
import { encodeFrame, type Frame, Op } from "./frames.js";
import { Heartbeat } from "./heartbeat.js";
import { Outbox, type Task } from "./outbox.js";
import { refusesToken } from "./servers.js";
import type { ClientOptions, Status } from "./types.js";

const PROTOCOL_VERSION = 1;
const ACK_AFTER_BYTES = 64 << 10;

/** The broker's frames may be this much longer than its limit on the frames of clients. */
const FRAME_ALLOWANCE = 1 << 10;

/** With id 0 these errors close the connection. Others refuse a DISPATCH, or revoke a right. */
const FATAL_CODES = /^(bad_frame|expired|kicked|overloaded|replaced|shutting_down|too_large)$/;

export type Feature = "meta" | "call" | "watch" | "will" | "auth" | "pace";

interface Welcome {
  max_frame?: number;
  max_send?: number;
  features?: string[];
  session?: Uint8Array | null;
  resumed?: boolean;
  received?: number;
}

/** The details of an ERROR: which right was revoked, or how far a stopping broker read. */
interface Details {
  subscribe?: string;
  watch?: number;
  serve?: string;
  will?: string;
  received?: number;
}

interface Hooks {
  /** A HELLO is about to be sent, and listeners may add to its options. */
  hello: Record<string, unknown>;
  /** The broker has accepted that HELLO. The value says whether it resumed the session. */
  welcome: boolean;
  /** The session is over, and all that the broker kept for it is gone. */
  sessionEnd: undefined;
  gap: number | null;
  revoked: Details & { error: CrierError };
  /** A server has refused the token. */
  refusal: undefined;
  /** A heartbeat was answered after this many milliseconds. */
  roundTrip: number;
  /** The client has ended for good. */
  end: CrierError;
}

export class Session {
  readonly events = new ProgramEvents();
  readonly hooks = new Emitter<Hooks>();
  readonly receivers: Partial<Record<Op, (frame: Frame, size: number) => void>> = {};
  readonly outbox: Outbox;
  readonly dialer: Dialer;
  readonly maxQueue: number;
  status: Status = { state: "connecting" };
  /** The first failure since the last sync, among the requests that have no promise. */
  failure?: CrierError;
  /** The broker's features. They are known only while the client is connected. */
  #features?: string[];
  /** The secret with which the session is resumed, if it can be. */
  #id?: Uint8Array;
  /** This many sessions have ended. */
  #endedCount = 0;
  #maxFrame = 0;
  #hasHadSession = false;
  /** The offset that we have reached in the broker's stream. */
  #received = 0;
  /** The offset up to which an ACK is owed. The broker's own ACKs need none. */
  #owed = 0;
  #acknowledged = 0;

  constructor(addresses: string | readonly string[], options: ClientOptions) {
    const { timeout = 4000, linger = 30_000, maxQueue = 16 << 20 } = options;
    if (!(timeout > 0 && linger >= 0 && maxQueue > 0))
      throw new CrierError(
        "bad_request",
        "timeout and maxQueue must be above 0, and linger not below",
      );
    this.maxQueue = maxQueue;
    this.outbox = new Outbox(maxQueue, (error) => this.fail(error));

    const heartbeat = new Heartbeat(
      this.outbox,
      timeout,
      () => this.#onStall(),
      (time) => this.#onHeartbeat(time),
    );
    const hello = {
      name: options.name,
      key: options.key,
      echo: options.echo,
      hold: !options.observer,
      linger_ms: Math.ceil(linger),
      // The broker waits longer than we do: it cannot tell a dead connection from a paused game.
      idle_ms: Math.ceil(2 * timeout),
    };
    this.dialer = new Dialer(
      addresses,
      timeout,
      {
        onOpen: () => this.#sendHello({ ...hello }),
        onFrame: (frame, size) =>
          this.isOnline ? this.#onFrame(frame, size) : this.#onWelcome(frame),
        onTick: (period, silence) => {
          if (!this.isOnline) return;
          this.acknowledge(1);
          heartbeat.onTick(period, silence);
        },
        onFailure: (error) => this.#onFailure(error),
      },
      options.openSocket,
    );
  }

  get isOnline(): boolean {
    return this.#features !== undefined;
  }

  /** Without a connection every feature counts as present, and the next broker decides. */
  has(feature: Feature): boolean {
    return this.#features?.includes(feature) ?? true;
  }

  require(feature: Feature): void {
    if (!this.has(feature)) throw oldBrokerError(feature);
  }

  /** Reports a failure that has no promise, and keeps it for the next sync. */
  fail(error: CrierError): void {
    this.failure ??= error;
    this.events.report(error);
  }

  /** Defers a task that is void once the present session has ended. */
  deferInSession(task: Task): void {
    const endedCount = this.#endedCount;
    this.outbox.defer(() => endedCount === this.#endedCount && task());
  }

  /** Sends an ACK if at least this many bytes are owed one. */
  acknowledge(least: number): void {
    if (this.#owed - this.#acknowledged >= least && this.#id && this.isOnline)
      this.outbox.control(Op.Ack, [(this.#acknowledged = this.#received)]);
  }

  setStatus(status: Status): void {
    if (this.status.state !== "closed") this.events.emit("status", (this.status = status));
  }

  /** Ends the client for good, and fails all that is unfinished. */
  end(error: CrierError): void {
    if (this.status.state === "closed") return;
    this.outbox.closure = error;
    this.dialer.stop();
    this.#goOffline();
    this.setStatus({
      state: "closed",
      server: this.status.server,
      error: error.code === "closed" ? undefined : error,
    });
    this.#endSession(false);
    this.outbox.abandon(error);
    this.hooks.emit("end", error);
  }

  #sendHello(options: Record<string, unknown>): void {
    this.hooks.emit("hello", options);
    if (this.#id) Object.assign(options, { session: this.#id, received: this.#received });
    this.dialer.connection?.write(encodeFrame([Op.Hello, 1, PROTOCOL_VERSION, options]));
  }

  #onWelcome(frame: Frame): void {
    if (frame[0] === Op.Error) throw readError(frame);
    const {
      max_frame,
      max_send,
      features = [],
      session,
      resumed = false,
      received,
    } = (frame[2] ?? {}) as Welcome;
    if (frame[0] !== Op.Ok || !max_frame || (resumed && !this.#id))
      throw protocolError("it did not answer HELLO");

    const { connection, servers } = this.dialer;
    const hadSession = this.#hasHadSession;
    if (!resumed) this.#endSession(false);
    this.#id = undefined; // If attach() throws, the session cannot go on.
    // A restarted broker may have a lower limit, but still sends what it had queued.
    this.#maxFrame = Math.max(max_frame, resumed ? this.#maxFrame : 0);
    connection!.reader.maxLength = this.#maxFrame + FRAME_ALLOWANCE;
    this.outbox.stream.attach((bytes) => connection!.write(bytes), resumed ? received! : 0);
    this.outbox.maxSend = max_send ?? max_frame;
    this.#id = session ?? undefined;
    this.#features = features;
    this.#hasHadSession = true;
    servers.onConnected();

    this.hooks.emit("welcome", resumed);
    this.outbox.open();
    this.setStatus({ state: "connected", server: servers.current.url, resumed });
    if (hadSession && !resumed) this.events.emit("gap", null);
  }

  #onFrame(frame: Frame, size: number): void {
    const [op, id, value] = frame;
    this.#received += size;
    if (op !== Op.Ack) this.#owed = this.#received;

    if (op === Op.Ok) this.outbox.onReply(id, undefined, value);
    else if (op === Op.Error) this.#onError(frame);
    else if (op === Op.Ack) this.outbox.stream.acknowledge(value as number);
    else if (op === Op.Held) this.#onStall();
    else if (op === Op.Gap) this.#onGap(typeof value === "number" ? value : null);
    else this.receivers[op]?.(frame, size);

    this.acknowledge(ACK_AFTER_BYTES);
  }

  #onGap(count: number | null): void {
    this.hooks.emit("gap", count);
    this.events.emit("gap", count);
  }

  #onError(frame: Frame): void {
    const error = readError(frame);
    if (frame[1] > 0) return this.outbox.onReply(frame[1], error);

    const details = (frame[4] ?? {}) as Details;
    const topic = details.subscribe ?? details.serve ?? details.will;
    if (details.received !== undefined) {
      // A stopping broker says how much it carried out. The next session sends the rest.
      this.outbox.stream.acknowledge(details.received);
      this.outbox.pause();
      this.#endSession(true);
    }
    if (FATAL_CODES.test(frame[2] as string)) throw error;
    if (topic !== undefined || details.watch) this.hooks.emit("revoked", { ...details, error });
    // "not_found" only means that we gave up a pattern that had been refused.
    else if (error.code !== "not_found") this.fail(error);
  }

  #onStall(): void {
    if (this.status.state === "connected")
      this.setStatus({ state: "stalled", server: this.status.server });
  }

  #onHeartbeat(roundTrip: number): void {
    this.dialer.connection?.restartTicks();
    this.hooks.emit("roundTrip", roundTrip);
    if (this.status.state === "stalled")
      this.setStatus({ state: "connected", server: this.status.server, resumed: true });
  }

  #onFailure(error: CrierError): void {
    const { servers } = this.dialer;
    const server = servers.current.url;
    const wasOnline = this.isOnline;
    if (error.code === "kicked" || error.code === "replaced") return this.end(error);

    this.#goOffline();
    if (wasOnline) {
      servers.onLost(error);
      this.setStatus({
        state: "disconnected",
        server,
        error: explain(error, `stay connected to ${server}`),
      });
    } else {
      servers.onFailed(error);
      if (refusesToken(error)) this.hooks.emit("refusal", undefined);
      for (const { url, error } of servers.takeUnreported())
        this.setStatus({
          state: "disconnected",
          server: url,
          error: explain(error!, `connect to ${url}`),
        });
    }
    // After these errors, resuming would only bring the same bytes or the same refusal again.
    if (!this.#id || error.code === "bad_request" || (wasOnline && error.code === "protocol"))
      this.#endSession(false);
    const { closure } = this.outbox;
    if (closure && !wasOnline && servers.haveAllFailed && !this.outbox.hasMessages)
      this.end(closure);
  }

  #goOffline(): void {
    this.#features = undefined;
    this.outbox.pause();
  }

  #endSession(isExact: boolean): void {
    this.#id = undefined;
    this.#endedCount++;
    this.#received = this.#owed = this.#acknowledged = 0;
    this.hooks.emit("sessionEnd", undefined);
    this.outbox.endSession(isExact);
  }
}

function readError([, , code, text]: Frame): CrierError {
  const ownCode = code === "shutting_down" ? "connect" : code === "bad_frame" ? "protocol" : code;
  return new CrierError(String(ownCode), String(text));
}
