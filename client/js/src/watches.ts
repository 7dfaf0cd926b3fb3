// watches.ts - local mirrors of the broker's cache.
//
// After a gap and in a new session a mirror may be wrong. The pattern is then watched again, and
// the listener hears only the differences between the mirror and the new snapshot.

import { CrierError, explain } from "./errors.js";
import { checkMessage, type Frame, Op, OVERHEAD, toEntry } from "./frames.js";
import { register } from "./handle.js";
import type { Session } from "./session.js";
import { checkPattern } from "./topics.js";
import type { Entry, Watch, WatchEvent } from "./types.js";

const MAX_MIRROR_SIZE = 256 << 20;

interface Receiver {
  onFrame(frame: Frame, size: number): void;
  onFailure(error: CrierError): void;
}

export class Watches {
  readonly #session: Session;
  /** The watches that the present session has, by the id of their WATCH. */
  readonly #byId = new Map<number, Receiver>();
  /** The ids of those whose snapshots are under way. */
  readonly #loading = new Set<number>();

  constructor(session: Session) {
    this.#session = session;
    session.receivers[Op.Watch] = (frame, size) => this.#byId.get(frame[1])?.onFrame(frame, size);
    session.hooks.on("revoked", ({ watch = 0, error }) => this.#byId.get(watch)?.onFailure(error));
    session.hooks.on("sessionEnd", () => {
      this.#byId.clear();
      this.#loading.clear();
    });
  }

  get isLoading(): boolean {
    return this.#loading.size > 0;
  }

  add(pattern: string, listener: (event: WatchEvent) => void, signal?: AbortSignal): Watch {
    checkPattern(pattern);
    const session = this.#session;
    session.require("watch");
    const mirror = new Mirror((event) => isClosed || listener(event));
    let id = 0;
    let isClosed = false;
    let hasGap = false;
    let failure: CrierError | undefined;

    const stop = () => {
      const watch = id;
      this.#loading.delete(id);
      if (this.#byId.delete(id))
        session.deferInSession(() => session.outbox.control(Op.Unwatch, [watch]));
    };
    const onFailure = (error: CrierError) => {
      stop();
      failure = error;
      listener({ type: "failed", error: explain(error, "watch", pattern) });
    };
    const onFrame = (frame: Frame, size: number) => {
      if (frame[3] === null) return mirror.remove(frame[2] as string);
      checkMessage(frame);
      if (!mirror.put(toEntry(frame[2], frame[3], frame[4]), size + OVERHEAD))
        onFailure(new CrierError("full", "the mirror would exceed 256 MiB"));
    };

    // One snapshot at most is under way, however many gaps come.
    const removeHook = session.hooks.on("gap", () => {
      if (this.#loading.has(id)) hasGap = true;
      else if (!failure || failure.code === "unavailable") restart();
    });
    const [handle, restart] = register(session, {
      signal,
      start: (onReply) => {
        stop();
        session.require("watch");
        hasGap = false;
        failure = undefined;
        mirror.markStale();
        id = session.outbox.control(Op.Watch, [pattern], (error) => onReply(failure ?? error));
        this.#byId.set(id, { onFrame, onFailure });
        this.#loading.add(id);
      },
      onReply: (error) => {
        if (error) return error === failure || onFailure(error);
        if (hasGap) return restart();
        this.#loading.delete(id);
        mirror.removeStale();
        if (!isClosed) listener({ type: "complete" });
      },
      onClose: () => {
        isClosed = true;
        removeHook();
        stop();
      },
    });

    const isComplete = () => session.isOnline && this.#byId.has(id) && !this.#loading.has(id);
    return {
      ...handle,
      entries: mirror.entries,
      get isComplete() {
        return isComplete();
      },
    };
  }
}

/** A watch's entries. The listener runs when they already show its event. */
class Mirror {
  readonly entries = new Map<string, Entry>();
  readonly #listener: (event: WatchEvent) => void;
  readonly #sizes = new Map<string, number>();
  #size = 0;
  /** The topics that the present snapshot has not confirmed so far. */
  #stale = new Set<string>();

  constructor(listener: (event: WatchEvent) => void) {
    this.#listener = listener;
  }

  /** Returns false if the mirror is full. */
  put(entry: Entry, size: number): boolean {
    const { topic } = entry;
    const old = this.entries.get(topic);
    const growth = size - (this.#sizes.get(topic) ?? 0);
    this.#stale.delete(topic);
    if (old?.version === entry.version) return true;
    if (this.#size + growth > MAX_MIRROR_SIZE) return false;
    this.#size += growth;
    this.#sizes.set(topic, size);
    this.entries.set(topic, entry);
    this.#listener({ type: old ? "changed" : "added", entry });
    return true;
  }

  remove(topic: string): void {
    const entry = this.entries.get(topic);
    if (!entry) return;
    this.#size -= this.#sizes.get(topic)!;
    this.#sizes.delete(topic);
    this.entries.delete(topic);
    this.#listener({ type: "removed", entry });
  }

  markStale(): void {
    this.#stale = new Set(this.entries.keys());
  }

  removeStale(): void {
    for (const topic of this.#stale) this.remove(topic);
    this.#stale.clear();
  }
}
