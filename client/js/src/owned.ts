// owned.ts - storing owned entries again in each new session, and after a gap of unknown size.
//
// An entry is ours until it expires, or until anybody pulls or replaces it. A watch on its topic
// shows what others do, and versions tell whether they did it before or after our last store.

import { type CrierError, explain } from "./errors.js";
import { type Meta, Op } from "./frames.js";
import type { OnReply } from "./outbox.js";
import type { Session } from "./session.js";
import type { Args, CacheOptions, Handle } from "./types.js";
import type { Watches } from "./watches.js";

type Store = CacheOptions & { args: Args };

interface Owned {
  readonly topic: string;
  watch?: Handle;
  /** The last store that the broker has accepted, or may have. */
  store?: Store;
  storedAt: number;
  /** The store's version. While it is in doubt, this is Infinity, or 0 for a conditional one. */
  version: number;
  /** The watch has seen every version up to this one go. */
  superseded: number;
  /** This many requests on the topic have had no reply. */
  pending: number;
  mustRestore?: boolean;
}

/** Returns the options of a CACHE, or of a cached will, as they are on the wire. */
export function cacheOptions({ ttl, announce, owned, history, ifVersion }: CacheOptions): object {
  return {
    ttl_ms: ttl && Math.ceil(ttl),
    announce,
    owned: owned || undefined,
    history,
    if_version: ifVersion,
  };
}

/** A broker whose disk has failed answers "unavailable", although it may have made the change. */
function isInDoubt(error?: CrierError): boolean {
  return error?.code === "in_doubt" || error?.code === "unavailable";
}

export class OwnedEntries {
  readonly #session: Session;
  readonly #watches: Watches;
  readonly #byTopic = new Map<string, Owned>();

  constructor(session: Session, watches: Watches) {
    this.#session = session;
    this.#watches = watches;
    const restoreAll = () => {
      for (const owned of this.#byTopic.values()) {
        owned.mustRestore = true;
        this.#review(owned);
      }
    };
    session.hooks.on("welcome", (resumed) => resumed || restoreAll());
    session.hooks.on("gap", (count) => count === null && restoreAll());
  }

  /**
   * Call this before each request that changes a topic, with the store if it is an owned one. The
   * result must hear the request's outcome.
   */
  follow(topic: string, store?: Store): OnReply | undefined {
    const owned = this.#byTopic.get(topic) ?? (store && this.#add(topic));
    if (!owned) return undefined;
    owned.pending++;
    return (error, result) => {
      if (!error || isInDoubt(error)) {
        owned.store = store;
        owned.storedAt = performance.now();
        owned.version =
          (result as Meta | undefined)?.version ?? (store?.ifVersion === undefined ? Infinity : 0);
        if (!error) owned.mustRestore = false;
      }
      owned.pending--;
      this.#review(owned);
    };
  }

  #add(topic: string): Owned {
    const owned: Owned = { topic, storedAt: 0, version: 0, superseded: 0, pending: 0 };
    owned.watch = this.#watches.add(topic, (event) => {
      if (!("entry" in event)) return;
      owned.superseded = event.entry.version - (event.type === "removed" ? 0 : 1);
      this.#review(owned);
    });
    this.#byTopic.set(topic, owned);
    return owned;
  }

  /** Once no request is under way, restores the entry if that is due, or forgets it if gone. */
  #review(owned: Owned): void {
    if (owned.pending > 0) return;
    if (owned.store && owned.mustRestore) {
      if (this.#session.isOnline) this.#restore(owned, owned.store);
    } else if (!owned.store || (owned.superseded > 0 && owned.superseded >= owned.version)) {
      this.#byTopic.delete(owned.topic);
      owned.watch?.close();
    }
  }

  /**
   * Our last version may still be there, after an outage or while another broker clears up our old
   * session. So we offer to replace that version, and then to fill an empty place. At most one
   * of the two succeeds.
   */
  #restore(owned: Owned, store: Store): void {
    const session = this.#session;
    const { topic, version } = owned;
    const ttl = store.ttl ? owned.storedAt + store.ttl - performance.now() : undefined;
    const conditions = version === Infinity ? [undefined] : [...new Set([version, 0])];
    owned.store = undefined;
    owned.mustRestore = false;

    for (const ifVersion of ttl === undefined || ttl > 0 ? conditions : []) {
      const onReply: OnReply = (error, result) => {
        if (!error || isInDoubt(error)) {
          // After a doubt, a new session or a gap follows, and we try again then.
          owned.store = store;
          owned.superseded = 0;
          if (error?.code !== "in_doubt")
            owned.version = (result as Meta | undefined)?.version ?? Infinity;
        } else if (error.code !== "conflict" && !ifVersion)
          session.fail(explain(error, "store again", topic));
        owned.pending--;
      };
      owned.pending++;
      try {
        session.require("watch");
        const options = { ...cacheOptions({ ...store, ttl, ifVersion }), meta: true };
        session.outbox.control(Op.Cache, [topic, store.args, options], (error, result) => {
          onReply(error, result);
          this.#review(owned);
        });
      } catch (error) {
        onReply(error as CrierError);
      }
    }
    this.#review(owned);
  }
}
