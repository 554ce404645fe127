// The coordinator's side of a round: it cuts each shard's job from the model, and merges the changes that come back.
import { shards as kernels } from "../../build/modules/shards.js";
import { AveragingProxy } from "../averaging/proxy.js";
import { divergedError } from "../embeddings/training/settings.js";
import type { State } from "../embeddings/training/state.js";
import { array } from "../ndarray/create.js";
import { scope, unscoped } from "../ndarray/scope.js";
import { power } from "../ops/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { excerptSubwords, excerptTree, excerptWords } from "./excerpt.js";
import { Payload, pack } from "./payload.js";
import { quantize, readQuantized } from "./quantized.js";
import type { ShardFields } from "./shard.js";

const TABLES = ["input", "output"] as const;

/** The rows of each table that a job was given. */
export type SentRows = Record<(typeof TABLES)[number], Int32Array>;

export interface Score {
  loss: number;
  predictions: number;
}

export class Merger {
  private readonly proxies: AveragingProxy[];
  private readonly vocabularyWords: number;
  /**
   * A job draws its negatives from its own words, so that it needs no other rows. A word is drawn in proportion to its
   * occurrences there times `count ** (exponent - 1)`, which over an epoch adds up to the usual `count ** exponent`.
   */
  private readonly weightOfOccurrence: Float64Array;

  /** `rowOfId` is as for `excerptWords`. */
  constructor(
    private readonly state: State,
    private readonly rowOfId: Int32Array,
    shards: number,
  ) {
    const { vocabulary, settings, tables } = state;
    this.vocabularyWords = vocabulary.counts.reduce((total, count) => total + count, 0);
    // Unlike `Math.pow`, this gives the same bits on every host.
    this.weightOfOccurrence = scope(() => power(vocabulary.counts, settings.samplingExponent - 1).toTypedArray());
    this.proxies = unscoped(() => scope(() => TABLES.map((name) => AveragingProxy.withKeys(tables[name], shards))));
  }

  /** The job for some text, given as a lexicon's ids; undefined if it has no word of the vocabulary. */
  cut(text: Int32Array, fields: Pick<ShardFields, "place" | "rates">): { task: Buffer; rows: SentRows } | undefined {
    const { settings, vocabulary, tree, subwords, tables } = this.state;
    const { tokens, rows: words, occurrences } = excerptWords(text, this.rowOfId, vocabulary.counts.length);
    if (words.length === 0) return undefined;
    const subtree = tree && excerptTree(tree, words);
    const parts = subwords && excerptSubwords(subwords, words);
    const rows = { input: parts?.inputRows ?? words, output: subtree?.nodes ?? words };
    const task = scope(() => {
      const weights = occurrences.map((count, place) => count * this.weightOfOccurrence[words[place]]);
      return pack({ ...fields, settings, vocabularyWords: this.vocabularyWords } satisfies ShardFields, {
        tokens: array(tokens),
        counts: array(new Float64Array(words).map((row) => vocabulary.counts[row])),
        ...(subtree ? { tree: array(subtree.links) } : { weights: array(weights) }),
        ...(parts && { subwordRows: array(parts.rows), subwordStarts: array(parts.starts) }),
        ...quantize("input", tables.input, rows.input),
        ...quantize("output", tables.output, rows.output),
      });
    });
    return { task, rows };
  }

  /** Writes a job's changes under its shard's key. */
  receive(shard: number, rows: SentRows, packed: Uint8Array): Score {
    using result = Payload.open("a worker's result", packed);
    const [loss, predictions] = result.array("score", "float64", [2]).toTypedArray();
    if (!Number.isFinite(loss + predictions)) throw divergedError(this.state.settings.learningRate);
    for (const [index, name] of TABLES.entries()) {
      const { bytes, scales } = readQuantized(result, name, rows[name].length, this.state.settings.dim);
      if (!(scales.elements as Float32Array).every(Number.isFinite))
        throw divergedError(this.state.settings.learningRate);
      using list = array(rows[name]);
      kernelsOf(kernels).addChanges(
        this.proxies[index].address,
        shard,
        list.address,
        bytes.address,
        scales.address,
        list.size,
      );
    }
    return { loss, predictions };
  }

  /** Ends a round. The result does not depend on the order in which the changes came. */
  merge(): void {
    for (const proxy of this.proxies) proxy.collapseWrites({ rule: "orthogonal" });
  }

  [Symbol.dispose](): void {
    for (const proxy of this.proxies) proxy.dispose();
  }
}
