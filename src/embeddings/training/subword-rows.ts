// The input table of a model with subwords. Only the buckets that some word's n-grams fall in have rows, so it is a
// fraction of fastText's size. Rows are numbered as they are first met, word by word, so new words only add rows.
import { training } from "../../../build/modules/training.js";
import { NdError } from "../../errors.js";
import type { Reading } from "../../io/reading.js";
import { forEachIndex, inRanges } from "../../io/steps.js";
import { array, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { unscoped } from "../../ndarray/scope.js";
import { plainKernelsOf } from "../../runtime/runtime.js";
import { type Keys, normalize } from "../keys.js";
import { bucketsOf, countNgrams, type SubwordSettings, SubwordVectors, type UnseenWords } from "../subwords.js";

/** Stands for the bucket of a word's own row. */
const OWN_ROW = -1;
/** Their list alone would take a gigabyte. */
const MOST_NGRAMS = 2 ** 28;
/** A word has about twenty rows. */
const WORDS_PER_STEP = 512;

/** Where each word's rows start in a list of them all, and where the last word's end. */
function* layOutRows(words: readonly string[], settings: SubwordSettings): Reading<Int32Array> {
  const starts = new Int32Array(words.length + 1);
  yield* forEachIndex(words.length, (word) => {
    const end = starts[word] + 1 + countNgrams(normalize(words[word]), settings);
    if (end > MOST_NGRAMS) {
      throw new NdError("limit", `the words have over ${MOST_NGRAMS} n-grams; raise minCount or lower subwords.max`);
    }
    starts[word + 1] = end;
  });
  return starts;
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
    const starts = yield* layOutRows(list, settings);
    const rows = new Int32Array(starts[list.length]);
    const buckets = new Int32Array(Math.min(rows.length, list.length + settings.buckets));
    const rowOfBucket = new Int32Array(settings.buckets);
    let [size, most] = [0, 0];
    const addRow = (bucket: number): number => {
      buckets[size] = bucket;
      return size++;
    };
    yield* inRanges(list.length, WORDS_PER_STEP, (from, to) => {
      for (let word = from, at = starts[from]; word < to; word++) {
        rows[at++] = addRow(OWN_ROW);
        for (const bucket of bucketsOf(normalize(list[word]), settings)) {
          rowOfBucket[bucket] ||= addRow(bucket);
          rows[at++] = rowOfBucket[bucket];
        }
        most = Math.max(most, at - starts[word]);
      }
    });
    return new SubwordRows(settings, buckets.slice(0, size), rowOfBucket, rows, starts, most);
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
