// Counting the n-grams of integer tokens that are in a fixed pool.

import { NdError } from "../../errors.js";
import { array, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { checkRank } from "../../nn/operands.js";
import { minimum, multiply } from "../../ops/elementwise/index.js";
import { scatterAdd } from "../../ops/shape/index.js";
import type { Attributes } from "../attributes.js";
import { type Operator, operator } from "../ops/operator.js";
import type { Integer } from "../protobuf.js";

const MAX_COUNT = 2 ** 28;

/** The n-grams that begin with some tokens. `column` is the result's, if those tokens are themselves in the pool. */
interface Trie {
  column?: number;
  readonly next: Map<bigint, Trie>;
}

/** The pool has all the n-grams of each length in turn, and `ngram_counts` says where each length starts. */
function trieOf(attributes: Attributes, columns: readonly number[]): Trie {
  const pool = (attributes.exact("pool_int64s", "integers") ?? []) as Integer[];
  const starts = attributes.integers("ngram_counts") ?? [];
  const root: Trie = { next: new Map() };
  let count = 0;
  starts.forEach((start, at) => {
    const [length, end] = [at + 1, starts[at + 1] ?? pool.length];
    if (start < 0 || end < start || end > pool.length || (end - start) % length !== 0) {
      throw new NdError("format", `ngram_counts does not leave whole ${length}-grams from ${start} to ${end}`);
    }
    for (let first = start; first < end; first += length) {
      let node = root;
      for (const token of pool.slice(first, first + length).map(BigInt)) {
        if (!node.next.has(token)) node.next.set(token, { next: new Map() });
        node = node.next.get(token) as Trie;
      }
      node.column = columns[count++];
    }
  });
  if (count === columns.length) return root;
  throw new NdError("format", `the pool has ${count} n-grams, but ngram_indexes has ${columns.length} entries`);
}

interface Search {
  readonly root: Trie;
  readonly shortest: number;
  readonly longest: number;
  readonly mostSkipped: number;
}

/** Calls `found` with the column of each n-gram among `tokens`, whose own tokens are evenly spaced. */
function findNgrams(search: Search, tokens: BigInt64Array, found: (column: number) => void): void {
  const { root, longest, mostSkipped } = search;
  for (let step = 1; step <= Math.min(mostSkipped + 1, tokens.length); step++) {
    // A single token is the same at any spacing.
    const shortest = Math.max(search.shortest, step > 1 ? 2 : 1);
    for (let start = 0; start < tokens.length; start++) {
      let node = root.next.get(tokens[start]);
      for (let length = 1; node && length <= longest; node = node.next.get(tokens[start + length++ * step])) {
        if (length >= shortest && node.column !== undefined) found(node.column);
      }
    }
  }
}

function countNgrams(search: Search, x: NDArray, width: number): NDArray {
  checkRank("the tokens", x, 1, 2);
  if (x.type.kind !== "int") {
    throw new NdError("dtype", `the tokens must be signed integers, got ${x.dtype}`);
  }
  const [rows, length] = x.ndim === 1 ? [1, x.size] : x.shape;
  const counts = zeros([rows * width], { dtype: "float32" });
  const tokens = x.astype("int64").toTypedArray();
  const places: number[] = [];
  for (let row = 0; row < rows; row++) {
    findNgrams(search, tokens.subarray(row * length, (row + 1) * length), (column) =>
      places.push(row * width + column),
    );
  }
  scatterAdd(counts, Int32Array.from(places), 1);
  return counts.reshape(x.shape.with(-1, width));
}

export function tfIdfVectorizer(): Operator {
  return operator(9, 1, ({ attributes }) => {
    if (attributes.has("pool_strings")) throw new NdError("unsupported", "a pool of strings is not supported");
    const mode = attributes.choice("mode", ["TF", "IDF", "TFIDF"]);
    const columns = attributes.integers("ngram_indexes") ?? [];
    const weights = attributes.floats("weights") ?? columns.map(() => 1);
    if (weights.length !== columns.length || columns.some((column) => column < 0 || column >= MAX_COUNT)) {
      throw new NdError("format", `each n-gram must have a weight, and an index from 0 to below ${MAX_COUNT}`);
    }
    const search = {
      root: trieOf(attributes, columns),
      shortest: attributes.count("min_gram_length", MAX_COUNT),
      longest: attributes.count("max_gram_length", MAX_COUNT),
      mostSkipped: Math.max(attributes.integer("max_skip_count"), 0),
    };
    const width = columns.reduce((most, column) => Math.max(most, column + 1), 0);
    return {
      isEager: true,
      run: ([x]) =>
        scope(() => {
          const counts = countNgrams(search, x, width);
          if (mode === "TF") return counts;
          // Converters from scikit-learn list the weights by column, and ONNX Runtime reads them so.
          const byColumn = array(Float32Array.from({ length: width }, (_, column) => weights[column] ?? 1));
          return multiply(mode === "IDF" ? minimum(counts, 1) : counts, byColumn);
        }),
    };
  });
}
