// The options that decide what a model comes to.

import { UNSPLIT_WORDS } from "../../../assembly/abi/text.js";
import { checkBoolean, checkChoice, checkFinite, checkInteger, checkOptions, isRecord } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { checkPhrases, type PhraseSettings } from "../phrases/settings.js";
import type { SubwordSettings } from "../subwords.js";

/** The options that a model was trained with, defaults filled in. */
export interface Settings {
  /** The first two train words, and the others documents. */
  model: "skipgram" | "cbow" | "dbow" | "dm";
  /** Negative sampling, the default, or hierarchical softmax. */
  loss: "negative" | "hierarchical";
  /** The length of each vector. Defaults to 100. */
  dim: number;
  /** The most words on each side that count as context, or `"all"` for the whole sentence alike. Defaults to 5. */
  window: number | "all";
  /** Negative samples for each window. Defaults to 5. */
  negatives: number;
  /** Negatives are drawn in proportion to a word's count to this power. Defaults to 0.75. */
  samplingExponent: number;
  /** Rarer words are left out. Defaults to 5. */
  minCount: number;
  /** Words that make up more of the corpus than this share are thinned out; 0 keeps all. Defaults to 0.001. */
  sample: number;
  /** Defaults to 5, and to 10 for documents. */
  epochs: number;
  /** The rate at the start; it falls in a line to almost nothing. Defaults to 0.025, and to 0.05 for CBOW with negatives. */
  learningRate: number;
  /** Defaults to 1. */
  seed: number;
  /** Gives the same bytes for the same corpus, options and seed, on any number of threads and on any host. */
  deterministic: boolean;
  /** Whether PV-DBOW trains word vectors too. */
  trainWords: boolean;
  /** The character n-grams that words are made of, as in fastText; false for none. */
  subwords: Readonly<SubwordSettings> | false;
  /** How words that go together are joined, or false. */
  phrases: Readonly<PhraseSettings> | false;
}

/** @internal */
export const DEFAULTS: Settings = {
  model: "skipgram",
  loss: "negative",
  dim: 100,
  window: 5,
  negatives: 5,
  samplingExponent: 0.75,
  minCount: 5,
  sample: 0.001,
  epochs: 5,
  learningRate: 0.025,
  seed: 1,
  deterministic: false,
  trainWords: false,
  subwords: false,
  phrases: false,
};

/** @internal */
export const WORD_MODELS = ["skipgram", "cbow"] as const;
/** @internal */
export const DOCUMENT_MODELS = ["dbow", "dm"] as const;

/** The last learning rate, as a share of the first. */
const FINAL_RATE = 0.004;
const MAX_NEGATIVES = 1000;
const MAX_NGRAM = 32;
const MAX_BUCKETS = 100_000_000;

/** @internal */
export function hasDocuments({ model }: Settings): boolean {
  return model === "dbow" || model === "dm";
}

/** @internal */
export function hasWordVectors({ model, trainWords }: Settings): boolean {
  return model !== "dbow" || trainWords;
}

/** @internal The defaults that go with a model and a loss. */
export function defaultsFor(model: Settings["model"], loss: Settings["loss"] = DEFAULTS.loss): Settings {
  const settings = { ...DEFAULTS, model, loss };
  if (hasDocuments(settings)) settings.epochs = 10;
  if (model === "cbow" && loss === "negative") settings.learningRate = 0.05;
  return settings;
}

/** @internal The rate falls in a line from `first`. `fraction` is the share of the whole run that is done. */
export function learningRateAt(first: number, fraction: number): number {
  return first * (1 - (1 - FINAL_RATE) * fraction);
}

function checkWithin(what: string, value: unknown, min: number, max: number): number {
  const number = checkFinite(what, value);
  if (number >= min && number <= max) return number;
  throw new NdError("argument", `${what} must be from ${min} to ${max}, got ${number}`);
}

/** @internal */
export function checkLearningRate(caller: string, rate: unknown): number {
  if (checkFinite(`${caller}: learningRate`, rate) > 0) return rate as number;
  throw new NdError("argument", `${caller}: learningRate must be above 0, got ${show(rate)}`);
}

/** @internal The option `subwords`, with fastText's defaults filled in. */
export function checkSubwords(caller: string, given: boolean | Partial<SubwordSettings> = false): Settings["subwords"] {
  if (given === false) return false;
  const what = `${caller}: subwords`;
  const options = checkOptions(what, given === true ? {} : given, ["min", "max", "buckets"]);
  const min = checkInteger(`${what}.min`, options.min === undefined ? 3 : options.min, 1, MAX_NGRAM);
  const { max = Math.max(min, 6), buckets = 2_000_000 } = options;
  return Object.freeze({
    min,
    max: checkInteger(`${what}.max`, max, min, MAX_NGRAM),
    buckets: checkInteger(`${what}.buckets`, buckets, 1, MAX_BUCKETS),
  });
}

/** @internal The settings alone, with any bigint as a number. */
export function checkSettings(caller: string, settings: Settings, models: readonly Settings["model"][]): Settings {
  const { window, loss } = settings;
  return {
    model: checkChoice(`${caller}: model`, settings.model, models),
    loss: checkChoice(`${caller}: loss`, loss, ["negative", "hierarchical"]),
    dim: checkInteger(`${caller}: dim`, settings.dim, 1),
    window:
      window === "all" ? window : checkInteger(`${caller}: window, unless it is "all",`, window, 1, UNSPLIT_WORDS),
    negatives: checkInteger(`${caller}: negatives`, settings.negatives, loss === "negative" ? 1 : 0, MAX_NEGATIVES),
    samplingExponent: checkWithin(`${caller}: samplingExponent`, settings.samplingExponent, -2, 2),
    minCount: checkInteger(`${caller}: minCount`, settings.minCount, 0),
    sample: checkWithin(`${caller}: sample`, settings.sample, 0, 1),
    epochs: checkInteger(`${caller}: epochs`, settings.epochs, 1),
    learningRate: checkLearningRate(caller, settings.learningRate),
    seed: checkInteger(`${caller}: seed`, settings.seed, 0),
    deterministic: checkBoolean(`${caller}: deterministic`, settings.deterministic),
    trainWords: checkBoolean(`${caller}: trainWords`, settings.trainWords),
    subwords: checkSubwords(caller, settings.subwords),
    phrases: checkPhrases(caller, settings.phrases),
  };
}

/** @internal Two functions cannot be compared, and are taken to be the same. */
export function isSameOption(a: unknown, b: unknown): boolean {
  if (isRecord(a) && isRecord(b)) return JSON.stringify(a) === JSON.stringify(b);
  return a === b || (typeof a === "function" && typeof b === "function");
}

/** @internal */
export function divergedError(learningRate: number): NdError {
  return new NdError("diverged", `training diverged at a learning rate of ${learningRate}; try a lower one`);
}
