// iterator.ts - a subscription as an async iterator, with a bounded queue before its reader.

import type { CrierError } from "./errors.js";
import { OVERHEAD } from "./frames.js";
import type { Session } from "./session.js";
import type { Subscriber } from "./subscriptions.js";
import type { Handle, Message } from "./types.js";

/** A message and what it counts towards the limit, or the number of messages dropped there. */
type Queued = { message: Message; size: number } | { dropped: number };

export function iterate(
  session: Session,
  subscribe: (subscriber: Subscriber) => Handle,
): AsyncIterableIterator<Message> & Handle {
  let queue: Queued[] = [];
  let queueSize = 0;
  let isClosed = false;
  /** The program has closed the handle, so it wants none of the queue either. */
  let isCancelled = false;
  let failure: CrierError | undefined;
  let wake: (() => void) | undefined;

  const handle = subscribe({
    onMessage(message, size) {
      const last = queue.at(-1);
      if (queueSize < session.maxQueue) {
        queue.push({ message, size: size + OVERHEAD });
        queueSize += size + OVERHEAD;
      } else if (last && "dropped" in last) last.dropped++;
      else queue.push({ dropped: 1 });
      wake?.();
    },
    onRefusal(error) {
      failure = error;
      wake?.();
    },
    onClose(error) {
      isClosed = true;
      isCancelled = !error;
      if (error?.code !== "closed") failure ??= error;
      wake?.();
    },
  });

  async function* read(): AsyncGenerator<Message> {
    try {
      while (queue.length > 0 || !(isClosed || failure)) {
        if (queue.length === 0) await new Promise<void>((resolve) => (wake = resolve));
        const batch = queue;
        queue = [];
        for (const item of batch) {
          if (isCancelled) return;
          if ("dropped" in item) session.events.emit("gap", item.dropped);
          else {
            queueSize -= item.size;
            yield item.message;
          }
        }
      }
      if (failure) throw failure;
    } finally {
      handle.close();
    }
  }
  // A generator's own return() would wait for the next message, and do nothing before the first.
  const generator = read();
  const finish = generator.return.bind(generator);
  return Object.assign(generator, handle, {
    return() {
      handle.close();
      return finish(undefined);
    },
  });
}
