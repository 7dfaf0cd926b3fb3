// handle.ts - what subscriptions, watches and services share: each is requested in its turn, again
// in every new session, and given up when its handle is closed.

import { CrierError } from "./errors.js";
import type { OnReply } from "./outbox.js";
import type { Session } from "./session.js";
import type { Handle } from "./types.js";

export interface Registration {
  signal?: AbortSignal;
  /** Sends the request in the open session. A CrierError that this throws counts as a refusal. */
  start(onReply: OnReply): void;
  /** This hears the broker's reply, unless the handle is closed or the session has ended. */
  onReply(error?: CrierError): void;
  /** This runs once, with the reason if the client has ended. */
  onClose(wasStarted: boolean, error?: CrierError): void;
}

/** Returns the handle, and a function that sends the request again while a session is open. */
export function register(session: Session, registration: Registration): [Handle, () => void] {
  const { hooks, outbox } = session;
  const { signal } = registration;
  if (outbox.closure) throw outbox.closure;

  let settle: OnReply;
  const ready = new Promise<void>((resolve, reject) => {
    settle = (error) => (error ? reject(error) : resolve());
  });
  ready.catch(() => {}); // A refusal is also reported as an event, so nobody has to await this.

  let isClosed = false;
  let wasStarted = false;
  const onReply: OnReply = (error) => {
    if (isClosed || error?.code === "in_doubt") return;
    registration.onReply(error);
    settle(error);
  };
  const start = () => {
    wasStarted = true;
    try {
      registration.start(onReply);
    } catch (error) {
      onReply(error as CrierError);
    }
  };
  const end = (error?: CrierError) => {
    if (isClosed) return;
    isClosed = true;
    for (const remove of removers) remove();
    signal?.removeEventListener("abort", close);
    outbox.cancel(start);
    settle(error ?? new CrierError("closed", "the handle was closed"));
    registration.onClose(wasStarted, error);
  };
  const close = () => end();
  const removers = [
    hooks.on("welcome", (resumed) => resumed || outbox.isDeferred(start) || start()),
    hooks.on("end", end),
  ];

  signal?.addEventListener("abort", close);
  if (signal?.aborted) close();
  else outbox.defer(start);
  return [{ ready, close }, start];
}
