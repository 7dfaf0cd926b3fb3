// client.ts - the class that a program uses. Each method hands its work to one module.

import { call, Services } from "./calls.js";
import { type Change, Entries } from "./entries.js";
import { Op } from "./frames.js";
import { iterate } from "./iterator.js";
import { Pacer } from "./pacer.js";
import { close, ping, request } from "./requests.js";
import { type Feature, Session } from "./session.js";
import { TokenSetting, WillSetting } from "./settings.js";
import { Subscriptions } from "./subscriptions.js";
import { checkTopic } from "./topics.js";
import type * as T from "./types.js";
import { checkArgs } from "./values.js";
import { Watches } from "./watches.js";

/** An ACK is nearly free in a write that happens anyway, and lets the broker keep less for us. */
const ACK_WITH_MESSAGE_BYTES = 512;

/**
 * A client of a crier broker. It can be used at once, connects in the background, and reconnects
 * for as long as it takes. What it accepts is carried out once and in order, or an error says so.
 */
export class Client {
  readonly #session: Session;
  readonly #subscriptions: Subscriptions;
  readonly #watches: Watches;
  readonly #entries: Entries;
  readonly #services: Services;
  readonly #pacer: Pacer;
  readonly #will: WillSetting;
  readonly #token: TokenSetting;

  /** `servers` is one or more addresses like `ws://host:port` or `wss://host/path`. */
  constructor(servers: string | readonly string[], options: T.ClientOptions = {}) {
    const session = (this.#session = new Session(servers, options));
    this.#subscriptions = new Subscriptions(session);
    this.#watches = new Watches(session);
    this.#entries = new Entries(session, this.#watches);
    this.#services = new Services(session);
    this.#pacer = new Pacer(session);
    this.#will = new WillSetting(session);
    if (options.will) this.#will.set(options.will);
    this.#token = new TokenSetting(session, options.token);
  }

  /** The state of the connection. Each change replaces this object, and is a "status" event. */
  get status(): T.Status {
    return this.#session.status;
  }

  /** Adds a listener, and returns a function that removes it. */
  on<Type extends keyof T.ClientEvents>(
    type: Type,
    listener: (value: T.ClientEvents[Type]) => unknown,
  ): () => void {
    return this.#session.events.on(type, listener);
  }

  /**
   * Sends a message to the topic's subscribers. This throws if the message is not valid or the
   * queue is full. A refusal by the broker is an "error" event, and fails the next `sync()`.
   */
  dispatch(topic: string, args: T.Args = []): void {
    checkTopic(topic);
    this.#session.outbox.post([Op.Dispatch, 0, topic, checkArgs(args)]);
    this.#session.acknowledge(ACK_WITH_MESSAGE_BYTES);
  }

  /** Calls the handler for each message whose topic matches the pattern. */
  subscribe<A extends T.Args = unknown[]>(
    pattern: string,
    handler: (message: T.Message<A>) => unknown,
    options: T.SubscribeOptions = {},
  ): T.Handle {
    const { events } = this.#session;
    const onMessage = (message: T.Message<T.Args>) => events.run(handler, message as T.Message<A>);
    return this.#subscriptions.add(pattern, { onMessage }, options);
  }

  /**
   * Subscribes at once, for a `for await` loop. Leaving the loop unsubscribes, and a refusal is
   * thrown. A loop that falls `maxQueue` bytes behind misses messages, which is a "gap" event.
   */
  messages<A extends T.Args = unknown[]>(
    pattern: string,
    options: T.SubscribeOptions = {},
  ): AsyncIterableIterator<T.Message<A>> & T.Handle {
    const iterator: AsyncIterableIterator<T.Message<T.Args>> & T.Handle = iterate(
      this.#session,
      (subscriber) => this.#subscriptions.add(pattern, subscriber, options),
    );
    return iterator as AsyncIterableIterator<T.Message<A>> & T.Handle;
  }

  /** Has the broker keep the message under its topic. Resolves with the entry's new version. */
  cache(topic: string, args: T.Args = [], options: T.CacheOptions = {}): Promise<number> {
    return this.#entries.cache(topic, args, options);
  }

  /** Reads the topic's entry and changes nothing. Resolves with undefined if there is none. */
  get<A extends T.Args = unknown[]>(
    topic: string,
    options: T.Abortable = {},
  ): Promise<T.Entry<A> | undefined> {
    return this.pull(topic, { ...options, keep: true, quiet: true });
  }

  /** Takes the entry out and sends it to the topic's subscribers. Only one client ever gets it. */
  pull<A extends T.Args = unknown[]>(
    topic: string,
    options: T.PullOptions = {},
  ): Promise<T.Entry<A> | undefined> {
    return this.#entries.pull(topic, options) as Promise<T.Entry<A> | undefined>;
  }

  /**
   * Stores what `change` makes of the entry's args, which are empty if nothing is cached. If
   * somebody else stored first, `change` runs again, up to 100 times. It may return undefined to
   * leave the entry alone. Resolves with the args that the entry then has.
   */
  update<A extends T.Args = unknown[]>(
    topic: string,
    change: (args: A | []) => A | undefined | Promise<A | undefined>,
    options: T.UpdateOptions = {},
  ): Promise<A> {
    return this.#entries.update(topic, change as Change, options) as Promise<A>;
  }

  /** Keeps a mirror of the cached entries that match the pattern, and tells of each change. */
  watch<A extends T.Args = unknown[]>(
    pattern: string,
    listener?: (event: T.WatchEvent<A>) => unknown,
    { signal }: T.Abortable = {},
  ): T.Watch<A> {
    const session = this.#session;
    const onEvent = (event: T.WatchEvent<T.Args>) => {
      if (event.type === "failed") session.fail(event.error);
      if (listener) session.events.run(listener, event as T.WatchEvent<A>);
    };
    const watch: T.Watch<T.Args> = this.#watches.add(pattern, onEvent, signal);
    return watch as T.Watch<A>;
  }

  /** Asks one of the workers that serve the topic, and resolves with the args of its answer. */
  call<A extends T.Args = unknown[]>(
    topic: string,
    args: T.Args = [],
    options: T.CallOptions = {},
  ): Promise<A> {
    return call(this.#session, topic, args, options) as Promise<A>;
  }

  /**
   * Answers calls with the args that the handler returns. To fail a call with a text for the
   * caller, throw `new CrierError("failed", text)`. Any other exception fails it without its text.
   */
  serve<A extends T.Args = unknown[]>(
    pattern: string,
    handler: T.CallHandler<A>,
    options: T.ServeOptions = {},
  ): T.Handle {
    return this.#services.add(pattern, handler as T.CallHandler<T.Args>, options);
  }

  /** Replaces the will of this session and of every later one. Null removes it. */
  setWill(will: T.Will | null): void {
    this.#checkUsable("will");
    this.#will.set(will);
  }

  /** Replaces the token with another of the same user. Later requests have its rights. */
  setToken(token: string): void {
    this.#checkUsable("auth");
    this.#token.set(token);
  }

  /**
   * Call this first in each `requestAnimationFrame` callback, with that callback's argument. While
   * the frames are steady, the broker then sends its messages together, just before each frame.
   */
  frame(time: number = performance.now()): void {
    this.#pacer.onFrame(time);
  }

  /** Gives the rows of one of the broker's listings. `match` is a pattern, for topics and cache. */
  async *inspect(
    listing: T.Listing,
    { match, signal }: T.Abortable & { match?: string } = {},
  ): AsyncIterableIterator<Record<string, unknown>> {
    for (let after: unknown; after !== null;) {
      const getFields = () => [listing, { match, after }];
      const result = await request(this.#session, {
        op: Op.Inspect,
        action: `inspect ${listing}`,
        getFields,
        signal,
      });
      const page = result as { rows?: Record<string, unknown>[]; next?: unknown };
      yield* page.rows ?? [page];
      after = page.next ?? null;
    }
  }

  /** Ends a user's sessions, and resolves with their number. `ban` keeps the user out so long. */
  kick(user: string, { ban, signal }: T.Abortable & { ban?: number } = {}): Promise<number> {
    const getFields = () => {
      this.#session.require("auth");
      return [user, { ban_ms: ban && Math.ceil(ban) }];
    };
    return request(this.#session, {
      op: Op.Kick,
      action: `kick ${user}`,
      getFields,
      signal,
    }) as Promise<number>;
  }

