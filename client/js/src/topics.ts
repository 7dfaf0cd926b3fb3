// topics.ts - the rules for topics and patterns, and finding the patterns that match a topic.

import { CrierError } from "./errors.js";

const MAX_BYTES = 512;

function isText(text: string): boolean {
  return (
    typeof text === "string" &&
    /^[^\p{Cc}\p{Cs}]+$/u.test(text) &&
    // A UTF-16 unit takes three bytes at most, so most texts need no encoding.
    (text.length * 3 <= MAX_BYTES || new TextEncoder().encode(text).length <= MAX_BYTES)
  );
}

/** Returns whether the text is a topic of one level, as a player's name in a topic must be. */
export function isLevel(text: string): boolean {
  return isText(text) && !/^\$|[/+#]/.test(text);
}

function check(text: string, forbidden: RegExp, rule: string): void {
  if (!isText(text)) rule = "it must be 1 to 512 bytes of text with no control character";
  else if (!forbidden.test(text)) return;
  throw new CrierError("bad_topic", `${JSON.stringify(text)} is not valid: ${rule}`);
}

/** A burst usually has one topic, which is checked once. */
let lastValidTopic = "-";

export function checkTopic(topic: string): void {
  if (topic === lastValidTopic) return;
  check(topic, /^\$|[+#]/, "a topic cannot contain + or #, or begin with $");
  lastValidTopic = topic;
}

export function checkPattern(pattern: string): void {
  check(pattern, /[^/][+#]|\+[^/]|#[^]/, "+ must be a whole level, and # the whole last level");
}

/** A tree with one node for each level of the patterns that have values. */
export class PatternTree<T> {
  readonly #values = new Set<T>();
  readonly #children = new Map<string, PatternTree<T>>();

  add(levels: string[], value: T, depth = 0): void {
    const level = levels[depth];
    if (level === undefined) return void this.#values.add(value);
    const child = this.#children.get(level) ?? new PatternTree();
    this.#children.set(level, child);
    child.add(levels, value, depth + 1);
  }

  /** Returns whether the tree is now empty. */
  remove(levels: string[], value: T, depth = 0): boolean {
    const level = levels[depth];
    if (level === undefined) this.#values.delete(value);
    else if (this.#children.get(level)?.remove(levels, value, depth + 1))
      this.#children.delete(level);
    return this.#values.size + this.#children.size === 0;
  }

  /** Returns the values of exactly this pattern. */
  get(levels: string[], depth = 0): T[] {
    const level = levels[depth];
    return level === undefined
      ? [...this.#values]
      : (this.#children.get(level)?.get(levels, depth + 1) ?? []);
  }

  /** Returns the values of every pattern that matches this topic. */
  match(levels: string[], depth = 0, found: T[] = []): T[] {
    const level = levels[depth];
    const takesWildcards = depth > 0 || !level?.startsWith("$");
    if (takesWildcards) this.#children.get("#")?.match(levels, levels.length, found);
    if (level === undefined) {
      for (const value of this.#values) found.push(value);
    } else {
      this.#children.get(level)?.match(levels, depth + 1, found);
      if (takesWildcards) this.#children.get("+")?.match(levels, depth + 1, found);
    }
    return found;
  }
}
