// frames.ts - the frames of crier-protocol(7): each is a length, followed by an array.

import { protocolError } from "./errors.js";
import type { Entry } from "./types.js";
import { decodeAll, encode } from "./values.js";

export const enum Op {
  Hello = 1,
  Subscribe,
  Unsubscribe,
  Dispatch,
  Cache,
  Pull,
  Inspect,
  Ping,
  Ack,
  Bye,
  Call,
  Answer,
  Serve,
  Unserve,
  Watch,
  Unwatch,
  Will,
  Auth,
  Kick,
  Pace,
  Ok = 64,
  Error,
  Gap,
  Held,
}

export type Frame = [op: Op, id: number, ...fields: unknown[]];

/** What the broker stamps on a message. */
export interface Meta {
  sender?: string;
  version?: number;
  time_ms?: number;
  timeout_ms?: number;
}

const MAX_FIXINT = 0x7f;
const UINT8 = 0xcc; // The tags from here to INT64 are followed by 1, 2, 4 or 8 bytes, twice over.
const UINT32 = 0xce;
const INT64 = 0xd3;

export const MAX_PREFIX_SIZE = 5;

/** A frame that waits as an object, in a queue or a mirror, counts as this many bytes more. */
export const OVERHEAD = 100;

/** Writes an encoded array behind its length, and returns the index at which the frame ends. */
export function writeFrame(out: Uint8Array, at: number, body: Uint8Array): number {
  const { length } = body;
  if (length > MAX_FIXINT) {
    out.set([UINT32, length >> 24, length >> 16, length >> 8], at);
    at += MAX_PREFIX_SIZE - 1;
  }
  out[at++] = length;
  out.set(body, at);
  return at + length;
}

export function encodeFrame(frame: Frame): Uint8Array {
  const body = encode(frame);
  const out = new Uint8Array(MAX_PREFIX_SIZE + body.length);
  return out.subarray(0, writeFrame(out, 0, body));
}

function concatenate(chunks: Uint8Array[], size: number): Uint8Array {
  if (chunks.length === 1) return chunks[0]!;
  const whole = new Uint8Array(size);
  let at = 0;
  for (const chunk of chunks) {
    whole.set(chunk, at);
    at += chunk.length;
  }
  return whole;
}

/**
 * Decodes whole frames, whose lengths are known. One pass over all of them is much faster than one
 * for each. The result has each frame's length, and then the frame.
 */
function decodeFrames(bytes: Uint8Array, lengths: number[]): unknown[] {
  try {
    const values = decodeAll(bytes);
    const isFrame = (length: number, i: number) => {
      const frame = values[2 * i + 1];
      return (
        values[2 * i] === length &&
        Array.isArray(frame) &&
        typeof frame[0] === "number" &&
        typeof frame[1] === "number"
      );
    };
    if (values.length === 2 * lengths.length && lengths.every(isFrame)) return values;
  } catch {
    // The decoder's own message would tell a user less.
  }
  throw protocolError("a frame is malformed");
}

/** Throws unless the frame goes on with a topic and args. */
export function checkMessage(
  frame: Frame,
): asserts frame is [Op, number, string, unknown[], ...unknown[]] {
  if (typeof frame[2] !== "string" || !Array.isArray(frame[3]))
    throw protocolError("a message is malformed");
}

/** A broker of release 0.1.0 stamps nothing, so the stamps have defaults. */
export function toEntry(topic: string, args: unknown[], meta: unknown): Entry {
  const { sender = "", version = 0, time_ms: time = 0 } = (meta ?? {}) as Meta;
  return { topic, args, sender, version, time };
}

/** Splits one connection's bytes into frames, wherever the WebSocket's messages end. */
export class FrameReader {
  /** The reader does not wait for a longer frame. */
  maxLength = 64 << 10;
  #chunks: Uint8Array[] = [];
  #size = 0;
  /** The chunks are joined only once they have this many bytes, so no byte is copied often. */
  #needed = 0;

  read(chunk: Uint8Array, onFrame: (frame: Frame, size: number) => void): void {
    this.#chunks.push(chunk);
    this.#size += chunk.length;
    if (this.#size < this.#needed) return;

    const bytes = concatenate(this.#chunks, this.#size);
    const lengths: number[] = [];
    const sizes: number[] = [];
    let at = 0;
    let unfinishedLength = 0;
    while (at < bytes.length) {
      const tag = bytes[at]!;
      if (tag > MAX_FIXINT && (tag < UINT8 || tag > INT64))
        throw protocolError("a frame has no length");
      const prefixSize = 1 + (tag > MAX_FIXINT ? 1 << (tag & 3) : 0);
      if (at + prefixSize > bytes.length) break;
      let length = tag > MAX_FIXINT ? 0 : tag;
      for (let i = 1; i < prefixSize; i++) length = length * 256 + bytes[at + i]!;
      if (at + prefixSize + length > bytes.length) {
        unfinishedLength = length;
        break;
      }
      lengths.push(length);
      sizes.push(prefixSize + length);
      at += prefixSize + length;
    }
    this.#needed = unfinishedLength;
    this.#size = bytes.length - at;
    this.#chunks = this.#size > 0 ? [bytes.subarray(at)] : [];

    const values = decodeFrames(bytes.subarray(0, at), lengths);
    sizes.forEach((size, i) => onFrame(values[2 * i + 1] as Frame, size));
    // This check comes last, because the answer to HELLO may have raised the limit.
    if (unfinishedLength > this.maxLength) throw protocolError("a frame is too long");
  }
}
