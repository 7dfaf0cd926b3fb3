// programs.js - runs crierd and other programs for the demo, the tests and the benchmark.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

/** The top of crier's source, and its build folder. `make` sets both variables. */
export const SOURCE =
  process.env.CRIER_SOURCE ?? fileURLToPath(new URL("../../..", import.meta.url));
export const BUILD = process.env.CRIER_BUILD ?? resolve(SOURCE, "build");
export const CRIERD = resolve(BUILD, "broker/crierd");
export const PATROL = resolve(BUILD, "client/patrol/crier-patrol");

/** A wait counts as a hang after this many milliseconds. */
const DEADLINE = 60_000;

/** What a program prints is kept up to about this many characters. */
const MAX_OUTPUT = 1 << 20;

// The programs here use only the brokers that this file starts, which have no users.
delete process.env.CRIER_TOKEN;
delete process.env.CRIER_CA;

const running = new Set();
process.on("exit", () => running.forEach((child) => child.kill()));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));

/** Resolves with the first result of `check` that is truthy. `describe` explains a hang. */
export async function until(check, describe = () => String(check)) {
  for (const end = Date.now() + DEADLINE; Date.now() < end; await sleep(10)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`gave up waiting for ${describe()}`);
}

/** A running program, which ends with this process at the latest. */
export class Program {
  /** What it has printed, on both streams. */
  output = "";
  #hasEnded = false;

  constructor(path, args, options = {}) {
    this.child = spawn(path, args, options);
    running.add(this.child);
    for (const stream of [this.child.stdout, this.child.stderr])
      stream.setEncoding("utf8").on("data", (text) => {
        if (this.output.length < MAX_OUTPUT) this.output += text;
      });
    /** This resolves with the exit status, and rejects if the program cannot be run. */
    this.exited = once(this.child, "close").then(([status]) => {
      this.#hasEnded = true;
      running.delete(this.child);
      return status;
    });
  }

  /** Resolves with the match, once the program has printed one. */
  printed(pattern) {
    const describe = () =>
      `${pattern} from ${this.child.spawnfile}, which printed:\n${this.output}`;
    return until(() => {
      const match = pattern.exec(this.output);
      if (!match && this.#hasEnded) throw new Error(`there was no ${describe()}`);
      return match;
    }, describe);
  }

  stop(signal = "SIGTERM") {
    this.child.kill(signal);
    return this.exited;
  }
}

/** A broker on two free ports of loopback, which it keeps when it is started again. */
export class Broker {
  url = "ws://127.0.0.1:0";
  tcpAddress = "127.0.0.1:0";

  async start(...flags) {
    this.program = new Program(CRIERD, [
      "--listen",
      this.url,
      "--listen",
      this.tcpAddress,
      ...flags,
    ]);
    [, this.url] = await this.program.printed(/listening on (ws:\S+)\n/);
    [, this.tcpAddress] = await this.program.printed(/listening on (127\S+)\n/);
    return this;
  }

  stop(signal) {
    return this.program.stop(signal);
  }
}
