import { checkBoolean, checkChoice, checkFinite, checkInteger, checkOptions } from "../../checks.js";
import { NdError, show } from "../../errors.js";
import { UNSPLIT_WORDS } from "../corpus/blocks.js";
import { createDecoder } from "../corpus/text.js";
import type { TextOptions } from "../corpus/tokenize.js";
import type { Progress } from "./progress.js";

export interface TrainOptions extends TextOptions {
  /** Defaults to `"skipgram"`. */
  model?: "skipgram" | "cbow";
  /** Negative sampling, the default, or hierarchical softmax. */
  loss?: "negative" | "hierarchical";
  /** The length of each vector. Defaults to 100. */
  dim?: number;
  /** The most words on each side that count as context. Defaults to 5. */
  window?: number;
  /** Negative samples for each window. Defaults to 5. */
  negatives?: number;
  /** Rarer words are left out. Defaults to 5. */
  minCount?: number;
  /** Words that make up more of the corpus than this share are thinned out; 0 keeps all. Defaults to 0.001. */
  sample?: number;
  /** Defaults to 5. */
  epochs?: number;
  /** The rate at the start; it falls in a line to almost nothing. Defaults to 0.025, and to 0.05 for CBOW. */
  learningRate?: number;
  /** Defaults to 1. */
  seed?: number;
  /** Gives the same bytes for the same corpus, options and seed, on any number of threads and on any host. */
  deterministic?: boolean;
  /** The corpus's encoding, as `TextDecoder` names it. Defaults to `"utf-8"`. */
  encoding?: string;
  /** Called many times a second. */
  onProgress?: (progress: Progress) => void;
  /** Stops training promptly, with an `"aborted"` error. */
  signal?: AbortSignal;
}

/** @internal The options that decide a model, checked and with their defaults. */
export type Settings = Required<Omit<TrainOptions, keyof TextOptions | "encoding" | "onProgress" | "signal">>;

/** @internal */
export const DEFAULTS: Settings = {
  model: "skipgram",
  loss: "negative",
  dim: 100,
  window: 5,
  negatives: 5,
  minCount: 5,
  sample: 0.001,
  epochs: 5,
  learningRate: 0.025,
  seed: 1,
  deterministic: false,
};

const CBOW_RATE = 0.05;
const MAX_NEGATIVES = 1000;

/** @internal */
export function checkTrainOptions(options: TrainOptions): Settings {
  const names = Object.keys(DEFAULTS) as (keyof Settings)[];
  checkOptions("train", options, [...names, "tokenizer", "keepCase", "encoding", "onProgress", "signal"]);
  const given = Object.fromEntries(
    names.flatMap((name) => (options[name] === undefined ? [] : [[name, options[name]]])),
  );
  const settings: Settings = { ...DEFAULTS, ...(options.model === "cbow" && { learningRate: CBOW_RATE }), ...given };

  checkChoice("train: model", settings.model, ["skipgram", "cbow"]);
  checkChoice("train: loss", settings.loss, ["negative", "hierarchical"]);
  checkInteger("train: dim", settings.dim, 1);
  checkInteger("train: window", settings.window, 1, UNSPLIT_WORDS);
  checkInteger("train: negatives", settings.negatives, settings.loss === "negative" ? 1 : 0, MAX_NEGATIVES);
  checkInteger("train: minCount", settings.minCount, 0);
  checkInteger("train: epochs", settings.epochs, 1);
  checkInteger("train: seed", settings.seed, 0);
  checkBoolean("train: deterministic", settings.deterministic);
  if (checkFinite("train: sample", settings.sample) < 0 || settings.sample > 1) {
    throw new NdError("argument", `train: sample must be a share from 0 to 1, got ${settings.sample}`);
  }
  if (checkFinite("train: learningRate", settings.learningRate) <= 0) {
    throw new NdError("argument", `train: learningRate must be above 0, got ${settings.learningRate}`);
  }
  const { encoding, onProgress, signal } = options;
  if (encoding !== undefined) createDecoder(encoding);
  if (onProgress !== undefined && typeof onProgress !== "function") {
    throw new NdError("argument", `train: onProgress must be a function, got ${show(onProgress)}`);
  }
  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw new NdError("argument", `train: signal must be an AbortSignal, got ${show(signal)}`);
  }
  return settings;
}
