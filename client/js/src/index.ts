// index.ts - the package's whole public interface.

export { ExtData } from "@msgpack/msgpack";
export { Client, connect } from "./client.js";
export { CrierError, type ErrorCode } from "./errors.js";
export { isLevel } from "./topics.js";
export type * from "./types.js";
