// errors.ts - the one kind of error that the client throws, rejects with and reports.

/** The codes of crier-protocol(7), then the client's own. A newer broker may send others. */
export type ErrorCode =
  | "bad_request"
  | "bad_topic"
  | "conflict"
  | "denied"
  | "expired"
  | "failed"
  | "full"
  | "kicked"
  | "no_worker"
  | "overloaded"
  | "replaced"
  | "timeout"
  | "too_large"
  | "unavailable"
  | "worker_lost"
  | "closed" // The client or the handle was closed first.
  | "connect" // No broker was reached, or the connection was lost.
  | "exception" // One of the program's functions threw `cause`.
  | "in_doubt" // The session ended, and the request may have been carried out.
  | "old_broker" // The broker lacks the feature.
  | "protocol" // The peer sent something that is not crier's protocol.
  | (string & {});

export class CrierError extends Error {
  override name = "CrierError";
  declare readonly code: ErrorCode;
  /** The topic or pattern concerned, if it is known. */
  declare readonly topic?: string;
  /** How many dispatches are in doubt, or were never sent. */
  declare readonly count?: number;

  constructor(
    code: ErrorCode,
    message: string,
    details?: { topic?: string; count?: number; cause?: unknown },
  ) {
    super(message);
    Object.assign(this, { code }, details);
  }
}

/** Returns the same failure with what the client was doing, as in "cannot watch lobby/+: ...". */
export function explain(error: CrierError, action: string, topic?: string): CrierError {
  return new CrierError(
    error.code,
    `cannot ${action}${topic ? " " + topic : ""}: ${error.message}`,
    { topic },
  );
}

export function protocolError(cause: string): CrierError {
  return new CrierError("protocol", `the peer does not speak crier's protocol (${cause})`);
}

export function exceptionIn(what: string, cause: unknown): CrierError {
  return new CrierError("exception", `${what} threw ${String(cause)}`, { cause });
}

export function oldBrokerError(feature: string): CrierError {
  return new CrierError("old_broker", `the broker is too old: it lacks the feature "${feature}"`);
}
