// The input table of a model with subwords. Only the buckets that some word's n-grams fall in have rows, so it is a
// fraction of fastText's size. Rows are numbered as they are first met, word by word, so new words only add rows.
import { training } from "../../../build/modules/training.js";
import { NdError } from "../../errors.js";
import type { Reading } from "../../io/reading.js";
import { inRanges } from "../../io/steps.js";
import { array, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { unscoped } from "../../ndarray/scope.js";
import { plainKernelsOf } from "../../runtime/runtime.js";
import { type Keys, normalize } from "../keys.js";
import { bucketsOf, type SubwordSettings, SubwordVectors, type UnseenWords } from "../subwords.js";

/** Stands for the bucket of a word's own row. */
const OWN_ROW = -1;
/** Their list alone would take a gigabyte. */
const MOST_NGRAMS = 2 ** 28;
/** A word has about twenty rows. */
const WORDS_PER_STEP = 512;

class IntegerList {
  length = 0;
  private room = new Int32Array(1024);

  push(value: number): void {
    if (this.length === this.room.length) {
      if (this.length === MOST_NGRAMS) {
        throw new NdError("limit", `the words have over ${MOST_NGRAMS} n-grams; raise minCount or lower subwords.max`);
      }
      const grown = new Int32Array(2 * this.length);
      grown.set(this.room);
      this.room = grown;
    }
    this.room[this.length++] = value;
  }

  get values(): Int32Array {
    return this.room.subarray(0, this.length);
  }
}

export class SubwordRows {
  private constructor(
    private readonly settings: SubwordSettings,
    /** The bucket of each row, or -1 for a word's own. */
    readonly buckets: Int32Array,
    /** The row of each bucket. Zero means none, since the first row is a word's own. */
    private readonly rowOfBucket: Int32Array,
    /** Each word's own row, and then those of its n-grams. */
    readonly rows: Int32Array,
    /** Where each word's `rows` start, and where the last word's end. */
    readonly starts: Int32Array,
    /** The most rows that a word has. */
    readonly most: number,
  ) {}

  static *of({ list }: Keys, settings: SubwordSettings): Reading<SubwordRows> {
    const [buckets, rows] = [new IntegerList(), new IntegerList()];
    const rowOfBucket = new Int32Array(settings.buckets);
    const starts = new Int32Array(list.length + 1);
    let most = 0;
    const addRow = (bucket: number): number => {
      buckets.push(bucket);
      return buckets.length - 1;
    };
    yield* inRanges(list.length, WORDS_PER_STEP, (from, to) => {
      for (let word = from; word < to; word++) {
        rows.push(addRow(OWN_ROW));
        for (const bucket of bucketsOf(normalize(list[word]), settings)) {
          rowOfBucket[bucket] ||= addRow(bucket);
          rows.push(rowOfBucket[bucket]);
        }
        starts[word + 1] = rows.length;
        most = Math.max(most, rows.length - starts[word]);
      }
    });
    return new SubwordRows(settings, buckets.values, rowOfBucket, rows.values, starts, most);
  }

  /** Each word's vector, which is the mean of its rows of `input`, as a new table in no scope. */
  *compose(input: NDArray): Reading<NDArray> {
    const [words, dim] = [this.starts.length - 1, input.shape[1]];
    using rows = unscoped(() => array(this.rows));
    using starts = unscoped(() => array(this.starts));
    using table = unscoped(() => zeros([words, dim], { dtype: "float32" }));
    yield* inRanges(words, WORDS_PER_STEP, (from, to) => {
      const [target, firstStart] = [table.address + from * dim * 4, starts.address + from * 4];
      plainKernelsOf(training).composeWords(target, to - from, firstStart, rows.address, input.address, dim);
    });
    return unscoped(() => table.view(table.layout));
  }

  /** The vectors of other words, which has a hold of its own on `input`. */
  unseenWords(input: NDArray): UnseenWords {
    const table = unscoped(() => input.view(input.layout));
    const vectors = new SubwordVectors(this.settings, table, (bucket) => this.rowOfBucket[bucket] || undefined);
    return { vectorOf: (word) => vectors.vectorOf(normalize(word)), [Symbol.dispose]: () => vectors[Symbol.dispose]() };
  }
}
