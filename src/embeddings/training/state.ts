// All that a model is: what it has learnt, and how far its latest run has got.
import { execute } from "../../aggregates/execute.js";
import { Dot } from "../../aggregates/linear.js";
import { NdError, showBytes } from "../../errors.js";
import { copyTo, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { engine } from "../../runtime/runtime.js";
import type { TextOptions } from "../corpus/tokenize.js";
import { hasWordVectors, type Settings } from "./settings.js";
import { Stream, streamOf } from "./streams.js";
import type { Vocabulary } from "./vocabulary.js";

/** Packed float32. A table that a kind of model lacks has no rows. */
export interface Tables {
  readonly input: NDArray;
  /** With hierarchical softmax its rows are the tree's inner nodes. */
  readonly output: NDArray;
  readonly documents: NDArray;
}

/** The next round to be trained. The run is over when `epoch` reaches the settings' `epochs`. */
export interface Position {
  epoch: number;
  block: number;
  round: number;
  /** The epoch's loss so far, and the predictions that it covers. */
  loss: number;
  predictions: number;
}

export interface State {
  readonly settings: Settings;
  readonly text: Required<TextOptions>;
  readonly vocabulary: Vocabulary;
  readonly tree: Int32Array | undefined;
  readonly tables: Tables;
  /** The mean loss of every finished epoch, those of earlier runs included. */
  readonly losses: number[];
  /** What tells the latest run's corpus from another. */
  readonly corpus: { words: number; checksum: number };
  position: Position;
}

export function startOfEpoch(epoch: number): Position {
  return { epoch, block: 0, round: 0, loss: 0, predictions: 0 };
}

export function disposeTables(tables: Tables): void {
  for (const table of Object.values(tables)) table.dispose();
}

export function areFinite(tables: Partial<Tables>): boolean {
  const squares = Object.values(tables).map((table) => new Dot({ x: table, y: table }));
  execute(squares);
  return squares.every(({ finalResult }) => Number.isFinite(finalResult));
}

/**
 * Tables for a vocabulary, whose first rows are copies of `old`. Something has to be noise for learning to start, but
 * never the documents: one with no known word then stays zero, and is near nothing.
 */
export function extendTables(
  caller: string,
  old: Tables | undefined,
  vocabulary: Vocabulary,
  settings: Settings,
): Tables {
  const { dim, seed } = settings;
  const words = vocabulary.words.size;
  const rows = { input: hasWordVectors(settings) ? words : 0, output: words, documents: vocabulary.tags.size };
  // Documents alone grow out of word2vec's faint noise so slowly that after ten epochs they are hard to tell apart.
  const [noisy, divisor] = hasWordVectors(settings) ? ["input", dim] : ["output", Math.sqrt(dim)];
  const extend = (name: keyof Tables): NDArray => {
    const table = zeros([rows[name], dim], { dtype: "float32" });
    const kept = old?.[name].shape[0] ?? 0;
    if (old) copyTo(table.slice(`:${kept}`), old[name]);
    const stream = streamOf(seed, Stream.Noise, kept);
    if (name === noisy)
      engine().kernels.fillWithNoise(table.address + kept * dim * 4, table.size - kept * dim, divisor, stream);
    return table;
  };
  try {
    return scope(() => ({ input: extend("input"), output: extend("output"), documents: extend("documents") }));
  } catch (cause) {
    if (!(cause instanceof NdError && cause.code === "out_of_memory")) throw cause;
    const bytes = showBytes((rows.input + rows.output + rows.documents) * dim * 4);
    const need = `the tables for ${words} words of ${dim} dimensions take ${bytes}`;
    const room = `memory is limited to ${showBytes(engine().machine.maxMemory)}`;
    throw new NdError("out_of_memory", `${caller}: ${need}, and ${room}; lower dim or raise minCount`, { cause });
  }
}
