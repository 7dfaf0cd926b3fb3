// values.ts - between JavaScript's values and MessagePack.
//
// Left to itself, the MessagePack library writes a Map as {} and a large integer as a float, and
// throws on some valid input. Here a value is either sent whole or refused, and every valid value
// decodes, so that no player can send a message that breaks another's session.

import { Decoder, Encoder, ExtData, type ExtensionCodecType } from "@msgpack/msgpack";
import { CrierError } from "./errors.js";
import type { Args } from "./types.js";

/** A frame's arrays and maps nest at most this deep, counting the frame itself. */
const MAX_DEPTH = 28;

const extensionCodec: ExtensionCodecType<undefined> = {
  tryToEncode: (value) => (value instanceof ExtData ? value : null),
  decode: (data, type) => new ExtData(type, data),
};

const encoder = new Encoder({ extensionCodec, useBigInt64: true, ignoreUndefined: true });

/** An object's keys are strings, and the key "__proto__" would replace its prototype. */
function toKey(key: unknown): string {
  if (key === "__proto__") return "_proto_";
  return typeof key === "object" ? "null" : `${key as string | number}`;
}

const decoderOptions = { extensionCodec, useBigInt64: true, mapKeyConverter: toKey };
const decoder = new Decoder(decoderOptions);

/** The first decoder throws on "__proto__" before it asks toKey(). This slower one does not. */
const renamingDecoder = new Decoder({
  ...decoderOptions,
  keyDecoder: {
    canBeCached: () => true,
    decode: (bytes, at, size) => toKey(new TextDecoder().decode(bytes.subarray(at, at + size))),
  },
});

function refuse(what: string): never {
  throw new CrierError("bad_request", `cannot send ${what}`);
}

/** Returns the value in a form that the encoder writes faithfully. */
function toEncodable(value: unknown, depth: number): unknown {
  if (typeof value === "number")
    return Number.isSafeInteger(value) && (value >= 2 ** 32 || value < -(2 ** 31))
      ? BigInt(value)
      : value;
  if (typeof value === "bigint")
    return value >= -(2n ** 63n) && value < 2n ** 64n
      ? value
      : refuse("an integer of over 64 bits");
  if (value == null || typeof value === "string" || typeof value === "boolean") return value;
  if (!Array.isArray(value)) {
    if (ArrayBuffer.isView(value) || value instanceof ExtData) return value;
    if (value instanceof ArrayBuffer) return new Uint8Array(value);
  }

  if (depth > MAX_DEPTH) throw new CrierError("too_large", "the args nest too deep");
  if (Array.isArray(value)) {
    const copy: unknown[] = value.slice();
    for (let i = 0; i < copy.length; i++) copy[i] = toEncodable(copy[i], depth + 1);
    return copy;
  }
  const type = Object.prototype.toString.call(value);
  if (type !== "[object Object]")
    refuse(`${type}: use numbers, strings, bytes, arrays and plain objects`);
  const copy: Record<string, unknown> = { ...value };
  for (const key in copy) copy[key] = toEncodable(copy[key], depth + 1);
  return copy;
}

/** Bytes are copied, so that a value which the program keeps does not keep a whole read alive. */
function fromDecoded(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array) return value.slice();
  const items = value as Record<string, unknown>;
  if (Array.isArray(value)) for (let i = 0; i < value.length; i++) value[i] = fromDecoded(value[i]);
  else for (const key in items) items[key] = fromDecoded(items[key]);
  return value;
}

export function checkArgs(args: Args): Args {
  return Array.isArray(args) ? args : refuse("args that are not an array");
}

/** Returns a copy of the args, for a request that may be encoded again after they have changed. */
export function copyArgs(args: Args): Args {
  return (decodeAll(encode([checkArgs(args)])) as [[Args]])[0][0];
}

/** The result is valid until the next call. */
export function encode(value: unknown): Uint8Array {
  return encoder.encodeSharedRef(toEncodable(value, 1));
}

/** Returns the values that follow one another in the bytes. This throws if they are malformed. */
export function decodeAll(bytes: Uint8Array): unknown[] {
  try {
    return Array.from(decoder.decodeMulti(bytes), fromDecoded);
  } catch {
    return Array.from(renamingDecoder.decodeMulti(bytes), fromDecoded);
  }
}
