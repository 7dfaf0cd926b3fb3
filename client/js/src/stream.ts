// stream.ts - the bytes of one session on their way to the broker.
//
// Bytes stay here after they are written, until the broker acknowledges them: a resume sends them
// again. All places in the stream are offsets from the session's start.

import { protocolError } from "./errors.js";
import { type Frame, FrameReader, MAX_PREFIX_SIZE, writeFrame } from "./frames.js";

/** Frames are gathered until the running task ends, or until they have this many bytes. */
const WRITE_SIZE = 32 << 10;

export class Stream {
  end = 0;
  #acknowledged = 0;
  #written = 0;
  /** The buffer begins at the offset `#base`. No byte changes, since a socket may still use it. */
  #buffer = new Uint8Array(0);
  #base = 0;
  #write?: (bytes: Uint8Array) => void;

  get size(): number {
    return this.end - this.#acknowledged;
  }

  append(body: Uint8Array): void {
    const needed = MAX_PREFIX_SIZE + body.length;
    if (this.end - this.#base + needed > this.#buffer.length) {
      const kept = this.#bytesFrom(this.#acknowledged);
      this.#buffer = new Uint8Array(2 * kept.length + needed + WRITE_SIZE);
      this.#buffer.set(kept);
      this.#base = this.#acknowledged;
    }
    if (this.#written === this.end) queueMicrotask(() => this.#flush());
    this.end = this.#base + writeFrame(this.#buffer, this.end - this.#base, body);
    if (this.end - this.#written >= WRITE_SIZE) this.#flush();
  }

  /** An offset that is lower than an earlier one is ignored. */
  acknowledge(offset: number): void {
    if (!(offset <= this.#written)) throw protocolError("it acknowledged too much");
    this.#acknowledged = Math.max(this.#acknowledged, offset);
    if (this.size > 0) return;
    // An empty stream gives its buffer up, which a burst may have made large.
    this.#buffer = new Uint8Array(0);
    this.#base = this.end;
  }

  /** Writes to a new connection, from the offset that the broker has reached. */
  attach(write: (bytes: Uint8Array) => void, offset: number): void {
    this.acknowledge(offset);
    if (offset < this.#acknowledged) throw protocolError("it resumed at an impossible offset");
    this.#write = write;
    this.#written = offset;
    this.#flush();
  }

  detach(): void {
    this.#write = undefined;
  }

  /** Returns the frames that are not acknowledged. */
  readBack(): Frame[] {
    const frames: Frame[] = [];
    try {
      new FrameReader().read(this.#bytesFrom(this.#acknowledged), (frame) => frames.push(frame));
    } catch {
      // Only a faulty broker acknowledges part of a frame, and then nothing can be known.
    }
    return frames;
  }

  #bytesFrom(offset: number): Uint8Array {
    return this.#buffer.subarray(offset - this.#base, this.end - this.#base);
  }

  #flush(): void {
    if (this.#written < this.end) this.#write?.(this.#bytesFrom(this.#written));
    this.#written = this.end;
  }
}
