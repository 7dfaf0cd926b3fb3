// pacer.ts - learns a frame loop's rhythm, and asks the broker to write just before each frame.
//
// A game draws what it knows when a frame begins, so a message that arrives earlier waits anyway.
// One write for each frame costs the broker, and the browser, far less than one for each message.

import { Op } from "./frames.js";
import type { Session } from "./session.js";

/** The rhythm is measured, and told to the broker, once in this many frames. */
const WINDOW = 30;

/** The protocol allows no longer period. */
const LONGEST_PERIOD = 100;

/** The messages should be here this long before the frame begins. */
const LEAD = 2;

const KEPT_ROUND_TRIPS = 8;

function quantile(values: number[], fraction: number): number {
  return [...values].sort((a, b) => a - b)[Math.floor((values.length - 1) * fraction)] ?? 0;
}

/** Returns the period of these frame times, or 0 if they have no steady one. */
export function findPeriod(times: number[]): number {
  const intervals = times.slice(1).map((time, i) => time - times[i]!);
  const usual = quantile(intervals, 0.5);
  const steady = intervals.filter((interval) => Math.abs(interval - usual) < usual / 4);
  // A dropped frame does not move the later ones, so the whole span gives the best measure.
  const span = times.at(-1)! - times[0]!;
  const period =
    span / Math.round(span / (steady.reduce((sum, one) => sum + one, 0) / steady.length));
  return steady.length >= 0.75 * intervals.length && period <= LONGEST_PERIOD ? period : 0;
}

export class Pacer {
  readonly #session: Session;
  #times: number[] = [];
  #roundTrips: number[] = [];
  #isPaced = false;

  constructor(session: Session) {
    this.#session = session;
    let helloAt = 0;
    session.hooks.on("hello", () => (helloAt = performance.now()));
    session.hooks.on("welcome", () => (this.#roundTrips = [performance.now() - helloAt]));
    session.hooks.on("roundTrip", (time) => {
      this.#roundTrips = [time, ...this.#roundTrips].slice(0, KEPT_ROUND_TRIPS);
      // The frames have stopped, as they do in a hidden tab.
      if (performance.now() - this.#times.at(-1)! > 2 * LONGEST_PERIOD) this.#pace(0, 0);
    });
  }

  onFrame(time: number): void {
    if (this.#times.push(time) <= WINDOW) return;
    const period = findPeriod(this.#times);
    this.#times = [time];
    // PACE takes half a round trip to reach the broker, and each write takes the other half.
    const delay = quantile(this.#roundTrips, 0.75);
    const jitter = delay - Math.min(...this.#roundTrips);
    const first = time - performance.now() - delay - LEAD;
    if (LEAD + jitter > period / 2) this.#pace(0, 0);
    else this.#pace(((first % period) + period) % period, period);
  }

  #pace(first: number, period: number): void {
    const session = this.#session;
    if (session.status.state !== "connected" || !session.has("pace") || !(period || this.#isPaced))
      return;
    this.#isPaced = period > 0;
    // The new schedule may skip a write that was about to happen. The reply makes up for that.
    session.outbox.control(
      Op.Pace,
      [Math.round(first * 1000), Math.round(period * 1000)],
      () => {},
    );
  }
}
