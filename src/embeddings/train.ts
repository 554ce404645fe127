import { UNSPLIT_WORDS } from "../../assembly/abi/text.js";
import { checkNoMore } from "../checks.js";
import { NdError } from "../errors.js";
import { throwIfAborted, untilAborted } from "../io/abort.js";
import { finish } from "../io/reading.js";
import type { Source } from "../io/source.js";
import { engine } from "../runtime/runtime.js";
import { CountedCorpus } from "./corpus/blocks.js";
import { type Documents, documentFeed, type FieldOptions } from "./corpus/documents.js";
import { type Input, openInput } from "./corpus/files.js";
import { type Corpus, type Feed, sentenceFeed } from "./corpus/sentences.js";
import type { Decoding } from "./corpus/text.js";
import { Tokenizer } from "./corpus/tokenize.js";
import { loadModel, Model } from "./model.js";
import type { CommonTrainOptions, TrainDocumentsOptions, TrainOptions } from "./options.js";
import { copyPhrases, joinPhrases } from "./phrases/learn.js";
import { checkAppliesTo, type Options, readOptions } from "./read-options.js";
import { type Backend, type CountRequest, LOCAL } from "./training/backend.js";
import { beginRun, resolveOptions } from "./training/begin.js";
import { checkCheckpointPath } from "./training/checkpoint.js";
import { checkHasNeighbours } from "./training/neighbours.js";
import { Monitor } from "./training/progress.js";
import { encodeState, saveState } from "./training/save.js";
import {
  DOCUMENT_MODELS,
  divergedError,
  hasDocuments,
  hasWordVectors,
  type Settings,
  WORD_MODELS,
} from "./training/settings.js";
import { areFinite, disposeTables, type State } from "./training/state.js";
import type { CorpusCounts, Vocabulary } from "./training/vocabulary.js";

/** @internal What differs between training on sentences and on documents. */
export interface TrainingKind {
  caller: string;
  models: readonly Settings["model"][];
  ownOptions: readonly string[];
  feed(input: Input, tokenizer: Tokenizer, decoding: Decoding, fields: FieldOptions): Feed;
}

/** @internal */
export const WORD_TRAINING: TrainingKind = {
  caller: "train",
  models: WORD_MODELS,
  ownOptions: ["subwords"],
  feed: sentenceFeed,
};

/** @internal */
export const DOCUMENT_TRAINING: TrainingKind = {
  caller: "trainDocuments",
  models: DOCUMENT_MODELS,
  ownOptions: ["trainWords", "tagField", "textField"],
  feed: documentFeed,
};

/** A model that arrives after the signal has fired is disposed. */
async function loadUnlessAborted(source: Source, signal: AbortSignal | undefined): Promise<Model> {
  const loading = loadModel(source);
  await untilAborted(loading, signal);
  if (signal?.aborted) loading.then((model) => model.dispose()).catch(() => {});
  throwIfAborted("training", signal);
  return loading;
}

/** Counts a corpus on this machine, and joins any phrases in it. With `learnsPhrases` it first adds to them. */
async function countLocally(
  feed: Feed,
  { input, text: { phrases }, monitor }: Omit<CountRequest, "countLocally">,
  learnsPhrases: boolean,
): Promise<CountedCorpus> {
  const counted = await CountedCorpus.read(feed, "files" in input && input.isRereadable, monitor);
  try {
    if (phrases) await joinPhrases(counted, phrases, learnsPhrases, monitor);
    return counted;
  } catch (error) {
    counted[Symbol.dispose]();
    throw error;
  }
}

function checkSentenceLength(caller: string, settings: Settings, { longestSentence }: CorpusCounts): void {
  if (settings.window !== "all" || !hasWordVectors(settings) || longestSentence <= UNSPLIT_WORDS) return;
  const lengths = `at most ${UNSPLIT_WORDS} words, and one has ${longestSentence}`;
  throw new NdError("limit", `${caller}: with a window of "all" a sentence has ${lengths}`);
}

interface Run {
  state: State;
  corpus: CorpusCounts;
  monitor: Monitor;
}

