// The start of a fastText model: its settings and its dictionary. docs/fasttext.md has the layout.
import { viewOf } from "../../io/bytes.js";
import type { Cursor } from "../../io/cursor.js";
import { MAX_CHARACTERS, MAX_STRINGS } from "../../io/limits.js";
import type { Reading } from "../../io/reading.js";
import type { SubwordSettings } from "../subwords.js";

const MAGIC = 793712314;
const LATEST_VERSION = 12;
/** Stands for the layout from before 2017, which has no magic number, no pruning and no quantization. */
export const UNVERSIONED = 0;

/** Twelve 32-bit settings, and a float64. */
const SETTINGS_BYTES = 56;
const enum Setting {
  Dim = 0,
  WordNgrams = 5,
  Loss = 6,
  Model = 7,
  Buckets = 8,
  MinNgram = 9,
  MaxNgram = 10,
}

const LOSSES = [undefined, "hierarchical", "negative", "softmax", "one-vs-all"] as const;
const SUPERVISED = 3;

const MAX_DIM = 1 << 16;
/** The work for a word or a text grows with these, which are 6 and 3 at most in published models. */
const MAX_NGRAM = 64;
const MAX_WORD_BYTES = 1 << 16;
/** A count of eight bytes and a kind of one follow the zero that ends a word. */
const ENTRY_TAIL_BYTES = 10;
const ENTRIES_PER_STEP = 1 << 12;

export interface Header {
  readonly version: number;
  readonly dim: number;
  readonly isClassifier: boolean;
  readonly loss: NonNullable<(typeof LOSSES)[number]>;
  /** The longest run of words that a classifier takes as a feature. */
  readonly wordNgrams: number;
  readonly subwords: SubwordSettings;
}

/** The words and then the labels, as the bytes that are hashed. */
export class Dictionary {
  readonly counts: number[] = [];
  /** In a pruned model, the row of each bucket that is left, counted from the first row after the words'. */
  rowsOfBuckets: Map<number, number> | undefined;
  private bytes = new Uint8Array(1 << 10);
  private readonly starts = [0];

  constructor(
    readonly wordCount: number,
    readonly labelCount: number,
  ) {}

  get byteLength(): number {
    return this.starts[this.counts.length];
  }

  add(entry: Uint8Array, count: number): void {
    const { bytes, byteLength } = this;
    if (byteLength + entry.length > bytes.length) {
      this.bytes = new Uint8Array(2 * (byteLength + entry.length));
      this.bytes.set(bytes);
    }
    this.bytes.set(entry, byteLength);
    this.starts.push(byteLength + entry.length);
    this.counts.push(count);
  }

  entry(index: number): Uint8Array {
    return this.bytes.subarray(this.starts[index], this.starts[index + 1]);
  }
}

/** The numbers of a fastText file are little-endian. */
export function* readInteger(cursor: Cursor, bytes: 1 | 4 | 8, what: string): Reading<number> {
  const view = viewOf(yield* cursor.take(bytes, what));
  return bytes === 8 ? Number(view.getBigInt64(0, true)) : bytes === 4 ? view.getInt32(0, true) : view.getUint8(0);
}

export function checkRange(cursor: Cursor, what: string, value: number, least: number, most: number): number {
  if (value >= least && value <= most) return value;
  throw cursor.damaged(`expected ${what} to be ${least === most ? least : `from ${least} to ${most}`}, got ${value}`);
}

/** An unversioned file is known by its settings, which no text could be. */
export function* isFastText(cursor: Cursor): Reading<boolean> {
  const head = viewOf(yield* cursor.peek(SETTINGS_BYTES));
  if (head.byteLength >= 4 && head.getInt32(0, true) === MAGIC) return true;
  const isWithin = (setting: Setting, most: number): boolean => (head.getUint32(4 * setting, true) - 1) >>> 0 < most;
  return (
    head.byteLength >= SETTINGS_BYTES &&
    isWithin(Setting.Dim, MAX_DIM) &&
    isWithin(Setting.Loss, LOSSES.length - 1) &&
    isWithin(Setting.Model, SUPERVISED)
  );
}

function* readVersion(cursor: Cursor): Reading<number> {
  if (viewOf(yield* cursor.peek(4)).getInt32(0, true) !== MAGIC) return UNVERSIONED;
  cursor.advance(4);
  const version = yield* readInteger(cursor, 4, "the version");
  if (version > UNVERSIONED && version <= LATEST_VERSION) return version;
  throw cursor.refused("unsupported", `is a fastText model of version ${version}, and up to ${LATEST_VERSION} is read`);
}

