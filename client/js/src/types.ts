// types.ts - the public types. All times are in milliseconds.

import type { CrierError } from "./errors.js";

/**
 * The values of a message: null, booleans, numbers, bigints, strings, `Uint8Array`s, arrays and
 * plain objects. An integer arrives as a number if that is exact, and otherwise as a bigint.
 *
 * A method's type parameter says which args you expect. Nothing checks that they are so.
 */
export type Args = readonly unknown[];

export interface Abortable {
  signal?: AbortSignal;
}

export interface ClientOptions {
  /** What the broker's listings and log call this client. */
  name?: string;
  /** The player's identity. A new session with the same key ends the old one. */
  key?: string;
  /** The credential, or a function that is called whenever a fresh one is needed. */
  token?: string | (() => string | Promise<string>);
  /** The broker sends this message if the session ends without `close()`. */
  will?: Will;
  /** Whether the client hears its own messages. The default is true. */
  echo?: boolean;
  /** If true, this client never slows a sender down, and takes a gap instead. */
  observer?: boolean;
  /** How long the session outlives a connection. The default is 30,000, and 0 means not at all. */
  linger?: number;
  /** How long the client waits for a silent broker. The default is 4,000. Keep it over 2,000. */
  timeout?: number;
  /** The limit on the bytes that wait to be sent, or in one iterator. The default is 16 MiB. */
  maxQueue?: number;
  /** Opens a WebSocket of your choice, such as one that trusts a private authority. */
  openSocket?: (url: string) => Socket;
}

/** The part of a WebSocket that the client uses. */
export interface Socket {
  binaryType: string;
  addEventListener(
    type: "open" | "message" | "error" | "close",
    listener: (event: object) => void,
  ): void;
  send(data: Uint8Array): void;
  close(): void;
  terminate?(): void;
}

export interface Will {
  topic: string;
  args?: Args;
  /** With these options the broker caches the will instead of dispatching it. */
  cache?: Pick<CacheOptions, "ttl" | "announce" | "history">;
}

export interface Status {
  /** "stalled" means that the broker is silent, or is not reading this client for now. */
  readonly state: "connecting" | "connected" | "stalled" | "disconnected" | "closed";
  /** The address concerned. */
  readonly server?: string;
  /** With "connected": whether the session goes on with nothing missing. */
  readonly resumed?: boolean;
  /** Why the client is disconnected, or why the broker closed it for good. */
  readonly error?: CrierError;
}

export interface ClientEvents {
  status: Status;
  /** This many messages for the client are missing. Null means that the number is not known. */
  gap: number | null;
  /** A failure that has no promise to reject. Without a listener it goes to `console.error`. */
  error: CrierError;
}

export interface Message<A extends Args = unknown[]> {
  topic: string;
  args: A;
  origin: "live" | "pull" | "replay";
  /** With the option `meta`: who wrote the args. No client can forge a user's name. */
  sender?: string;
  /** With `meta`, for a pulled or replayed message: as in {@link Entry}. */
  version?: number;
  time?: number;
  /** For a replayed message that will expire: the time that it has left. */
  ttl?: number;
}

/** The newest cached message of a topic. */
export interface Entry<A extends Args = unknown[]> {
  topic: string;
  args: A;
  sender: string;
  /** Each store gives a topic a higher version. */
  version: number;
  /** When the message was stored, as by `Date.now()`. */
  time: number;
}

export interface Call<A extends Args = unknown[]> {
  topic: string;
  args: A;
  sender: string;
  /** This aborts when an answer can no longer reach the caller. */
  signal: AbortSignal;
}

/** A subscription, service or watch. It lasts across sessions, until it is closed. */
export interface Handle {
  /** This settles when the broker first accepts or refuses, after any replay or snapshot. */
  readonly ready: Promise<void>;
  /** Ends it at once. Closing twice is harmless. */
  close(): void;
}

export interface Watch<A extends Args = unknown[]> extends Handle {
  /** The mirror: every matching entry by its topic, in the order of their arrival. */
  readonly entries: ReadonlyMap<string, Entry<A>>;
  /** Whether the client is connected and the mirror has caught up. */
  readonly isComplete: boolean;
}

export type WatchEvent<A extends Args = unknown[]> =
  | { type: "added" | "changed" | "removed"; entry: Entry<A> }
  | { type: "complete" }
  | { type: "failed"; error: CrierError };

export interface SubscribeOptions extends Abortable {
  /** Begin with the cached messages. They come again after each gap of unknown size. */
  replay?: boolean;
  /** Replay up to this many messages of each topic (1 to 1,000). This implies `meta`. */
  history?: number;
  /** When the client is behind, a topic's newest message is enough. */
  latest?: boolean;
  /** Have the broker stamp each message with its sender. */
  meta?: boolean;
}

export interface UpdateOptions extends Abortable {
  /** The entry expires after so long. The default is never. */
  ttl?: number;
  /** Dispatch the message as well, in the same step. */
  announce?: boolean;
}

export interface CacheOptions extends UpdateOptions {
  /** The entry exists for as long as this client does. */
  owned?: boolean;
  /** The topic keeps this many of its newest messages (1 to 1,000). */
  history?: number;
  /** Fail with "conflict" unless the entry has this version. 0 stands for no entry. */
  ifVersion?: number;
}

export interface PullOptions extends Abortable {
  /** Leave the entry in the cache. */
  keep?: boolean;
  /** Do not send the message to the topic's subscribers. */
  quiet?: boolean;
  /** Fail with "conflict" unless the entry has this version. */
  ifVersion?: number;
}

export interface CallOptions extends Abortable {
  /** How long the call may take from now: 5,000 by default, and 300,000 at most. */
  timeout?: number;
  /** Wait for a worker, and go to another if one is lost. The work may then be done twice. */
  retry?: boolean;
}

export interface ServeOptions extends Abortable {
  /** The most calls that may be unanswered at once: 16 by default, and 1,000 at most. */
  concurrency?: number;
}

export type CallHandler<A extends Args = unknown[]> = (
  call: Call<A>,
) => Args | void | Promise<Args | void>;

export type Listing = "broker" | "topics" | "cache" | "clients" | "subscriptions" | "workers";
