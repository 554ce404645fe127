// All that a model is: what it has learnt, and how far its latest run has got.

import { training } from "../../../build/modules/training.js";
import { execute } from "../../aggregates/execute.js";
import { Dot } from "../../aggregates/linear.js";
import { TYPES } from "../../dtype.js";
import { NdError, showBytes } from "../../errors.js";
import type { Reading } from "../../io/reading.js";
import { ELEMENTS_PER_STEP, inRanges } from "../../io/steps.js";
import { packedLayout } from "../../layout/layout.js";
import { copyTo } from "../../ndarray/copy-to.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { scope, unscoped } from "../../ndarray/scope.js";
import { engine, plainKernelsOf } from "../../runtime/runtime.js";
import type { TextSettings } from "../corpus/tokenize.js";
import { hasWordVectors, type Settings } from "./settings.js";
import { afterDraws, Stream, streamOf } from "./streams.js";
import type { SubwordRows } from "./subword-rows.js";
import type { Sharding, Vocabulary } from "./vocabulary.js";

/** Packed float32. A table that a kind of model lacks has no rows. */
export interface Tables {
  /** A row for each word, or with subwords those of `State.subwords`. */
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
  readonly text: TextSettings;
  readonly vocabulary: Vocabulary;
  readonly tree: Int32Array | undefined;
  readonly subwords: SubwordRows | undefined;
  readonly tables: Tables;
  /** The mean loss of every finished epoch, those of earlier runs included. */
  readonly losses: number[];
  /** What tells the latest run's corpus from another, and how that run cut it if it was on a queue. */
  readonly corpus: { words: number; checksum: number; sharding?: Sharding };
  position: Position;
}

export function startOfEpoch(epoch: number): Position {
  return { epoch, block: 0, round: 0, loss: 0, predictions: 0 };
}

export function disposeTables(tables: Partial<Tables>): void {
  for (const table of Object.values(tables)) table.dispose();
}

/** Calls `body`, inside a scope, on consecutive runs of a table's rows from `first` to `last`. */
function inRuns(
  table: NDArray,
  first: number,
  last: number,
  body: (run: NDArray, from: number, to: number) => void,
): Reading<void> {
  return inRanges(last - first, Math.ceil(ELEMENTS_PER_STEP / table.shape[1]), (from, to) =>
    scope(() => body(table.slice(`${first + from}:${first + to}`), first + from, first + to)),
  );
}

export function* areFinite(tables: Partial<Tables>): Reading<boolean> {
  let areAll = true;
  for (const table of Object.values(tables)) {
    yield* inRuns(table, 0, table.shape[0], (run) => {
      const squares = new Dot({ x: run, y: run });
      execute([squares]);
      areAll &&= Number.isFinite(squares.finalResult);
    });
  }
  return areAll;
}

/** What decides the sizes of a model's tables. */
type Extent = Pick<State, "settings" | "vocabulary" | "subwords">;

export function rowsOfTables({
  settings,
  vocabulary: { words, tags },
  subwords,
}: Extent): Record<keyof Tables, number> {
  const input = hasWordVectors(settings) ? (subwords?.buckets.length ?? words.size) : 0;
  return { input, output: words.size, documents: tags.size };
}

/**
 * Tables for a vocabulary, whose first rows are copies of `old`. One table has to start as noise for learning to begin.
 * Documents start as zeros, so that one with no known word stays zero and is near nothing.
 */
export function* extendTables(caller: string, old: Tables | undefined, extent: Extent): Reading<Tables> {
  const { settings, subwords } = extent;
  const { dim, seed } = settings;
  const rows = rowsOfTables(extent);
  // Documents alone grow out of word2vec's faint noise so slowly that after ten epochs they are hard to tell apart.
  const [noisy, divisor] = hasWordVectors(settings) ? ["input", dim] : ["output", Math.sqrt(dim)];
  const names = Object.keys(rows) as (keyof Tables)[];
  const tables = {} as Record<keyof Tables, NDArray>;
  try {
    for (const name of names)
      tables[name] = unscoped(() => NDArray.allocate(TYPES.float32, packedLayout([rows[name], dim])));
    for (const name of names) {
      const kept = old?.[name].shape[0] ?? 0;
      const stream = streamOf(seed, Stream.Noise, kept);
      if (old) yield* inRuns(tables[name], 0, kept, (run, from, to) => copyTo(run, old[name].slice(`${from}:${to}`)));
      yield* inRuns(tables[name], kept, rows[name], (run, from) => {
        const noise = afterDraws(stream, (from - kept) * dim);
        if (name === noisy) plainKernelsOf(training).fillWithNoise(run.address, run.size, divisor, noise);
        else copyTo(run, 0);
      });
    }
    return tables;
  } catch (cause) {
    disposeTables(tables);
    if (!(cause instanceof NdError && cause.code === "out_of_memory")) throw cause;
    const bytes = showBytes((rows.input + rows.output + rows.documents) * dim * 4);
    const keys = `${rows.output} words${subwords ? ` and ${rows.input - rows.output} subwords` : ""}`;
    const need = `the tables for ${keys} of ${dim} dimensions take ${bytes}`;
    const room = `memory is limited to ${showBytes(engine().machine.maxMemory)}`;
    throw new NdError("out_of_memory", `${caller}: ${need}, and ${room}; lower dim or raise minCount`, { cause });
  }
}
