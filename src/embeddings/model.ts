import { training } from "../../build/modules/training.js";
import { checkChoice, checkInteger, checkNoMore, checkOptions } from "../checks.js";
import { NdError, show } from "../errors.js";
import { finish, finishNow, type Reading } from "../io/reading.js";
import { checkPath } from "../io/sink.js";
import type { Source } from "../io/source.js";
import { array, zeros } from "../ndarray/create.js";
import { checkArray, type NDArray } from "../ndarray/ndarray.js";
import { Resource, scope, unscoped } from "../ndarray/scope.js";
import { plainKernelsOf } from "../runtime/runtime.js";
import type { Key } from "../search/keys.js";
import { checkNearestOptions, type NearestOptions } from "../search/options.js";
import { KnownWords } from "./corpus/known-words.js";
import { type Sentence, type TextOptions, TOKENIZER_NAMES } from "./corpus/tokenize.js";
import type { Keys } from "./keys.js";
import type { Prediction } from "./prediction.js";
import { Recommender } from "./recommend.js";
import { loadState } from "./training/load.js";
import { TrainingPlan } from "./training/plan.js";
import { encodeState, saveState } from "./training/save.js";
import { checkLearningRate, divergedError, hasDocuments, hasWordVectors, type Settings } from "./training/settings.js";
import { areFinite, disposeTables, type State } from "./training/state.js";
import { Stream, streamOf } from "./training/streams.js";
import { type TableExtras, WordVectors } from "./vectors.js";

/** Options of a model's `infer` and `inferMany`. */
export interface InferOptions {
  /** Passes over each text. Defaults to the model's epochs, or 20 if that is more. */
  epochs?: number;
  /** Defaults to the model's. */
  learningRate?: number;
}

const LEAST_DEFAULT_EPOCHS = 20;
const MAX_INFERENCE_EPOCHS = 1_000_000;

/** What training gives. It owns its tables of vectors, and disposing it disposes them. */
export class Model extends Resource {
  /** The options that it was last trained with, defaults included. */
  readonly settings: Readonly<Settings>;
  /** The mean loss of a prediction in each epoch so far. Guessing would score ln 2, about 0.69. */
  readonly losses: readonly number[];
  /** How many invalid characters `skipInvalid` dropped from the corpus of the run that gave this model. */
  readonly invalidCharacters: number;
  private readonly own: State;
  private readonly composed: NDArray | undefined;
  private readonly words: WordVectors | undefined;
  private readonly tagged: WordVectors | undefined;
  private recommender: Recommender | undefined;
  private inference: TrainingPlan | undefined;

  /** `composed` has the words' vectors, if they are not the rows of the input table. */
  private constructor(state: State, invalidCharacters: number, composed: NDArray | undefined) {
    super();
    const { settings, vocabulary, subwords, tables, text } = state;
    const expose = (keys: Keys, table: NDArray, extras?: TableExtras): WordVectors =>
      unscoped(() => new WordVectors(keys, table.view(table.layout), { text, table, ...extras }));
    this.settings = Object.freeze({ ...settings });
    this.losses = Object.freeze([...state.losses]);
    this.invalidCharacters = invalidCharacters;
    this.own = state;
    this.composed = composed && unscoped(() => composed.view(composed.layout));
    if (hasWordVectors(settings)) {
      const extras = { unseen: subwords?.unseenWords(tables.input), counts: vocabulary.counts };
      this.words = expose(vocabulary.words, this.composed ?? tables.input, extras);
    }
    this.tagged = hasDocuments(settings) ? expose(vocabulary.tags, tables.documents) : undefined;
  }

  /** @internal Takes over the state's tables, unless it throws. */
  static *of(state: State, invalidCharacters = 0): Reading<Model> {
    using composed = state.subwords && (yield* state.subwords.compose(state.tables.input));
    return new Model(state, invalidCharacters, composed);
  }

  /** A vector for each word, commonest first. */
  get vectors(): WordVectors {
    if (this.words) return this.words;
    throw new NdError("unsupported", "PV-DBOW learns no word vectors; train it with trainWords, or use its documents");
  }

  /** A vector for each tag, from `trainDocuments`. */
  get documents(): WordVectors {
    if (this.tagged) return this.tagged;
    throw new NdError("unsupported", `a ${this.settings.model} model has no documents; train one with trainDocuments`);
  }

  /** False for a checkpoint from the middle of a run, which the `resume` option finishes. */
  get isFinished(): boolean {
    return this.own.position.epoch === this.own.settings.epochs;
  }

  /** @internal */
  get state(): State {
    checkArray("the model", this.own.tables.output);
    return this.own;
  }

