import { checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { checkCanWrite } from "../io/sink.js";
import { CountedCorpus, UNSPLIT_WORDS } from "./corpus/blocks.js";
import { type Documents, documentFeed, type FieldOptions } from "./corpus/documents.js";
import { type Input, openInput } from "./corpus/files.js";
import { type Corpus, type Feed, sentenceFeed } from "./corpus/sentences.js";
import { createDecoder } from "./corpus/text.js";
import { Tokenizer } from "./corpus/tokenize.js";
import { loadModel, Model } from "./model.js";
import type { CommonTrainOptions, TrainDocumentsOptions, TrainOptions } from "./options.js";
import { beginRun, resolveOptions } from "./training/begin.js";
import { encodeState, saveState } from "./training/checkpoint.js";
import { runEpochs } from "./training/epochs.js";
import { Monitor } from "./training/progress.js";
import { DEFAULTS, DOCUMENT_MODELS, divergedError, type Settings, WORD_MODELS } from "./training/settings.js";
import { areFinite, disposeTables, type State } from "./training/state.js";
import type { Vocabulary } from "./training/vocabulary.js";

/** @internal What differs between training on sentences and on documents. */
export interface Job {
  caller: string;
  models: readonly Settings["model"][];
  ownOptions: readonly string[];
  feed(input: Input, tokenizer: Tokenizer, encoding: string, fields: FieldOptions): Feed;
}

/** @internal */
export const WORD_JOB: Job = { caller: "train", models: WORD_MODELS, ownOptions: [], feed: sentenceFeed };

/** @internal */
export const DOCUMENT_JOB: Job = {
  caller: "trainDocuments",
  models: DOCUMENT_MODELS,
  ownOptions: ["trainWords", "tagField", "textField"],
  feed: documentFeed,
};

type Options = CommonTrainOptions & FieldOptions;

const COMMON_OPTIONS = [
  ...Object.keys(DEFAULTS).filter((name) => name !== "trainWords"),
  ...["tokenizer", "keepCase", "encoding", "extensions", "onProgress", "signal", "checkpoint", "resume", "from"],
];

async function checkRunOptions({ caller, ownOptions }: Job, options: Options): Promise<void> {
  checkOptions(caller, options, [...COMMON_OPTIONS, ...ownOptions] as (keyof Options)[]);
  const { encoding = "utf-8", onProgress, signal, checkpoint, resume, from } = options;
  const refuse = (name: string, expected: string, value: unknown): never => {
    throw new NdError("argument", `${caller}: ${name} must be ${expected}, got ${show(value)}`);
  };
  createDecoder(encoding);
  if (onProgress !== undefined && typeof onProgress !== "function") refuse("onProgress", "a function", onProgress);
  if (signal !== undefined && !(signal instanceof AbortSignal)) refuse("signal", "an AbortSignal", signal);
  if (resume !== undefined && from !== undefined)
    throw new NdError("argument", `${caller}: give resume or from, not both`);
  if (typeof checkpoint === "string") await checkCanWrite(checkpoint);
  else if (checkpoint !== undefined && typeof checkpoint !== "function")
    refuse("checkpoint", "a path or a function", checkpoint);
}

/** Reads the corpus once, and sets up the tables. A model that is loaded to go on from is let go before training. */
async function prepare(job: Job, source: unknown, options: Options): Promise<[State, CountedCorpus, Monitor]> {
  const { caller } = job;
  const given = options.resume ?? options.from;
  using loaded = given === undefined || given instanceof Model ? undefined : await loadModel(given);
  const earlier = loaded ?? (given as Model | undefined);
  const isResumed = options.resume !== undefined;
  const { settings, text } = resolveOptions(caller, job.models, options, earlier?.state, isResumed);
  const tokenizer = new Tokenizer(caller, text);
  const monitor = new Monitor(settings.epochs, options.onProgress, options.signal);

  const input = await monitor.unlessStopped(openInput(caller, source, options.extensions));
  const feed = job.feed(input, tokenizer, options.encoding ?? "utf-8", options);
  const reading = CountedCorpus.read(feed, "files" in input && input.isRereadable, (words) => monitor.counted(words));
  const corpus = await monitor.unlessStopped(reading);
  if (settings.window === "all" && corpus.longestSentence > UNSPLIT_WORDS) {
    const lengths = `at most ${UNSPLIT_WORDS} words, and one has ${corpus.longestSentence}`;
    throw new NdError("limit", `${caller}: with a window of "all" a sentence has ${lengths}`);
  }
  return [beginRun(caller, settings, tokenizer.options, corpus, earlier?.state, isResumed), corpus, monitor];
}

/** @internal `approve` sees the keys before any time is spent on training, and may throw. */
export async function fit(
  job: Job,
  source: unknown,
  options: Options,
  approve?: (vocabulary: Vocabulary) => void,
): Promise<Model> {
  await checkRunOptions(job, options);
  const [state, corpus, monitor] = await prepare(job, source, options);
  const { checkpoint, signal } = options;
  const secure = async (): Promise<void> => {
    if (!areFinite(state.tables)) throw divergedError(state.settings.learningRate);
    await (typeof checkpoint === "string" ? saveState(checkpoint, state) : checkpoint?.(encodeState(state)));
  };
  let model: Model | undefined;
  try {
    approve?.(state.vocabulary);
    for await (const _ of runEpochs(state, corpus, monitor)) await secure();
    model = new Model(state);
    return model;
  } catch (error) {
    if (signal?.aborted && error instanceof NdError && error.code === "aborted") await secure();
    throw error;
  } finally {
    if (model === undefined) disposeTables(state.tables);
  }
}

/** Trains word vectors, or item vectors, on all threads. It yields as it goes, so a page stays responsive. */
export function train(corpus: Corpus, options: TrainOptions = {}): Promise<Model> {
  return fit(WORD_JOB, corpus, options);
}

/** Trains paragraph vectors: one for each tag, in the model's `documents`. */
export function trainDocuments(documents: Documents, options: TrainDocumentsOptions = {}): Promise<Model> {
  return fit(DOCUMENT_JOB, documents, options);
}
