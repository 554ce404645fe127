// A model as the kernels see it.

import { Architecture, Setting } from "../../../assembly/abi/training.js";
import { training } from "../../../build/modules/training.js";
import { AveragingProxy } from "../../averaging/proxy.js";
import type { Reading } from "../../io/reading.js";
import { array, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { type Resource, unscoped } from "../../ndarray/scope.js";
import { plainKernelsOf } from "../../runtime/runtime.js";
import { UNSPLIT_WORDS } from "../corpus/blocks.js";
import { hasDocuments, hasWordVectors, type Settings } from "./settings.js";
import type { State } from "./state.js";
import { layOutPaths, writePaths } from "./tree.js";

/** In a smaller corpus every word has a large share, and thinning by shares would leave nothing to learn from. */
const LEAST_SAMPLED_WORDS = 10_000;

/** A word that is this many times as frequent as the average one is often in two threads' hands at once. */
const COMMON_FREQUENCY = 16;

/** The count above which a word is thinned out, in a corpus of so many known words. */
export function samplingThresholdOf({ sample }: Settings, words: number): number {
  return sample * Math.max(words, LEAST_SAMPLED_WORDS);
}

export const MAX_LANES = 8;

/** Training with no locks, training through proxies with a key for each of so many lanes, or inference. */
export type Purpose = "racing" | { averagedLanes: number } | "inference";

/** What the kernels need of a model. */
export interface Trainable extends Pick<State, "settings" | "tree" | "tables"> {
  readonly vocabulary: Pick<State["vocabulary"], "counts">;
  readonly subwords: Pick<NonNullable<State["subwords"]>, "rows" | "starts" | "most"> | undefined;
}

/** For a model that is some of the rows of a larger one, with their counts from there. */
export interface Part {
  /** The sum of all the counts there. */
  vocabularyWords: number;
  /** With negative sampling, what each word is drawn in proportion to. */
  weights?: Float64Array;
}

/** Gives the plan's record. All that it points to is added to `parts`, and the plan itself too. */
function* writePlan(
  { settings, vocabulary, tree, subwords, tables }: Trainable,
  purpose: Purpose,
  part: Part | undefined,
  parts: Resource[],
): Reading<NDArray> {
  const plan = new Uint32Array(Setting.Words);
  const keep = (make: () => NDArray | AveragingProxy): number => {
    const part = unscoped(make);
    parts.push(part);
    return part.address;
  };
  const { model, window, samplingExponent } = settings;
  const size = vocabulary.counts.length;
  const hasContext = purpose === "inference" ? model === "dm" : hasWordVectors(settings);
  plan[Setting.Architecture] = model === "cbow" || model === "dm" ? Architecture.Cbow : Architecture.SkipGram;
  plan[Setting.Dim] = settings.dim;
  if (hasContext) plan[Setting.Window] = window === "all" ? UNSPLIT_WORDS : window;
  plan[Setting.ShrinksWindow] = Number(hasContext && window !== "all");
  plan[Setting.Negatives] = settings.negatives;
  // A row that is in every window of a short text would meet the same few negatives again and again.
  plan[Setting.ReusesNegatives] = Number(purpose !== "inference" && !(hasContext && window === "all"));
  plan[Setting.VocabularySize] = size;
  plan[Setting.Lanes] = typeof purpose === "object" ? purpose.averagedLanes : MAX_LANES;

  const tableSettings: [NDArray, Setting, Setting][] = [
    [tables.input, Setting.Input, Setting.InputProxy],
    [tables.output, Setting.Output, Setting.OutputProxy],
  ];
  if (hasDocuments(settings)) tableSettings.push([tables.documents, Setting.Documents, Setting.DocumentsProxy]);
  for (const [table, setting, proxySetting] of tableSettings) {
    plan[setting] = keep(() => table.view(table.layout));
    if (typeof purpose === "object") plan[proxySetting] = keep(() => new AveragingProxy(table, purpose.averagedLanes));
  }

  if (subwords) {
    plan[Setting.SubwordRows] = keep(() => array(subwords.rows));
    plan[Setting.SubwordStarts] = keep(() => array(subwords.starts));
    plan[Setting.MostSubwords] = subwords.most;
    yield;
  }

  using counts = unscoped(() => array(vocabulary.counts));
  yield;
  let total = 0;
  for (let word = 0; word < size; word++) total += vocabulary.counts[word];
  const firstUncommon = vocabulary.counts.findIndex((count) => count < (COMMON_FREQUENCY * total) / size);
  plan[Setting.CommonWords] = Math.max(firstUncommon, 0);
  plan[Setting.KeepChances] = keep(() => zeros(size, { dtype: "uint32" }));
  const threshold = samplingThresholdOf(settings, part?.vocabularyWords ?? total);
  plainKernelsOf(training).buildKeepChances(plan[Setting.KeepChances], counts.address, size, threshold);
  yield;
  if (tree) {
    const { starts, longest } = yield* layOutPaths(tree, size);
    // The kernels read every path as if it were the longest, in whole vectors.
    using paths = unscoped(() => zeros(starts[size] + longest + 3, { dtype: "int32" }));
    yield* writePaths(tree, starts, paths);
    plan[Setting.Paths] = keep(() => paths.view(paths.layout));
    plan[Setting.PathStarts] = keep(() => array(starts));
    plan[Setting.LongestPath] = longest;
    plan[Setting.TreeNodes] = tree.length - size;
  } else {
    plan[Setting.Sampler] = keep(() => zeros(2 * size, { dtype: "uint32" }));
    yield;
    using given = part?.weights && unscoped(() => array(part.weights as Float64Array));
    const [weights, exponent] = given ? [given, 1] : [counts, samplingExponent];
    plainKernelsOf(training).buildSampler(plan[Setting.Sampler], weights.address, size, exponent);
  }
  const record = unscoped(() => array(plan));
  parts.push(record);
  return record;
}

/** It belongs to no scope. */
export class Plan {
  private constructor(
    private readonly record: NDArray,
    private readonly parts: readonly Resource[],
  ) {}

  static *of(state: Trainable, purpose: Purpose, part?: Part): Reading<Plan> {
    const parts: Resource[] = [];
    try {
      return new Plan(yield* writePlan(state, purpose, part, parts), parts);
    } catch (error) {
      for (const part of parts) part.dispose();
      throw error;
    }
  }

  get address(): number {
    return this.record.address;
  }

  [Symbol.dispose](): void {
    for (const part of this.parts) part.dispose();
  }
}
