// emitter.ts - typed events, and running the program's functions so that none breaks the session.

import { type CrierError, exceptionIn } from "./errors.js";
import type { ClientEvents } from "./types.js";

export type Listener<T> = (value: T) => unknown;

export class Emitter<Events> {
  readonly #listeners: { [Type in keyof Events]?: Set<Listener<Events[Type]>> } = {};

  /** Returns a function that removes the listener. */
  on<Type extends keyof Events>(type: Type, listener: Listener<Events[Type]>): () => void {
    const listeners = (this.#listeners[type] ??= new Set());
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  /** A listener that is added meanwhile misses this event. Returns whether there was any. */
  emit<Type extends keyof Events>(type: Type, value: Events[Type]): boolean {
    const listeners = this.#listeners[type];
    const present = [...(listeners ?? [])];
    for (const listener of present) if (listeners?.has(listener)) this.run(listener, value);
    return present.length > 0;
  }

  run<T>(listener: Listener<T>, value: T): void {
    listener(value);
  }
}

/** The events that the program hears. */
export class ProgramEvents extends Emitter<ClientEvents> {
  report(error: CrierError): void {
    if (!this.emit("error", error)) console.error(error);
  }

  override run<T>(listener: Listener<T>, value: T): void {
    try {
      const result = listener(value);
      if (result instanceof Promise) result.catch((cause) => this.#onException(cause, value));
    } catch (cause) {
      this.#onException(cause, value);
    }
  }

  /** A listener for errors that throws must not be told about its own exception. */
  #onException(cause: unknown, value: unknown): void {
    if (value instanceof Error) console.error(cause);
    else this.report(exceptionIn("a handler", cause));
  }
}
