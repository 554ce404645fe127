import { checkBoolean, checkNoMore, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { createDecoder } from "../io/decoder.js";
import { finish } from "../io/reading.js";
import { engine } from "../runtime/runtime.js";
import { CountedCorpus, UNSPLIT_WORDS } from "./corpus/blocks.js";
import { type Documents, documentFeed, type FieldOptions } from "./corpus/documents.js";
import { type Input, openInput } from "./corpus/files.js";
import { type Corpus, type Feed, sentenceFeed } from "./corpus/sentences.js";
import type { Decoding } from "./corpus/text.js";
import { Tokenizer } from "./corpus/tokenize.js";
import { loadModel, Model } from "./model.js";
import type { CommonTrainOptions, TrainDocumentsOptions, TrainOptions } from "./options.js";
import { copyPhrases, joinPhrases } from "./phrases/learn.js";
import { checkPhrases } from "./phrases/settings.js";
import { beginRun, resolveOptions } from "./training/begin.js";
import { checkCheckpointPath, encodeState, saveState } from "./training/checkpoint.js";
import { Monitor } from "./training/progress.js";
import {
  checkSubwords,
  DEFAULTS,
  DOCUMENT_MODELS,
  divergedError,
  hasDocuments,
  type Settings,
  WORD_MODELS,
} from "./training/settings.js";
import { HERE, type Site } from "./training/site.js";
import { areFinite, disposeTables, type State } from "./training/state.js";
import { checkHasNeighbours, type Tally, type Vocabulary } from "./training/vocabulary.js";

/** @internal What differs between training on sentences and on documents. */
export interface Job {
  caller: string;
  models: readonly Settings["model"][];
  ownOptions: readonly string[];
  feed(input: Input, tokenizer: Tokenizer, decoding: Decoding, fields: FieldOptions): Feed;
}

/** @internal */
export const WORD_JOB: Job = { caller: "train", models: WORD_MODELS, ownOptions: ["subwords"], feed: sentenceFeed };

/** @internal */
export const DOCUMENT_JOB: Job = {
  caller: "trainDocuments",
  models: DOCUMENT_MODELS,
  ownOptions: ["trainWords", "tagField", "textField"],
  feed: documentFeed,
};

type Options = CommonTrainOptions & FieldOptions & Partial<Pick<Settings, "subwords" | "phrases">>;

const COMMON_OPTIONS = [
  ...Object.keys(DEFAULTS).filter((name) => name !== "trainWords" && name !== "subwords"),
  ...[
    "tokenizer",
    "keepCase",
    "encoding",
    "skipInvalid",
    "extensions",
    "onProgress",
    "signal",
    "checkpoint",
    "resume",
    "from",
  ],
];

/** @internal */
export function optionNamesOf({ ownOptions }: Job): string[] {
  return [...COMMON_OPTIONS, ...ownOptions];
}

/** The options as they are at the call, so that the caller may change the object for its next one. */
function readOptions(job: Job, given: CommonTrainOptions): Options {
  const { caller } = job;
  const names = optionNamesOf(job) as (keyof CommonTrainOptions)[];
  checkOptions(caller, given, names);
  const options: Options = Object.fromEntries(names.map((name) => [name, given[name]]));
  const { encoding = "utf-8", skipInvalid = false, onProgress, signal, checkpoint, resume, from } = options;
  const refuse = (name: string, expected: string, value: unknown): never => {
    throw new NdError("argument", `${caller}: ${name} must be ${expected}, got ${show(value)}`);
  };
  if (options.subwords !== undefined) options.subwords = checkSubwords(caller, options.subwords);
  if (options.phrases !== undefined) options.phrases = checkPhrases(caller, options.phrases);
  createDecoder(encoding);
  checkBoolean(`${caller}: skipInvalid`, skipInvalid);
  for (const name of ["tagField", "textField"] as const) {
    if (options[name] !== undefined && typeof options[name] !== "string") refuse(name, "a string", options[name]);
  }
  if (onProgress !== undefined && typeof onProgress !== "function") refuse("onProgress", "a function", onProgress);
  if (signal !== undefined && !(signal instanceof AbortSignal)) refuse("signal", "an AbortSignal", signal);
  if (resume !== undefined && from !== undefined)
    throw new NdError("argument", `${caller}: give resume or from, not both`);
  if (!["undefined", "string", "function"].includes(typeof checkpoint))
    refuse("checkpoint", "a path or a function", checkpoint);
  return options;
}

function checkAppliesTo(caller: string, input: Input, options: Options): void {
  const stray = (["encoding", "skipInvalid", "extensions"] as const).find((name) => options[name]);
  if ("files" in input || stray === undefined) return;
  const advice = "a list holds the texts themselves, so for several files pass { files: [...] }";
  throw new NdError("argument", `${caller}: ${stray} applies only to files; ${advice}`);
}

/** Reads the corpus once, and sets up the tables. A model that is loaded to go on from is let go before training. */
async function prepare(job: Job, source: unknown, options: Options, site: Site): Promise<[State, Tally, Monitor]> {
  const { caller } = job;
  const opening = openInput(caller, source, options.extensions);
  // It is awaited below, unless something else fails first.
  opening.catch(() => {});
  const given = options.resume ?? options.from;
  using loaded = given === undefined || given instanceof Model ? undefined : await loadModel(given);
  const earlier = loaded ?? (given as Model | undefined);
  const isResumed = options.resume !== undefined;
  const { settings, text } = resolveOptions(caller, job.models, options, earlier?.state, isResumed);
  const tokenizer = new Tokenizer(caller, text);
  const monitor = new Monitor(settings.epochs, options.onProgress, options.signal);

  // Workers take as long to start as ten megabytes take to read.
  engine().pool.prepareWorkers(undefined);
  const input = await monitor.unlessStopped(opening);
  checkAppliesTo(caller, input, options);
  if (typeof options.checkpoint === "string") await checkCheckpointPath(caller, options.checkpoint, earlier?.state);
  const { encoding = "utf-8", skipInvalid = false } = options;
  const feed = job.feed(input, tokenizer, { encoding, skipInvalid }, options);
  const isRereadable = "files" in input && input.isRereadable;
  const phrases = settings.phrases
    ? await monitor.run(copyPhrases(settings.phrases, earlier?.state.text.phrases))
    : undefined;
  const splitting = { ...tokenizer.options, phrases };
  const countHere = async (): Promise<CountedCorpus> => {
    const counted = await CountedCorpus.read(feed, isRereadable, monitor);
    try {
      if (phrases) await joinPhrases(counted, phrases, !isResumed, monitor);
      return counted;
    } catch (error) {
      counted[Symbol.dispose]();
      throw error;
    }
  };
  const corpus = await site.count({
    input,
    decoding: { encoding, skipInvalid },
    text: splitting,
    resumed: isResumed ? earlier?.state : undefined,
    monitor,
    countHere,
  });
  try {
    if (settings.window === "all" && corpus.longestSentence > UNSPLIT_WORDS) {
      const lengths = `at most ${UNSPLIT_WORDS} words, and one has ${corpus.longestSentence}`;
      throw new NdError("limit", `${caller}: with a window of "all" a sentence has ${lengths}`);
    }
    if (!hasDocuments(settings) && !isResumed) {
      await monitor.run(checkHasNeighbours(caller, corpus, earlier?.state.vocabulary.words, settings.minCount));
    }
    const state = await monitor.run(beginRun(caller, settings, splitting, corpus, earlier?.state, isResumed));
    return [state, corpus, monitor];
  } catch (error) {
    corpus[Symbol.dispose]();
    throw error;
  }
}

/** @internal `approve` sees the keys before any time is spent on training, and may throw. */
export async function fit(
  job: Job,
  source: unknown,
  given: CommonTrainOptions,
  approve?: (vocabulary: Vocabulary) => void,
  site: Site = HERE,
): Promise<Model> {
  const options = readOptions(job, given);
  const [state, corpus, monitor] = await prepare(job, source, options, site);
  const { checkpoint, signal } = options;
  const secure = async (): Promise<void> => {
    if (!(await finish(areFinite(state.tables)))) throw divergedError(state.settings.learningRate);
    if (typeof checkpoint === "string") await saveState(checkpoint, state);
    else if (checkpoint) await checkpoint(await finish(encodeState(state)));
  };
  let model: Model | undefined;
  try {
    approve?.(state.vocabulary);
    for await (const _ of site.runEpochs(state, corpus, monitor)) await secure();
    model = await finish(Model.of(state, corpus.invalidCharacters));
    return model;
  } catch (error) {
    if (signal?.aborted && error instanceof NdError && error.code === "aborted") await secure();
    throw error;
  } finally {
    corpus[Symbol.dispose]();
    if (model === undefined) disposeTables(state.tables);
  }
}

/** Trains word vectors, or item vectors, on all threads. It yields as it goes, so a page stays responsive. */
export async function train(corpus: Corpus, options: TrainOptions = {}, ...extra: []): Promise<Model> {
  checkNoMore("train", extra);
  return fit(WORD_JOB, corpus, options);
}

/** Trains paragraph vectors: one for each tag, in the model's `documents`. */
export async function trainDocuments(
  documents: Documents,
  options: TrainDocumentsOptions = {},
  ...extra: []
): Promise<Model> {
  checkNoMore("trainDocuments", extra);
  return fit(DOCUMENT_JOB, documents, options);
}
