// subscriptions.ts - handlers for patterns, and the delivery of messages to them.
//
// The broker has one subscription for each pattern and sends one copy of a message, however many
// patterns match. So the options of a pattern's handlers are combined, and matching is done here.

import { type CrierError, explain, oldBrokerError } from "./errors.js";
import { checkMessage, type Frame, type Meta, Op } from "./frames.js";
import { register } from "./handle.js";
import type { OnReply } from "./outbox.js";
import type { Session } from "./session.js";
import { checkPattern, PatternTree } from "./topics.js";
import type { Handle, Message, SubscribeOptions } from "./types.js";

export interface Subscriber {
  onMessage(message: Message, size: number): void;
  /** The broker has refused or revoked the subscription. */
  onRefusal?(error: CrierError): void;
  /** The error is given if the client has ended. */
  onClose?(error?: CrierError): void;
}

interface Subscription extends Subscriber {
  readonly serial: number;
  readonly latest?: boolean;
  readonly meta?: boolean;
  isClosed?: boolean;
}

export class Subscriptions {
  readonly #session: Session;
  readonly #tree = new PatternTree<Subscription>();
  /** The subscriptions whose replays are under way, by the id of their SUBSCRIBE. */
  readonly #replays = new Map<number, Subscription>();
  #serial = 0;
  /** The matches of the last topic are kept, because a burst usually has one topic. */
  #lastTopic?: string;
  #matches: Subscription[] = [];

  constructor(session: Session) {
    this.#session = session;
    session.receivers[Op.Dispatch] = session.receivers[Op.Cache] = (frame, size) =>
      this.#deliver(frame, size);
    session.hooks.on("revoked", ({ subscribe: pattern, error }) => {
      if (pattern === undefined) return;
      const failure = explain(error, "subscribe to", pattern);
      session.fail(failure);
      for (const subscription of this.#tree.get(pattern.split("/")))
        subscription.onRefusal?.(failure);
    });
  }

  add(
    pattern: string,
    subscriber: Subscriber,
    { history, latest, signal, ...options }: SubscribeOptions,
  ): Handle {
    checkPattern(pattern);
    const session = this.#session;
    if (session.outbox.closure) throw session.outbox.closure;
    const levels = pattern.split("/");
    const replay = options.replay || history !== undefined;
    const meta = options.meta || history !== undefined;
    const subscription: Subscription = { ...subscriber, serial: this.#serial++, latest, meta };
    this.#tree.add(levels, subscription);
    this.#lastTopic = undefined;

    const removeHook = session.hooks.on("gap", (count) => replay && count === null && restart());
    const [handle, restart] = register(session, {
      signal,
      start: (onReply) => {
        const id = this.#send(pattern, replay ? { replay, history } : {}, (error) => {
          this.#replays.delete(id);
          onReply(error);
        });
        if (replay) this.#replays.set(id, subscription);
      },
      onReply: (error) => {
        if (!error) {
          if (meta && !session.has("meta"))
            session.fail(explain(oldBrokerError("meta"), "get senders or history for", pattern));
          return;
        }
        // A replay that fails takes its SUBSCRIBE with it, but live messages are still wanted.
        const onlyReplayFailed =
          replay && (error.code === "unavailable" || error.code === "too_large");
        const failure = explain(error, onlyReplayFailed ? "replay" : "subscribe to", pattern);
        session.fail(failure);
        if (onlyReplayFailed) this.#update(pattern);
        else subscriber.onRefusal?.(failure);
      },
      onClose: (wasStarted, error) => {
        removeHook();
        subscription.isClosed = true;
        this.#tree.remove(levels, subscription);
        this.#lastTopic = undefined;
        if (wasStarted && !error) session.deferInSession(() => this.#update(pattern));
        subscriber.onClose?.(error);
      },
    });
    return handle;
  }

  /** Sends a SUBSCRIBE with the options that suit all of the pattern's handlers. */
  #send(pattern: string, { replay, history }: SubscribeOptions, onReply: OnReply): number {
    const session = this.#session;
    const all = this.#tree.get(pattern.split("/"));
    const meta = session.has("meta") && all.some((one) => one.meta);
    const options = {
      replay,
      latest: all.every((one) => one.latest),
      ...(meta && { meta, history }),
    };
    return session.outbox.control(Op.Subscribe, [pattern, options], onReply);
  }

  /** Tells the broker what the pattern's remaining handlers want. They know of any refusal. */
  #update(pattern: string): void {
    if (this.#tree.get(pattern.split("/")).length > 0) this.#send(pattern, {}, () => {});
    else this.#session.outbox.control(Op.Unsubscribe, [pattern]);
  }

  #deliver(frame: Frame, size: number): void {
    checkMessage(frame);
    const [op, id, topic, args] = frame;
    const isLive = op === Op.Dispatch;
    const message: Message = { topic, args, origin: isLive ? "live" : id > 0 ? "replay" : "pull" };
    const meta = frame[isLive ? 4 : 5] as Meta | undefined;
    if (meta)
      Object.assign(message, { sender: meta.sender, version: meta.version, time: meta.time_ms });
    if (!isLive && typeof frame[4] === "number") message.ttl = frame[4];

    for (const subscription of message.origin === "replay"
      ? [this.#replays.get(id)]
      : this.#match(topic))
      if (subscription && !subscription.isClosed) subscription.onMessage(message, size);
  }

  /** The result is never changed, so a handler that is added during a delivery misses it. */
  #match(topic: string): Subscription[] {
    if (topic !== this.#lastTopic) {
      this.#lastTopic = topic;
      this.#matches = this.#tree.match(topic.split("/")).sort((a, b) => a.serial - b.serial);
    }
    return this.#matches;
  }
}
