// fastText's subwords: the character n-grams of a word, hashed into buckets, each of which has a row in a table.
import { utf8Bytes } from "../io/bytes.js";
import { array } from "../ndarray/create.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { divide } from "../ops/elementwise/index.js";
import { matmul } from "../ops/linalg/matmul.js";
import { take } from "../ops/shape/take.js";

/** Which character n-grams a word has. They are taken from the word between `<` and `>`. */
export interface SubwordSettings {
  /** The fewest characters in an n-gram. Defaults to 3. */
  min: number;
  /** The most characters in an n-gram. Defaults to 6. */
  max: number;
  /** N-grams are hashed to this many buckets, and those in one bucket share a vector. Defaults to 2,000,000. */
  buckets: number;
}

const BRACKETS = /* @__PURE__ */ utf8Bytes("<>");
const FNV_OFFSET = 0x811c9dc5;
const FNV_PRIME = 0x01000193;

/** A step of 32-bit FNV-1a. fastText takes each byte as signed, and its models depend on that. */
function hashByte(hash: number, byte: number): number {
  return Math.imul(hash ^ ((byte << 24) >> 24), FNV_PRIME);
}

function continuesCharacter(byte: number): boolean {
  return (byte & 0xc0) === 0x80;
}

/** @internal fastText's hash of some UTF-8. */
export function fastTextHash(bytes: Uint8Array): number {
  return bytes.reduce(hashByte, FNV_OFFSET) >>> 0;
}

/** @internal The bucket of each of a word's n-grams, repeats included, by start and then by length. */
export function bucketsOf(word: string, settings: SubwordSettings): number[] {
  return bucketsWithin(utf8Bytes(`<${word}>`), settings);
}

/** @internal The length of what `bucketsOf` gives, at a fraction of its cost. */
export function countNgrams(word: string, { min, max }: SubwordSettings): number {
  let characters = BRACKETS.length;
  for (const _ of word) characters++;
  let count = min === 1 ? -BRACKETS.length : 0;
  for (let length = min; length <= Math.min(max, characters); length++) count += characters - length + 1;
  return count;
}

/** @internal As `bucketsOf`, for a word that may not be valid UTF-8. */
export function bucketsOfBytes(word: Uint8Array, settings: SubwordSettings): number[] {
  const bytes = new Uint8Array(word.length + 2);
  bytes.set(word, 1);
  [bytes[0], bytes[word.length + 1]] = BRACKETS;
  return bucketsWithin(bytes, settings);
}

function bucketsWithin(bytes: Uint8Array, { min, max, buckets }: SubwordSettings): number[] {
  const found: number[] = [];
  for (let start = 0; start < bytes.length; start++) {
    if (continuesCharacter(bytes[start])) continue;
    let hash = FNV_OFFSET;
    for (let end = start, length = 1; end < bytes.length && length <= max; length++) {
      do hash = hashByte(hash, bytes[end++]);
      while (end < bytes.length && continuesCharacter(bytes[end]));
      const isBracket = length === 1 && (start === 0 || end === bytes.length);
      if (length >= min && !isBracket) found.push((hash >>> 0) % buckets);
    }
  }
  return found;
}

/** @internal The sum of a float32 table's rows, each times its weight or else once. Call it inside a scope. */
export function sumOfRows(table: NDArray, rows: readonly number[], weights?: readonly number[]): NDArray {
  // Each row is taken once, so that a whole book needs no more memory than the table does.
  const totals = new Map<number, number>();
  for (let at = 0; at < rows.length; at++) totals.set(rows[at], (totals.get(rows[at]) ?? 0) + (weights?.[at] ?? 1));
  const taken = take(table, array(Int32Array.from(totals.keys())), { axis: 0 });
  return matmul(array(Float32Array.from(totals.values())), taken);
}

/** @internal What gives a table's unseen words their vectors. The table disposes it. */
export interface UnseenWords extends Disposable {
  /** As in fastText, a word is taken exactly as it is written, and one of which nothing is known has a zero vector. */
  readonly followsFastText?: boolean;
  /** A new float32 vector, or undefined if nothing is known of the word. */
  vectorOf(word: string): NDArray | undefined;
}

/** @internal An unseen word is the mean of those of its n-grams that have a row. */
export class SubwordVectors implements UnseenWords {
  /** Takes over `table`, which is float32 and in no scope. */
  constructor(
    private readonly settings: SubwordSettings,
    private readonly table: NDArray,
    private readonly rowOfBucket: (bucket: number) => number | undefined,
  ) {}

  vectorOf(word: string): NDArray | undefined {
    const rows = bucketsOf(word, this.settings).flatMap((bucket) => this.rowOfBucket(bucket) ?? []);
    if (rows.length === 0) return undefined;
    return scope(() => divide(sumOfRows(this.table, rows), rows.length));
  }

  [Symbol.dispose](): void {
    this.table.dispose();
  }
}
