// outbox.ts - everything that the client sends, from its acceptance to its outcome.
//
// While a session is open, a frame goes straight into that session's stream. At other times the
// program's requests wait in a queue, in order, for whichever session comes next. A control frame,
// such as a SUBSCRIBE or an ANSWER, means something in one session only. So the queue holds a task
// in its place, which sends whatever is right when its turn comes.

import { CrierError, protocolError } from "./errors.js";
import { type Frame, Op, OVERHEAD } from "./frames.js";
import { Stream } from "./stream.js";
import { encode } from "./values.js";

export type OnReply = (error: CrierError | undefined, result?: unknown) => void;
export type Task = () => void;

/** A frame that waits in the queue, or for its reply. */
export interface Outgoing {
  readonly op: Op;
  /** This is 0 for a frame that gets no reply. */
  readonly id: number;
  readonly onReply?: OnReply;
  /**
   * Encodes the frame for the session that takes it, since a request depends on the time and on the
   * broker's features. A frame without this function is never sent in another session.
   */
  getBody?: () => Uint8Array;
  /** What the frame counts towards the limit while it is queued. */
  size: number;
  /** The offset at which the frame ends in the stream. */
  end?: number;
}

function toDispatch(body: Uint8Array): Outgoing {
  const copy = body.slice();
  return { op: Op.Dispatch, id: 0, getBody: () => copy, size: body.length + OVERHEAD };
}

export class Outbox {
  stream = new Stream();
  /** The longest frame that the broker accepts. */
  maxSend = Infinity;
  /** Once this is set, every new request of the program's fails with it. */
  closure?: CrierError;
  readonly #maxSize: number;
  readonly #report: (error: CrierError) => void;
  #queue = new Set<Outgoing | Task>();
  #queueSize = 0;
  /** The requests in the session that have had no reply, by id. */
  #unanswered = new Map<number, Outgoing>();
  #lastId = 0;
  #isOpen = false;

  constructor(maxSize: number, report: (error: CrierError) => void) {
    this.#maxSize = maxSize;
    this.#report = report;
  }

  /** Whether any DISPATCH, CACHE or PULL has yet to be confirmed. */
  get hasMessages(): boolean {
    const isMessage = (op: Op) => op >= Op.Dispatch && op <= Op.Pull;
    return (
      [...this.#queue, ...this.#unanswered.values()].some(
        (item) => "op" in item && isMessage(item.op),
      ) || this.stream.readBack().some(([op]) => isMessage(op))
    );
  }

