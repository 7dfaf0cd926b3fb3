import assert from "node:assert/strict";
import { test } from "node:test";
import { ExtData } from "crier";
import { encodeFrame, FrameReader } from "../dist/frames.js";
import { decodeAll, encode } from "../dist/values.js";

const decode = (bytes) => decodeAll(bytes)[0];
const fromHex = (text) => new Uint8Array(Buffer.from(text.replaceAll(" ", ""), "hex"));
const toHex = (value) => Buffer.from(encode(value)).toString("hex");

test("values come back as they were sent", () => {
  const values = [
    ...[null, true, 0, -1, 1.5, NaN, Infinity, 2 ** 32, -(2 ** 31) - 1, 2 ** 53 - 1, 2 ** 60],
    ...[2n ** 53n, 2n ** 64n - 1n, -(2n ** 63n), "", "é😀", Uint8Array.of(0, 255)],
    ...[{ a: [{ b: 2n ** 60n }], toString: 1 }, new ExtData(-1, Uint8Array.of(1, 2, 3))],
  ];
  assert.deepEqual(decode(encode(values)), values);
});

test("a large whole number is an integer on the wire, and a small bigint arrives as a number", () => {
  assert.equal(toHex(2 ** 40), "cf0000010000000000");
  assert.equal(toHex(-(2 ** 40)), "d3ffffff0000000000");
  assert.equal(decode(encode(7n)), 7);
});

test("every kind of buffer is sent as its own bytes", () => {
  const { buffer } = Uint8Array.of(1, 2, 3, 4);
  assert.equal(toHex([buffer, new DataView(buffer, 1, 2)]), "92c40401020304c4020203");
});

test("a value that would not arrive whole is refused by name", () => {
  for (const [value, message] of [
    [new Map([[1, 2]]), /Map/],
    [{ at: new Date() }, /Date/],
    [() => {}, /Function/],
    [Promise.resolve(), /Promise/],
    [2n ** 64n, /64 bits/],
    [-(2n ** 63n) - 1n, /64 bits/],
  ])
    assert.throws(() => encode([value]), { code: "bad_request", message });

  const loop = [];
  loop.push(loop);
  assert.throws(() => encode(loop), { code: "too_large" });
});

test("no map that a player can send throws or replaces a prototype", () => {
  const proto = "a9" + Buffer.from("__proto__").toString("hex");
  const overlongProto = "aa c19f" + Buffer.from("_proto__").toString("hex");
  assert.deepEqual(decode(fromHex(`81 ${proto} 81 a178 01`)), { _proto_: { x: 1 } });
  assert.deepEqual(Object.values(decode(fromHex(`81 ${overlongProto} 80`))), [{}]);
  assert.deepEqual(decode(fromHex(`81 91 ${proto} 80`)), { null: {} });
  assert.deepEqual(decode(fromHex("83 01 02 c3 03 c0 04")), { 1: 2, true: 3, null: 4 });
});

function readAll(chunks) {
  const reader = new FrameReader();
  const frames = [];
  for (const chunk of chunks) reader.read(chunk, (frame, size) => frames.push([frame, size]));
  return frames;
}

test("frames are read whole wherever the stream is cut", () => {
  const frames = [
    [8, 1],
    [4, 0, "a", ["x".repeat(300)]],
    [67, 0],
  ];
  const expected = frames.map((frame) => [frame, encodeFrame(frame).length]);
  const stream = new Uint8Array(Buffer.concat(frames.map(encodeFrame)));
  for (let cut = 0; cut <= stream.length; cut++)
    assert.deepEqual(readAll([stream.subarray(0, cut), stream.subarray(cut)]), expected);
  assert.deepEqual(readAll([...stream].map((byte) => Uint8Array.of(byte))), expected);
});

test("a length may have any width", () => {
  for (const length of ["03", "cc 03", "cd 0003", "cf 0000000000000003", "d0 03"])
    assert.deepEqual(readAll([fromHex(`${length} 92 08 01`)])[0][0], [8, 1]);
});

test("bytes that are not a frame are an error that names the fault", () => {
  for (const [bytes, message] of [
    ["c0", /no length/],
    ["ce ffffffff", /too long/],
    ["00", /malformed/],
    ["01 07", /malformed/],
    ["03 92 08 c1", /malformed/],
    ["04 92 08 01 01", /malformed/],
    ["07 92 08 01 03 92 08 01", /malformed/],
    ["03 93 08 01 03 92 08 01", /malformed/],
    ["05 dd ffffffff", /malformed/],
  ])
    assert.throws(() => readAll([fromHex(bytes)]), { code: "protocol", message });
});
