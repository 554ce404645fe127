// The rows of a fastText model's buckets, which character n-grams and runs of words are hashed to.
import { NdError, show } from "../../errors.js";
import { utf8Bytes } from "../../io/bytes.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP } from "../../io/steps.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { divide } from "../../ops/elementwise/index.js";
import { scatterAdd } from "../../ops/shape/scatter.js";
import { take } from "../../ops/shape/take.js";
import { bucketsOfBytes, type SubwordSettings, sumOfRows, type UnseenWords } from "../subwords.js";

/** The word that ends a line. It has no n-grams. */
export const END_OF_LINE = "</s>";

const NOT_ASCII = /[\u0080-\uffff]/;
const END_OF_LINE_BYTES = /* @__PURE__ */ utf8Bytes(END_OF_LINE);

export class Ngrams implements UnseenWords {
  readonly followsFastText = true;

  /** Takes over `table`. `rowsOfBuckets` is that of a pruned model. */
  constructor(
    readonly table: NDArray,
    readonly settings: SubwordSettings,
    private readonly rowsOfBuckets: ReadonlyMap<number, number> | undefined,
    private readonly encoding: string,
  ) {}

  /** Without those that were pruned. */
  rowsOfBucketList(buckets: number[]): number[] {
    const { rowsOfBuckets } = this;
    return rowsOfBuckets ? buckets.flatMap((bucket) => rowsOfBuckets.get(bucket) ?? []) : buckets;
  }

  rowsOf(word: Uint8Array): number[] {
    const isEnd = word.length === END_OF_LINE_BYTES.length && word.every((byte, at) => byte === END_OF_LINE_BYTES[at]);
    return isEnd ? [] : this.rowsOfBucketList(bucketsOfBytes(word, this.settings));
  }

  /** The bytes that the model would hash. Hosts encode only UTF-8, so in another encoding only ASCII has them. */
  bytesOf(word: string): Uint8Array {
    if (this.encoding === "utf-8" || !NOT_ASCII.test(word)) return utf8Bytes(word);
    const limit = `a model in ${this.encoding} can take apart only words in ASCII`;
    throw new NdError("unsupported", `${show(word)} has no n-grams: ${limit}`);
  }

  vectorOf(word: string): NDArray | undefined {
    const rows = this.rowsOf(this.bytesOf(word));
    return rows.length === 0 ? undefined : scope(() => divide(sumOfRows(this.table, rows), rows.length));
  }

  /** Makes each word's own row in `matrix` the mean of that and its n-grams' rows, which is fastText's vector for it. */
  *blendInto(matrix: NDArray, wordAt: (row: number) => Uint8Array): Reading<void> {
    const [size, dim] = matrix.shape;
    const step = Math.ceil(ELEMENTS_PER_STEP / dim / 8);
    for (let first = 0, end = 0; end < size && this.settings.max > 0; first = end) {
      const [rows, owners, counts]: number[][] = [[], [], []];
      for (; end < size && rows.length + counts.length < step; end++) {
        const own = this.rowsOf(wordAt(end));
        for (const row of own) {
          rows.push(row);
          owners.push(end - first);
        }
        counts.push(own.length + 1);
      }
      const words = `${first}:${end}`;
      for (let from = 0; from < rows.length; from += 2 * step) {
        const indices = (list: number[]): NDArray => array(Int32Array.from(list.slice(from, from + 2 * step)));
        scope(
          () => void scatterAdd(matrix.slice(words), indices(owners), take(this.table, indices(rows), { axis: 0 })),
        );
        yield;
      }
      scope(() => {
        const sums = matrix.slice(words);
        divide(sums, array(Float32Array.from(counts), { shape: [counts.length, 1] }), { out: sums });
      });
      yield;
    }
  }

  [Symbol.dispose](): void {
    this.table.dispose();
  }
}
