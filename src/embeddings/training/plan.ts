// A model as the kernels see it.

import { UNSPLIT_WORDS } from "../../../assembly/abi/text.js";
import { Architecture, Setting } from "../../../assembly/abi/training.js";
import { training } from "../../../build/modules/training.js";
import { AveragingProxy } from "../../averaging/proxy.js";
import type { Reading } from "../../io/reading.js";
import { array, zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { unscoped } from "../../ndarray/scope.js";
import { plainKernelsOf } from "../../runtime/runtime.js";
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
export type Mode = "hogwild" | { averagedLanes: number } | "inference";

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

/** The record that `Setting` lays out, and all that it points to. It belongs to no scope. */
export class TrainingPlan {
  private readonly record = new Uint32Array(Setting.Words);
  private readonly parts: (NDArray | AveragingProxy)[] = [];

  private constructor() {}

  static *of(model: Trainable, mode: Mode, part?: Part): Reading<TrainingPlan> {
    const plan = new TrainingPlan();
    try {
      const { settings, vocabulary, tree } = model;
      plan.setOptions(settings, mode);
      plan.setTables(model, mode);
      yield;
      using counts = unscoped(() => array(vocabulary.counts));
      yield;
      plan.setFrequencies(settings, counts, part);
      yield;
      yield* tree ? plan.setPaths(tree) : plan.setSampler(settings, counts, part);
      plan.keep(() => array(plan.record));
      return plan;
    } catch (error) {
      plan[Symbol.dispose]();
      throw error;
    }
  }

  /** The record in linear memory is the last of the parts. */
  get address(): number {
    return this.parts[this.parts.length - 1].address;
  }

  [Symbol.dispose](): void {
    for (const part of this.parts) part.dispose();
  }

  /** Gives the address of what `make` makes, which then lasts as long as the plan. */
  private keep(make: () => NDArray | AveragingProxy): number {
    const part = unscoped(make);
    this.parts.push(part);
    return part.address;
  }

  private setOptions(settings: Settings, mode: Mode): void {
    const { record } = this;
    const { model, window } = settings;
    const hasContext = mode === "inference" ? model === "dm" : hasWordVectors(settings);
    record[Setting.Architecture] = model === "cbow" || model === "dm" ? Architecture.Cbow : Architecture.SkipGram;
    record[Setting.Dim] = settings.dim;
    if (hasContext) record[Setting.Window] = window === "all" ? UNSPLIT_WORDS : window;
    record[Setting.ShrinksWindow] = Number(hasContext && window !== "all");
    record[Setting.Negatives] = settings.negatives;
    // A row that is in every window of a short text would meet the same few negatives again and again.
    record[Setting.ReusesNegatives] = Number(mode !== "inference" && !(hasContext && window === "all"));
    record[Setting.Lanes] = typeof mode === "object" ? mode.averagedLanes : MAX_LANES;
  }

  private setTables({ settings, tables, subwords }: Trainable, mode: Mode): void {
    const { record } = this;
    const setTable = (table: NDArray, setting: Setting, proxy: Setting): void => {
      record[setting] = this.keep(() => table.view(table.layout));
      if (typeof mode === "object") record[proxy] = this.keep(() => AveragingProxy.withKeys(table, mode.averagedLanes));
    };
    setTable(tables.input, Setting.Input, Setting.InputProxy);
    setTable(tables.output, Setting.Output, Setting.OutputProxy);
    if (hasDocuments(settings)) setTable(tables.documents, Setting.Documents, Setting.DocumentsProxy);
    if (subwords === undefined) return;
    record[Setting.SubwordRows] = this.keep(() => array(subwords.rows));
    record[Setting.SubwordStarts] = this.keep(() => array(subwords.starts));
    record[Setting.MostSubwords] = subwords.most;
  }

  /** Which words are common, and how subsampling thins each. */
  private setFrequencies(settings: Settings, counts: NDArray, part: Part | undefined): void {
    const { record } = this;
    const { size } = counts;
    const elements = counts.elements as Float64Array;
    let total = 0;
    for (let word = 0; word < size; word++) total += elements[word];
    const firstUncommon = elements.findIndex((count) => count < (COMMON_FREQUENCY * total) / size);
    record[Setting.VocabularySize] = size;
    record[Setting.CommonWords] = Math.max(firstUncommon, 0);
    record[Setting.KeepChances] = this.keep(() => zeros(size, { dtype: "uint32" }));
    const threshold = samplingThresholdOf(settings, part?.vocabularyWords ?? total);
    plainKernelsOf(training).buildKeepChances(record[Setting.KeepChances], counts.address, size, threshold);
  }

  private *setPaths(tree: Int32Array): Reading<void> {
    const { record } = this;
    const size = record[Setting.VocabularySize];
    const { starts, longest } = yield* layOutPaths(tree, size);
    // The kernels read every path as if it were the longest, in whole vectors.
    using paths = unscoped(() => zeros(starts[size] + longest + 3, { dtype: "int32" }));
    yield* writePaths(tree, starts, paths);
    record[Setting.Paths] = this.keep(() => paths.view(paths.layout));
    record[Setting.PathStarts] = this.keep(() => array(starts));
    record[Setting.LongestPath] = longest;
    record[Setting.TreeNodes] = tree.length - size;
  }

  private *setSampler({ samplingExponent }: Settings, counts: NDArray, part: Part | undefined): Reading<void> {
    const sampler = this.keep(() => zeros(2 * counts.size, { dtype: "uint32" }));
    this.record[Setting.Sampler] = sampler;
    yield;
    using given = part?.weights && unscoped(() => array(part.weights as Float64Array));
    const [weights, exponent] = given ? [given, 1] : [counts, samplingExponent];
    plainKernelsOf(training).buildSampler(sampler, weights.address, counts.size, exponent);
  }
}
