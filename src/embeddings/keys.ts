// The keys of a table, and the one way in which keys, queries and text are normalised.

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

/** A string, or the digits of an integer; undefined for anything else. */
export function keyOf(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  return Number.isSafeInteger(value) || typeof value === "bigint" ? String(value) : undefined;
}

const SHARD_BITS = 6;

/** One `Map` of millions would hold the event loop for a quarter of a second each time that it doubled. */
class RowMap {
  private readonly shards: Map<string, number>[] = Array.from({ length: 1 << SHARD_BITS }, () => new Map());

  shardOf(key: string): Map<string, number> {
    let hash = 0;
    for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x9e3779b1);
    return this.shards[hash >>> (32 - SHARD_BITS)];
  }

  get(key: string): number | undefined {
    return this.shardOf(key).get(key);
  }

  /** False, and nothing changes, if the key is there already. */
  add(key: string, row: number): boolean {
    const shard = this.shardOf(key);
    if (shard.has(key)) return false;
    shard.set(key, row);
    return true;
  }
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
