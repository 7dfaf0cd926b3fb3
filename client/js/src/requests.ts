// requests.ts - requests as promises, and the two that wait for all others: sync and close.

import { CrierError, explain } from "./errors.js";
import { Op } from "./frames.js";
import type { OnReply } from "./outbox.js";
import type { Session } from "./session.js";

export interface Request {
  op: Op;
  /** What an error says that the client was doing, and to which topic. */
  action: string;
  topic?: string;
  getFields: () => unknown[];
  signal?: AbortSignal;
  /** After this time the request fails with "timeout". */
  timeout?: number;
  /** This hears the true outcome, before later frames are handled and even after an abort. */
  onReply?: OnReply;
}

/** Resolves with the broker's result. A request that is aborted in the queue is never sent. */
export function request(
  session: Session,
  { op, action, topic, getFields, signal, timeout, onReply }: Request,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const finish: OnReply = (error, result) => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", onAbort);
      onReply?.(error, result);
      if (error) reject(explain(error, action, topic));
      else resolve(result);
    };
    let withdraw = finish;
    const onAbort = () => {
      reject(signal?.reason as Error);
      withdraw(new CrierError("closed", "it was aborted"));
    };
    if (signal?.aborted) return onAbort();

    try {
      const outgoing = session.outbox.request(op, getFields, finish);
      withdraw = (error) => session.outbox.withdraw(outgoing, error!);
    } catch (error) {
      return finish(error as CrierError);
    }
    signal?.addEventListener("abort", onAbort);
    if (timeout)
      timer = setTimeout(() => {
        const error = new CrierError("timeout", `no answer came in ${timeout} ms`);
        reject(explain(error, action, topic));
        withdraw(error);
      }, timeout);
  });
}

/** Resolves when the broker has carried out all earlier requests, in whichever session. */
export async function ping(session: Session, signal?: AbortSignal): Promise<void> {
  for (;;) {
    const controller = new AbortController();
    const stop = () => {
      const reason = signal?.aborted ? (signal.reason as unknown) : session.dialer.servers.refusal;
      if (reason) controller.abort(reason);
    };
    const removeHook = session.hooks.on("refusal", stop);
    signal?.addEventListener("abort", stop);
    stop();
    try {
      await request(session, {
        op: Op.Ping,
        action: "sync",
        getFields: () => [],
        signal: controller.signal,
      });
      return;
    } catch (error) {
      if (!(error instanceof CrierError && error.code === "in_doubt")) throw error;
    } finally {
      removeHook();
      signal?.removeEventListener("abort", stop);
    }
  }
}

/** Sends the queue and a BYE, and ends the client when that is answered or the time is up. */
export function close(session: Session, timeout: number): Promise<void> {
  const { outbox } = session;
  const closure = new CrierError("closed", "the client was closed");
  const end = () => session.end(closure);
  return new Promise((resolve) => {
    if (session.status.state === "closed") return resolve();
    const timer = setTimeout(end, Math.min(timeout, 2 ** 31 - 1));
    session.hooks.on("end", () => {
      clearTimeout(timer);
      resolve();
    });
    if (outbox.closure) return;

    const sayBye = () =>
      outbox.control(Op.Bye, [], (error) =>
        error && outbox.hasMessages ? outbox.defer(sayBye) : end(),
      );
    outbox.closure = closure;
    outbox.defer(sayBye);
    if (session.dialer.servers.haveAllFailed && !outbox.hasMessages) end();
  });
}