  /** Accepts a DISPATCH, or throws. */
  post(frame: Frame): void {
    const body = encode(frame);
    this.#checkAcceptable(Op.Dispatch, body);
    if (this.#isOpen) this.stream.append(body);
    else this.#enqueue(toDispatch(body));
  }

  /** Accepts a request of the program's, or throws. If it is accepted, `onReply` runs once. */
  request(op: Op, getFields: () => unknown[], onReply: OnReply): Outgoing {
    const id = this.#takeId();
    const getBody = () => encode([op, id, ...getFields()]);
    const body = getBody();
    const request = { op, id, onReply, getBody, size: body.length + OVERHEAD };
    this.#checkAcceptable(op, body);
    if (this.#isOpen) this.#send(request, body);
    else this.#enqueue(request);
    return request;
  }

  /** Fails the request if it has not been sent, and in any case keeps it from a later session. */
  withdraw(request: Outgoing, error: CrierError): void {
    request.getBody = undefined;
    if (this.#dequeue(request)) request.onReply?.(error);
  }

  /** Sends a frame in the present session, and returns its id. This throws if it is too long. */
  control(op: Op, fields: unknown[], onReply?: OnReply): number {
    const id = onReply ? this.#takeId() : 0;
    this.#send({ op, id, onReply, size: 0 }, encode([op, id, ...fields]));
    return id;
  }

  /** Runs the task when a session is open and all earlier requests are in it. */
  defer(task: Task): void {
    if (this.#isOpen) task();
    else this.#queue.add(task);
  }

  isDeferred(task: Task): boolean {
    return this.#queue.has(task);
  }

  cancel(task: Task): void {
    this.#queue.delete(task);
  }

  onReply(id: number, error: CrierError | undefined, result?: unknown): void {
    const request = this.#unanswered.get(id);
    if (!request) throw protocolError("it answered a request that was never made");
    // These two replies come after all earlier requests are done, so they are as good as an ACK.
    if (request.op === Op.Ping || request.op === Op.Bye) this.stream.acknowledge(request.end!);
    this.#unanswered.delete(id);
    request.onReply?.(error, result);
  }

  /** Sends the queue. What a callback adds meanwhile goes to the queue's end, and is sent too. */
  open(): void {
    for (const item of this.#queue) {
      this.#dequeue(item);
      if (typeof item === "function") {
        item();
        continue;
      }
      // The session may have other features and another limit than were known at the acceptance.
      try {
        this.#send(item, item.getBody!());
      } catch (error) {
        (item.onReply ?? this.#report)(error as CrierError);
      }
    }
    this.#isOpen = true;
  }

  pause(): void {
    this.#isOpen = false;
    this.stream.detach();
  }

  /**
   * Accounts for every frame of a session that has ended. `isExact` says that the broker carried
   * out nothing beyond what it acknowledged, so that the rest can go back to the queue.
   */
  endSession(isExact: boolean): void {
    const unanswered = this.#unanswered;
    const newer = this.#queue;
    let count = 0;
    this.#queue = new Set();
    for (const frame of this.stream.readBack()) {
      const request = unanswered.get(frame[1]);
      if (frame[0] === Op.Dispatch) {
        if (isExact) this.#enqueue(toDispatch(encode(frame)));
        else count++;
      } else if (isExact && request?.getBody) {
        unanswered.delete(request.id);
        this.#enqueue(request);
      }
    }
    for (const item of newer) this.#queue.add(item);
    this.#unanswered = new Map();
    this.stream = new Stream();

    const doubtAbout = (what: string, details?: { count: number }) =>
      new CrierError(
        "in_doubt",
        `the session ended: ${what} may or may not have been carried out`,
        details,
      );
    if (count > 0) this.#report(doubtAbout(`${count} of its dispatches`, { count }));
    for (const { op, onReply } of unanswered.values())
      onReply?.((op === Op.Call && this.closure) || doubtAbout("the request"));
  }

  /** Fails everything that was never sent. */
  abandon(error: CrierError): void {
    let count = 0;
    for (const item of this.#queue) {
      this.#dequeue(item);
      if (typeof item === "function") continue;
      if (item.onReply) item.onReply(error);
      else count++;
    }
    const text = `${error.message}: ${count} of the dispatches went unsent`;
    if (count > 0) this.#report(new CrierError(error.code, text, { count }));
  }

  #takeId(): number {
    do this.#lastId = (this.#lastId % 0xffff_ffff) + 1;
    while (this.#unanswered.has(this.#lastId));
    return this.#lastId;
  }

  #checkLength({ length }: Uint8Array): void {
    if (length > this.maxSend)
      throw new CrierError(
        "too_large",
        `the message has ${length} bytes, and the broker accepts ${this.maxSend}`,
      );
  }

  #checkAcceptable(op: Op, body: Uint8Array): void {
    if (this.closure) throw this.closure;
    this.#checkLength(body);
    // A PING is how a program waits for space, so it needs none.
    if (this.#queueSize + this.stream.size >= this.#maxSize && op !== Op.Ping)
      throw new CrierError(
        "full",
        "the queue to the broker is full: await sync() to wait for space",
      );
  }

  #enqueue(item: Outgoing): void {
    this.#queue.add(item);
    this.#queueSize += item.size;
  }

  #dequeue(item: Outgoing | Task): boolean {
    const wasQueued = this.#queue.delete(item);
    if (wasQueued && "size" in item) this.#queueSize -= item.size;
    return wasQueued;
  }

  #send(item: Outgoing, body: Uint8Array): void {
    this.#checkLength(body);
    this.stream.append(body);
    item.end = this.stream.end;
    if (item.id > 0) this.#unanswered.set(item.id, item);
  }
}
