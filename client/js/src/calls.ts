// calls.ts - calling a worker, and being one.

import { CrierError, exceptionIn, explain } from "./errors.js";
import { checkMessage, type Frame, type Meta, Op } from "./frames.js";
import { register } from "./handle.js";
import { request } from "./requests.js";
import type { Session } from "./session.js";
import { checkPattern, checkTopic, PatternTree } from "./topics.js";
import type { Args, Call, CallHandler, CallOptions, Handle, ServeOptions } from "./types.js";
import { copyArgs } from "./values.js";

const MAX_TIMEOUT = 300_000;
const MAX_FAILURE_BYTES = 512;

export async function call(
  session: Session,
  topic: string,
  args: Args,
  { timeout = 5000, retry, signal }: CallOptions,
): Promise<unknown> {
  checkTopic(topic);
  if (!(timeout > 0 && timeout <= MAX_TIMEOUT))
    throw new CrierError("bad_request", "a call's timeout is 1 to 300,000 ms");
  const copy = copyArgs(args);
  const calledAt = performance.now();
  const getFields = () => {
    session.require("call");
    // The time runs without a broker too, so a call that was queued has less of it left.
    const timeout_ms = Math.max(1, Math.ceil(timeout - (performance.now() - calledAt)));
    return [topic, copy, { timeout_ms, retry }];
  };
  return request(session, { op: Op.Call, action: "call", topic, getFields, signal, timeout });
}

/** Returns the text as the broker accepts it: printable, and cut between characters to fit. */
function toFailureText(text: string): string {
  const bytes = new Uint8Array(MAX_FAILURE_BYTES);
  const { written } = new TextEncoder().encodeInto(text.replace(/\p{Cc}/gu, "?"), bytes);
  return new TextDecoder().decode(bytes.subarray(0, written));
}

interface Service {
  readonly serial: number;
  readonly handler: CallHandler;
  handle?: Handle;
}

export class Services {
  readonly #session: Session;
  readonly #tree = new PatternTree<Service>();
  #serial = 0;

  constructor(session: Session) {
    this.#session = session;
    session.receivers[Op.Call] = (frame) => this.#onCall(frame);
    session.hooks.on(
      "revoked",
      ({ serve, error }) => serve && session.fail(explain(error, "serve", serve)),
    );
  }

  add(pattern: string, handler: CallHandler, { concurrency, signal }: ServeOptions): Handle {
    checkPattern(pattern);
    const session = this.#session;
    const { outbox } = session;
    session.require("call");
    const levels = pattern.split("/");
    const service: Service = { serial: this.#serial++, handler };
    const [replaced] = this.#tree.get(levels);
    this.#tree.add(levels, service);
    [service.handle] = register(session, {
      signal,
      start: (onReply) => {
        session.require("call");
        outbox.control(Op.Serve, [pattern, { concurrency }], onReply);
      },
      onReply: (error) => error && session.fail(explain(error, "serve", pattern)),
      onClose: (wasStarted) => {
        this.#tree.remove(levels, service);
        const isNeedless = () => session.has("call") && this.#tree.get(levels).length === 0;
        if (wasStarted)
          session.deferInSession(() => isNeedless() && outbox.control(Op.Unserve, [pattern]));
      },
    });
    replaced?.handle?.close();
    return service.handle;
  }

  #onCall(frame: Frame): void {
    checkMessage(frame);
    const session = this.#session;
    const [, number, topic, args] = frame;
    const { sender = "", timeout_ms } = frame[4] as Meta;

    const controller = new AbortController();
    const abort = (code: string, text: string) => controller.abort(new CrierError(code, text));
    const timer = setTimeout(abort, timeout_ms, "timeout", "the call's time is up");
    let hasSessionEnded = false;
    const removeHook = session.hooks.on("sessionEnd", () => {
      hasSessionEnded = true;
      clearTimeout(timer);
      abort("closed", "the call's session has ended");
    });

    // Every call is answered, however late, because it counts against the concurrency until then.
    void this.#runHandler({ topic, args, sender, signal: controller.signal }).then((outcome) => {
      clearTimeout(timer);
      removeHook();
      if (!hasSessionEnded) session.deferInSession(() => this.#answer(number, topic, outcome));
    });
  }

  /** Resolves with the last fields of the ANSWER: the args, or else null and a text. */
  async #runHandler(call: Call): Promise<unknown[]> {
    const [service] = this.#tree.match(call.topic.split("/")).sort((a, b) => a.serial - b.serial);
    if (!service) return [null, "the worker no longer serves this topic"];
    try {
      return [copyArgs((await service.handler(call)) ?? [])];
    } catch (cause) {
      if (cause instanceof CrierError && cause.code === "failed")
        return [null, toFailureText(cause.message)];
      if (cause !== call.signal.reason)
        this.#session.events.report(exceptionIn(`the handler of ${call.topic}`, cause));
      // The exception's own text may hold secrets, and the caller may be any player.
      return [null, "the worker's handler threw an exception"];
    }
  }

  #answer(number: number, topic: string, outcome: unknown[]): void {
    const { outbox, events } = this.#session;
    try {
      outbox.control(Op.Answer, [number, ...outcome]);
    } catch (error) {
      outbox.control(Op.Answer, [number, null, "the worker's answer is too large"]);
      events.report(explain(error as CrierError, "answer", topic));
    }
  }
}
