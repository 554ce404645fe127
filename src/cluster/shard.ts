// A worker's side of a round: it trains the rows that came with a job on the job's text, and gives their changes.
import { Mark } from "../../assembly/abi/training.js";
import { checkFinite, checkInteger } from "../checks.js";
import { BLOCK_CAPACITY } from "../embeddings/corpus/blocks.js";
import { BlockTrainer, modeFor } from "../embeddings/training/block-trainer.js";
import { type Trainable, TrainingPlan } from "../embeddings/training/plan.js";
import type { Monitor } from "../embeddings/training/progress.js";
import { checkSettings, type Settings, WORD_MODELS } from "../embeddings/training/settings.js";
import { startOfEpoch } from "../embeddings/training/state.js";
import { isSoundTree } from "../embeddings/training/tree.js";
import { array, zeros } from "../ndarray/create.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { Payload, pack } from "./payload.js";
import { addRows, type Quantized, quantize, readQuantized } from "./quantized.js";

/**
 * A job's arrays are `tokens`, the text as rows and marks; each word's `counts` in the whole corpus; either the
 * `weights` of the words as negatives, or a `tree`; any `subwordRows` and `subwordStarts`; and the quantised rows of
 * `input` and `output`. Its result has the changes to those rows, quantised too, and a `score`: the loss, and the
 * predictions that it covers.
 */
export interface ShardFields {
  settings: Settings;
  /** The sum of the counts of the whole vocabulary. */
  vocabularyWords: number;
  /** The epoch, the round and the shard, from which the job's random streams derive. */
  place: number[];
  /** At the start of the text and at its end. */
  rates: number[];
}

function checkFields({ settings, vocabularyWords, place, rates }: ShardFields): ShardFields {
  return {
    settings: checkSettings("settings", settings, WORD_MODELS),
    vocabularyWords: checkInteger("the words", vocabularyWords, 1),
    place: [0, 1, 2].map((index) => checkInteger("the place", place[index], 0, 2 ** 31)),
    rates: [0, 1].map((index) => checkFinite("a rate", rates[index])),
  };
}

function readPositive(job: Payload, name: string, length: number): Float64Array {
  const figures = job.array(name, "float64", [length]).toTypedArray();
  if (figures.length > 0 && figures.every((figure) => figure > 0 && figure < Infinity)) return figures;
  throw job.damaged(`its ${name} are not all positive`);
}

function readSubwords(job: Payload, words: number, inputRows: number): Trainable["subwords"] {
  const starts = job.array("subwordStarts", "int32", [words + 1]).toTypedArray();
  const rows = job.array("subwordRows", "int32", [-1]).toTypedArray();
  const lengths = new Float64Array(words).map((_, word) => starts[word + 1] - starts[word]);
  const isCover = starts[0] === 0 && starts[words] === rows.length && lengths.every((length) => length > 0);
  if (!isCover || rows.some((row) => row >>> 0 >= inputRows)) throw job.damaged("its subwords are not among its rows");
  return { rows, starts, most: lengths.reduce((most, length) => Math.max(most, length)) };
}

/** The model in a job, as far as the kernels will trust it. */
function readExcerpt(job: Payload, { loss, dim, subwords: hasSubwords }: Settings) {
  const given = readPositive(job, "counts", -1);
  const words = given.length;
  const tokens = job.array("tokens", "int32", [-1]);
  const ids = tokens.elements as Int32Array;
  for (let at = 0; at < ids.length; at++) {
    if (ids[at] < Mark.Sentence || ids[at] >= words) throw job.damaged("its text has a word that it has no row for");
  }
  const tree = loss === "hierarchical" ? job.array("tree", "int32", [-1]).toTypedArray() : undefined;
  const size = tree ? (tree.length + 1) / 2 : words;
  if (tree && !(Number.isInteger(size) && size >= words && isSoundTree(tree))) throw job.damaged("its tree is no tree");
  // A tree may have more words than the text has.
  const counts = new Float64Array(size).fill(1);
  counts.set(given);
  const weights = tree ? undefined : readPositive(job, "weights", words);
  const input = readQuantized(job, "input", hasSubwords ? -1 : words, dim);
  const subwords = hasSubwords ? readSubwords(job, words, input.scales.size) : undefined;
  const output = readQuantized(job, "output", tree ? size - 1 : size, dim);
  return { tokens, counts, tree, weights, subwords, input, output };
}

/** A float32 table of at least `size` rows that starts with `rows`. */
function widen(rows: Quantized, size: number): NDArray {
  const [count, dim] = rows.bytes.shape;
  const table = zeros([Math.max(count, size), dim], { dtype: "float32" });
  addRows(table, 1, rows);
  return table;
}

/** `table` is overwritten. */
function changesFrom(name: string, rows: Quantized, table: NDArray): Record<string, NDArray> {
  addRows(table, -1, rows);
  return quantize(name, table, rows.scales.size);
}

/** Where the block from `start` ends: before a sentence, unless one fills it. */
function endOfBlock(tokens: NDArray, start: number): number {
  const limit = start + BLOCK_CAPACITY;
  if (limit >= tokens.size) return tokens.size;
  const length = (tokens.elements as Int32Array).subarray(start, limit + 1).lastIndexOf(Mark.Sentence);
  return length > 0 ? start + length : limit;
}

export async function trainShard(task: Uint8Array, monitor: Monitor): Promise<Buffer> {
  using job = Payload.open("a job", task);
  const { settings, vocabularyWords, place, rates } = job.fields(checkFields);
  const { tokens, counts, tree, weights, subwords, ...sent } = readExcerpt(job, settings);
  using input = scope(() => widen(sent.input, counts.length));
  using output = scope(() => widen(sent.output, counts.length));
  using documents = zeros([0, settings.dim], { dtype: "float32" });
  const model = { settings, vocabulary: { counts }, tree, subwords, tables: { input, output, documents } };
  const { mode, rateScale } = modeFor(settings, tokens.size);
  using plan = await monitor.run(TrainingPlan.of(model, mode, { vocabularyWords, weights }));
  using trainer = new BlockTrainer(settings, plan);

  const position = startOfEpoch(0);
  const rateAt = (at: number): number => rateScale * (rates[0] + ((rates[1] - rates[0]) * at) / tokens.size);
  for (let start = 0, end = 0; start < tokens.size; start = end) {
    end = endOfBlock(tokens, start);
    using rows = tokens.slice(`${start}:${end}`);
    const block = { rows, length: end - start, place: [...place, position.block], rates: [start, end].map(rateAt) };
    for (const share of trainer.train(block, position)) {
      await monitor.trained(1, (start + share * block.length) / tokens.size, tokens.size, 0);
    }
  }
  return scope(() => {
    const score = array([position.loss, position.predictions]);
    return pack(
      {},
      { score, ...changesFrom("input", sent.input, input), ...changesFrom("output", sent.output, output) },
    );
  });
}
