// A supervised fastText model: the mean of a text's features, and a linear layer to the labels.
import { NdError } from "../../errors.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { add, divide, negative, sigmoid } from "../../ops/elementwise/index.js";
import { matmul } from "../../ops/linalg/matmul.js";
import { softmax } from "../../ops/reduce/index.js";
import { chancesAtLeaves } from "../prediction.js";
import { fastTextHash, sumOfRows } from "../subwords.js";
import { buildTree } from "../training/tree.js";
import type { WordVectors } from "../vectors.js";
import type { Header } from "./header.js";
import { END_OF_LINE, type Ngrams } from "./ngrams.js";

export const LABEL_PREFIX = "__label__";

const TOKENS = /[^ \n\r\t\v\f\0]+/g;
const WORD_NGRAM_FACTOR = 116049371n;

export class Classifier {
  private readonly tree: Int32Array | undefined;

  /** Takes over `output`, which has a row for each label or, with a tree, each inner node. */
  constructor(
    private readonly header: Header,
    private readonly ngrams: Ngrams,
    readonly labels: readonly string[],
    labelCounts: Float64Array,
    readonly output: NDArray,
  ) {
    this.tree = header.loss === "hierarchical" ? buildTree(labelCounts, "nodes") : undefined;
  }

  /** The probability of each label. Call it inside a scope. */
  chancesOf(text: string, vectors: WordVectors): NDArray {
    const scores = matmul(this.output, this.meanOfFeatures(text, vectors));
    // fastText's sigmoid is the chance of the second branch.
    if (this.tree) return array(chancesAtLeaves(this.tree, negative(scores)));
    return this.header.loss === "softmax" ? softmax(scores) : sigmoid(scores);
  }

  /** The features are the known words, every word's character n-grams, and the runs of words. */
  private meanOfFeatures(text: string, vectors: WordVectors): NDArray {
    const { ngrams } = this;
    const [wordRows, weights, bucketRows, hashes]: number[][] = [[], [], [], []];
    for (const word of [...(text.match(TOKENS) ?? []), END_OF_LINE]) {
      const row = vectors.rows.get(word);
      if (row === undefined && word.startsWith(LABEL_PREFIX)) continue;
      const bytes = ngrams.bytesOf(word);
      const own = ngrams.rowsOf(bytes);
      hashes.push(fastTextHash(bytes) | 0);
      if (row === undefined) {
        for (const bucketRow of own) bucketRows.push(bucketRow);
      } else {
        // A known word's vector is the mean of its own row and those.
        wordRows.push(row);
        weights.push(own.length + 1);
      }
    }
    for (const row of ngrams.rowsOfBucketList(this.bucketsOfRuns(hashes))) bucketRows.push(row);
    const count = weights.reduce((sum, weight) => sum + weight, bucketRows.length);
    if (count === 0) throw new NdError("argument", "predict: the model knows nothing in the text");
    return divide(add(sumOfRows(vectors.table.array, wordRows, weights), sumOfRows(ngrams.table, bucketRows)), count);
  }

  /** The hashes are signed, and are mixed in 64 bits. */
  private bucketsOfRuns(hashes: readonly number[]): number[] {
    const { wordNgrams, subwords } = this.header;
    return hashes.flatMap((first, start) => {
      let hash = BigInt(first);
      return hashes.slice(start + 1, start + wordNgrams).map((next) => {
        hash = BigInt.asUintN(64, hash * WORD_NGRAM_FACTOR + BigInt(next));
        return Number(hash % BigInt(subwords.buckets));
      });
    });
  }
}