  /**
   * What is likeliest to go with some words or items, best first and without them: the rest of a basket, where `similar`
   * finds substitutes. Those that the model does not know are passed over.
   */
  predict(context: Key | readonly Key[] | ReadonlySet<Key>, options: NearestOptions = {}, ...extra: []): Prediction[] {
    checkNoMore("predict", extra);
    const checked = checkNearestOptions("predict", checkOptions("predict", options, ["k", "filter"]));
    const { state, vectors } = this;
    this.recommender ??= new Recommender(state, vectors);
    return this.recommender.predict(context, checked);
  }

  /** A vector for a new document, to compare with `documents`. The same text always gives the same vector. */
  infer(text: Sentence, options: InferOptions = {}, ...extra: []): NDArray {
    checkNoMore("infer", extra);
    return scope(() => this.inferRows("infer", [text], options).slice(0).copy());
  }

  /** `infer` for many texts, on all threads: a float32 array with a row for each. */
  inferMany(texts: readonly Sentence[], options: InferOptions = {}, ...extra: []): NDArray {
    checkNoMore("inferMany", extra);
    if (!Array.isArray(texts)) throw new NdError("argument", `inferMany: expected a list of texts, got ${show(texts)}`);
    return scope(() => this.inferRows("inferMany", texts, options));
  }

  /** The whole model as the bytes of an .npz, which `loadModel` and NumPy open. */
  encode(...extra: []): Uint8Array<ArrayBuffer> {
    checkNoMore("encode", extra);
    return finishNow(encodeState(this.state));
  }

  /** Writes what `encode` gives at the call to a file, whole or not at all. */
  async save(path: string, ...extra: []): Promise<void> {
    checkPath("save", path);
    checkNoMore("save", extra);
    const input = this.own.subwords ? undefined : this.words?.table;
    await saveState(path, this.state, { input, documents: this.tagged?.table });
  }

  /** @internal */
  protected override release(): void {
    for (const part of [this.words, this.tagged, this.composed, this.inference]) part?.[Symbol.dispose]();
    disposeTables(this.own.tables);
  }

  /** Call inside a scope. */
  private inferRows(caller: string, texts: readonly Sentence[], options: InferOptions): NDArray {
    const { state } = this;
    const { settings } = state;
    const { epochs: passes = Math.max(settings.epochs, LEAST_DEFAULT_EPOCHS), learningRate = settings.learningRate } =
      checkOptions(caller, options, ["epochs", "learningRate"]);
    const epochs = checkInteger(`${caller}: epochs`, passes, 1, MAX_INFERENCE_EPOCHS);
    checkLearningRate(caller, learningRate);
    const { dim } = this.documents;

    const known = new KnownWords(caller, state.vocabulary.words, state.text);
    const nameOf = (index: number): string => (caller === "infer" ? "the text" : `text ${index}`);
    const rows = Array.from(texts, (text, index) => known.rowsOf(nameOf(index), text));
    const starts = [0];
    for (const { length } of rows) starts.push((starts.at(-1) as number) + length);

    this.inference ??= finishNow(TrainingPlan.of(state, "inference"));
    const vectors = zeros([texts.length, dim], { dtype: "float32" });
    const [words, ends] = [rows.flat(), starts].map((list) => array(Uint32Array.from(list)).address);
    const stream = streamOf(settings.seed, Stream.Inference);
    plainKernelsOf(training).inferDocuments(
      this.inference.address,
      words,
      ends,
      texts.length,
      vectors.address,
      epochs,
      learningRate,
      stream,
    );
    if (!finishNow(areFinite({ documents: vectors }))) throw divergedError(learningRate);
    return vectors;
  }
}

/** A model that `save`, `encode` or a checkpoint wrote. One trained with a function as its tokenizer needs it again. */
export async function loadModel(
  source: Source,
  options: Pick<TextOptions, "tokenizer"> = {},
  ...extra: []
): Promise<Model> {
  checkNoMore("loadModel", extra);
  const { tokenizer } = checkOptions("loadModel", options, ["tokenizer"]);
  if (tokenizer !== undefined && typeof tokenizer !== "function")
    checkChoice("loadModel: tokenizer", tokenizer, TOKENIZER_NAMES);
  const state = await loadState(source, tokenizer);
  try {
    if (tokenizer === undefined || tokenizer === state.text.tokenizer) return await finish(Model.of(state));
    const saved = show(state.text.tokenizer);
    throw new NdError("argument", `loadModel: tokenizer is ${show(tokenizer)}, but the model has ${saved}`);
  } catch (error) {
    disposeTables(state.tables);
    throw error;
  }
}