/** Call it where `isFastText` holds. */
export function* readHeader(cursor: Cursor): Reading<Header> {
  const version = yield* readVersion(cursor);
  const settings = viewOf(yield* cursor.take(SETTINGS_BYTES, "the settings"));
  const setting = (what: string, place: Setting, least: number, most: number): number =>
    checkRange(cursor, what, settings.getInt32(4 * place, true), least, most);
  const isClassifier = setting("the kind of model", Setting.Model, 1, SUPERVISED) === SUPERVISED;
  const buckets = setting("the number of buckets", Setting.Buckets, 0, 2 ** 31);
  // Classifiers had no subwords before version 12, whatever their settings say.
  const hasSubwords = buckets > 0 && !(isClassifier && version < LATEST_VERSION);
  return {
    version,
    dim: setting("the dimension", Setting.Dim, 1, MAX_DIM),
    isClassifier,
    loss: LOSSES[setting("the loss", Setting.Loss, 1, LOSSES.length - 1)] as Header["loss"],
    wordNgrams: isClassifier && buckets > 0 ? setting("wordNgrams", Setting.WordNgrams, 0, MAX_NGRAM) : 1,
    subwords: {
      min: setting("minn", Setting.MinNgram, 0, 2 ** 31),
      max: hasSubwords ? setting("maxn", Setting.MaxNgram, 0, MAX_NGRAM) : 0,
      buckets,
    },
  };
}

function* readEntry(cursor: Cursor, dictionary: Dictionary): Reading<void> {
  let bytes = yield* cursor.peek(ENTRY_TAIL_BYTES);
  let end = bytes.indexOf(0);
  if (end < 0 || end + ENTRY_TAIL_BYTES > bytes.length) {
    bytes = yield* cursor.peek(MAX_WORD_BYTES + ENTRY_TAIL_BYTES);
    end = bytes.indexOf(0);
  }
  if (end < 0 || end > MAX_WORD_BYTES || end + ENTRY_TAIL_BYTES > bytes.length) {
    throw cursor.damaged(`expected a word of up to ${MAX_WORD_BYTES} bytes, and its count`);
  }
  const kind = Number(dictionary.counts.length >= dictionary.wordCount);
  checkRange(cursor, "the kind of an entry", bytes[end + ENTRY_TAIL_BYTES - 1], kind, kind);
  const count = checkRange(cursor, "a count", Number(viewOf(bytes).getBigInt64(end + 1, true)), 0, 2 ** 53);
  dictionary.add(bytes.subarray(0, end), count);
  cursor.advance(end + ENTRY_TAIL_BYTES);
}

function* readPruning(cursor: Cursor, count: number, buckets: number): Reading<Map<number, number>> {
  const rows = new Map<number, number>();
  for (let pair = 0; pair < count; pair++) {
    const bucket = checkRange(cursor, "a bucket", yield* readInteger(cursor, 4, "a bucket"), 0, buckets - 1);
    rows.set(bucket, checkRange(cursor, "a bucket's row", yield* readInteger(cursor, 4, "a row"), 0, count - 1));
    if (pair % ENTRIES_PER_STEP === 0) yield;
  }
  checkRange(cursor, "the number of distinct buckets", rows.size, count, count);
  return rows;
}

export function* readDictionary(cursor: Cursor, { version, subwords }: Header): Reading<Dictionary> {
  const size = checkRange(cursor, "the number of entries", yield* readInteger(cursor, 4, "a size"), 0, 2 ** 31);
  const words = checkRange(cursor, "the number of words", yield* readInteger(cursor, 4, "a size"), 0, size);
  const labels = size - words;
  checkRange(cursor, "the number of labels", yield* readInteger(cursor, 4, "a size"), labels, labels);
  yield* cursor.take(8, "the number of tokens");
  const bucketsLeft = version === UNVERSIONED ? -1 : yield* readInteger(cursor, 8, "the number of buckets left");
  if (Math.max(size, bucketsLeft) > MAX_STRINGS) throw cursor.refused("limit", `has over ${MAX_STRINGS} entries`);
  const dictionary = new Dictionary(words, labels);
  for (let entry = 0; entry < size; entry++) {
    yield* readEntry(cursor, dictionary);
    if (dictionary.byteLength > MAX_CHARACTERS)
      throw cursor.refused("limit", `has over ${MAX_CHARACTERS} bytes of words`);
    if (entry % ENTRIES_PER_STEP === 0) yield;
  }
  if (bucketsLeft >= 0) dictionary.rowsOfBuckets = yield* readPruning(cursor, bucketsLeft, subwords.buckets);
  return dictionary;
}