/** Reads the corpus once, and sets up the tables. A model that is loaded to go on from is let go before training. */
async function prepare(kind: TrainingKind, opening: Promise<Input>, options: Options, backend: Backend): Promise<Run> {
  const { caller } = kind;
  const { encoding = "utf-8", skipInvalid = false, checkpoint, signal } = options;
  const given = options.resume ?? options.from;
  using loaded = given === undefined || given instanceof Model ? undefined : await loadUnlessAborted(given, signal);
  const earlier = loaded ?? (given as Model | undefined);
  const isResumed = options.resume !== undefined;
  const { settings, text: textOptions } = resolveOptions(caller, kind.models, options, earlier?.state, isResumed);
  const tokenizer = new Tokenizer(caller, textOptions);
  const monitor = new Monitor(settings.epochs, options.onProgress, signal);

  // Workers take as long to start as ten megabytes take to read.
  engine().pool.prepareWorkers(undefined);
  const input = await monitor.unlessStopped(opening);
  checkAppliesTo(caller, input, options);
  if (typeof checkpoint === "string") await checkCheckpointPath(caller, checkpoint, earlier?.state);
  const phrases = settings.phrases
    ? await monitor.run(copyPhrases(settings.phrases, earlier?.state.text.phrases))
    : undefined;
  const text = { ...tokenizer.options, phrases };
  const decoding = { encoding, skipInvalid };
  const feed = kind.feed(input, tokenizer, decoding, options);
  const request = { input, decoding, text, resumed: isResumed ? earlier?.state : undefined, monitor };
  const corpus = await backend.count({ ...request, countLocally: () => countLocally(feed, request, !isResumed) });
  try {
    checkSentenceLength(caller, settings, corpus);
    if (!hasDocuments(settings) && !isResumed) {
      await monitor.run(checkHasNeighbours(caller, corpus, earlier?.state.vocabulary.words, settings.minCount));
    }
    const state = await monitor.run(beginRun(caller, settings, text, corpus, earlier?.state, isResumed));
    return { state, corpus, monitor };
  } catch (error) {
    corpus[Symbol.dispose]();
    throw error;
  }
}

/** A state that has diverged is refused, whether or not there is anywhere to save it. */
async function checkAndSave(state: State, checkpoint: Options["checkpoint"]): Promise<void> {
  if (!(await finish(areFinite(state.tables)))) throw divergedError(state.settings.learningRate);
  if (typeof checkpoint === "string") await saveState(checkpoint, state);
  else if (checkpoint) await checkpoint(await finish(encodeState(state)));
}

/** @internal `approve` sees the keys before any time is spent on training, and may throw. */
export async function fit(
  kind: TrainingKind,
  source: unknown,
  given: CommonTrainOptions,
  approve?: (vocabulary: Vocabulary) => void,
  backend: Backend = LOCAL,
): Promise<Model> {
  const options = readOptions(kind.caller, kind.ownOptions, given);
  const opening = openInput(kind.caller, source, options.extensions);
  // `prepare` awaits it, unless something else fails first.
  opening.catch(() => {});
  const { state, corpus, monitor } = await prepare(kind, opening, options, backend).catch((error) => {
    opening.then((input) => input.close?.()).catch(() => {});
    throw error;
  });
  const { checkpoint, signal } = options;
  let model: Model | undefined;
  try {
    approve?.(state.vocabulary);
    for await (const _ of backend.runEpochs(state, corpus, monitor)) await checkAndSave(state, checkpoint);
    model = await finish(Model.of(state, corpus.invalidCharacters));
    return model;
  } catch (error) {
    if (signal?.aborted && error instanceof NdError && error.code === "aborted") await checkAndSave(state, checkpoint);
    throw error;
  } finally {
    corpus[Symbol.dispose]();
    if (model === undefined) disposeTables(state.tables);
  }
}

/** Trains word vectors, or item vectors, on all threads. It yields as it goes, so a page stays responsive. */
export async function train(corpus: Corpus, options: TrainOptions = {}, ...extra: []): Promise<Model> {
  checkNoMore("train", extra);
  return fit(WORD_TRAINING, corpus, options);
}

/** Trains paragraph vectors: one for each tag, in the model's `documents`. */
export async function trainDocuments(
  documents: Documents,
  options: TrainDocumentsOptions = {},
  ...extra: []
): Promise<Model> {
  checkNoMore("trainDocuments", extra);
  return fit(DOCUMENT_TRAINING, documents, options);
}
