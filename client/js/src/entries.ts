// entries.ts - storing, pulling and updating the entries of the broker's cache.

import { CrierError } from "./errors.js";
import { type Meta, Op, toEntry } from "./frames.js";
import { cacheOptions, OwnedEntries } from "./owned.js";
import { request } from "./requests.js";
import type { Session } from "./session.js";
import { checkTopic } from "./topics.js";
import type { Args, CacheOptions, Entry, PullOptions, UpdateOptions } from "./types.js";
import { copyArgs } from "./values.js";
import type { Watches } from "./watches.js";

const MAX_UPDATES = 1000;
const MAX_UPDATE_ATTEMPTS = 100;

export type Change = (args: unknown[]) => Args | undefined | Promise<Args | undefined>;

export class Entries {
  readonly #session: Session;
  readonly #owned: OwnedEntries;
  /** The newest unfinished update of each topic, for which the next one waits. */
  readonly #lastUpdates = new Map<string, Promise<unknown>>();
  #updateCount = 0;

  constructor(session: Session, watches: Watches) {
    this.#session = session;
    this.#owned = new OwnedEntries(session, watches);
  }

  async cache(topic: string, args: Args, { signal, ...options }: CacheOptions): Promise<number> {
    checkTopic(topic);
    const session = this.#session;
    const copy = copyArgs(args);
    const getFields = () => {
      if (options.owned || options.history !== undefined || options.ifVersion !== undefined)
        session.require("watch");
      return [topic, copy, { ...cacheOptions(options), meta: session.has("meta") || undefined }];
    };
    const onReply = this.#owned.follow(
      topic,
      options.owned ? { args: copy, ...options } : undefined,
    );
    const result = await request(session, {
      op: Op.Cache,
      action: "cache",
      topic,
      getFields,
      signal,
      onReply,
    });
    return (result as Meta).version ?? 0;
  }

  async pull(
    topic: string,
    { keep, quiet, ifVersion, signal }: PullOptions,
  ): Promise<Entry | undefined> {
    checkTopic(topic);
    const session = this.#session;
    const getFields = () => {
      if (ifVersion !== undefined) session.require("watch");
      return [
        topic,
        { keep, quiet, if_version: ifVersion, meta: session.has("meta") || undefined },
      ];
    };
    const onReply = keep ? undefined : this.#owned.follow(topic);
    const result = await request(session, {
      op: Op.Pull,
      action: "pull",
      topic,
      getFields,
      signal,
      onReply,
    });
    return result ? toEntry(topic, (result as Entry).args, result) : undefined;
  }

  /** One client's updates of a topic run in order, since they would only conflict otherwise. */
  async update(topic: string, change: Change, options: UpdateOptions): Promise<Args> {
    if (this.#updateCount >= MAX_UPDATES)
      throw new CrierError("full", "1,000 updates are unfinished");
    this.#updateCount++;
    const run = () => this.#runUpdate(topic, change, options);
    const update = this.#lastUpdates.get(topic)?.then(run, run) ?? run();
    this.#lastUpdates.set(topic, update);
    try {
      return await update;
    } finally {
      this.#updateCount--;
      if (this.#lastUpdates.get(topic) === update) this.#lastUpdates.delete(topic);
    }
  }

  /** A store that is in doubt is never repeated, so no update is applied twice. */
  async #runUpdate(topic: string, change: Change, options: UpdateOptions): Promise<Args> {
    for (let attempt = 1; ; attempt++) {
      let harmlessCode = "in_doubt"; // Reading changes nothing.
      try {
        const current = await this.pull(topic, { keep: true, quiet: true, signal: options.signal });
        harmlessCode = "conflict";
        const args = await change(current?.args ?? []);
        if (args) await this.cache(topic, args, { ...options, ifVersion: current?.version ?? 0 });
        return args ?? current?.args ?? [];
      } catch (error) {
        if (
          !(error instanceof CrierError && error.code === harmlessCode) ||
          attempt === MAX_UPDATE_ATTEMPTS
        )
          throw error;
      }
    }
  }
}
