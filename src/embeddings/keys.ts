// The keys of a table, and the one way in which keys, queries and text are normalised.
import type { Reading } from "../io/reading.js";
import { forEachIndex } from "../io/steps.js";
import { RowMap } from "../search/keys.js";

/** The soft hyphen, the word joiner, marks of direction and a stray BOM: they guide layout, and spell nothing. */
const LAYOUT_HINTS = /[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u206f\ufeff]/g;
const NOT_ASCII = /[\u0080-\uffff]/;

/** Composed accents and a plain apostrophe. */
export function compose(text: string): string {
  return text.normalize("NFC").replaceAll("’", "'");
}

/** The same string for a word, however it was typed or typeset. */
export function normalize(text: string): string {
  return NOT_ASCII.test(text) ? compose(text.replace(LAYOUT_HINTS, "")) : text;
}

/** Distinct keys in row order. They are kept as they were given. */
export class Keys {
  readonly list: string[] = [];
  private readonly rows = new RowMap();
  /** By their normal form, the keys that are not in it. */
  private respelt: RowMap | undefined;

  static of(keys: Iterable<string>): Keys {
    const result = new Keys();
    for (const key of keys) result.add(key);
    return result;
  }

  get size(): number {
    return this.list.length;
  }

  keys(): Iterable<string> {
    return this.list;
  }

  /** Gives the key the next row. False if it has one already. */
  add(key: string): boolean {
    const row = this.list.length;
    if (!this.rows.add(key, row)) return false;
    this.list.push(key);
    const normal = normalize(key);
    if (normal !== key) {
      this.respelt ??= new RowMap();
      this.respelt.add(normal, row);
    }
    return true;
  }

  /** The row of exactly this key. */
  get(key: string): number | undefined {
    return this.rows.get(key);
  }

  /** The row of this key, or else of one with the same normal form. */
  find(key: string): number | undefined {
    const row = this.rows.get(key);
    if (row !== undefined) return row;
    const normal = normalize(key);
    return (normal === key ? undefined : this.rows.get(normal)) ?? this.respelt?.get(normal);
  }
}

/** New keys, with those of each part in turn. */
export function* joinKeys(...parts: readonly Keys[]): Reading<Keys> {
  const joined = new Keys();
  for (const { list } of parts) yield* forEachIndex(list.length, (row) => joined.add(list[row]));
  return joined;
}