  /**
   * Resolves when the broker has carried out every earlier request, the messages due by then are
   * handled, and the watches are complete. Rejects with the first refusal or loss since the last
   * sync among the requests that have no promise, or if every server refuses the token.
   */
  async sync({ signal }: T.Abortable = {}): Promise<void> {
    const session = this.#session;
    do await ping(session, signal);
    while (this.#watches.isLoading);
    const { failure } = session;
    session.failure = undefined;
    if (failure) throw failure;
  }

  /**
   * Sends what is queued and ends the session without its will, within `timeout` (5,000). This
   * never rejects: what did not arrive is reported by its own promise, or as an "error" event.
   */
  close({ timeout = 5000 }: { timeout?: number } = {}): Promise<void> {
    return close(this.#session, timeout);
  }

  #checkUsable(feature: Feature): void {
    if (this.#session.outbox.closure) throw this.#session.outbox.closure;
    this.#session.require(feature);
  }
}

/** Resolves with a connected client. If no server accepts it, rejects with the cause instead. */
export function connect(
  servers: string | readonly string[],
  { signal, ...options }: T.ClientOptions & T.Abortable = {},
): Promise<Client> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const client = new Client(servers, options);
    const settle = (failure?: Error) => {
      removeListener();
      signal?.removeEventListener("abort", onAbort);
      if (!failure) return resolve(client);
      reject(failure);
      void client.close({ timeout: 0 });
    };
    const onAbort = () => settle(signal?.reason as Error);
    const removeListener = client.on("status", ({ error }) => settle(error));
    signal?.addEventListener("abort", onAbort);
  });
}
