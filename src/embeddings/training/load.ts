// Reading a model's file.
import { checkBoolean, checkChoice, checkFinite, checkInteger } from "../../checks.js";
import { messageOf, NdError } from "../../errors.js";
import { loadAll } from "../../io/load.js";
import { finish, type Reading } from "../../io/reading.js";
import { nameOf, type Source } from "../../io/source.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { parseKeys } from "../../search/key-lists.js";
import { LATEST_RULES, type TextOptions, TOKENIZER_NAMES } from "../corpus/tokenize.js";
import { Keys } from "../keys.js";
import { Phrases } from "../phrases/phrases.js";
import type { PhraseSettings } from "../phrases/settings.js";
import type { SubwordSettings } from "../subwords.js";
import { HEADER, type Header, type Members, member, OWN_TOKENIZER, parseHeader, VERSION } from "./model-file.js";
import { checkSettings, DOCUMENT_MODELS, hasDocuments, type Settings, WORD_MODELS } from "./settings.js";
import { areFinite, rowsOfTables, type State, type Tables } from "./state.js";
import { SubwordRows } from "./subword-rows.js";
import { isSoundTree } from "./tree.js";
import type { Vocabulary } from "./vocabulary.js";

/** What a loaded model has in place of a function that could not be saved. */
function missingTokenizer(): never {
  throw new NdError(
    "argument",
    "this model was trained with a tokenizer of your own; pass it again as the tokenizer option",
  );
}

function checkHeader({ settings, text, losses, corpus, position }: Header): void {
  checkChoice("tokenizer", text.tokenizer, [...TOKENIZER_NAMES, OWN_TOKENIZER]);
  checkBoolean("keepCase", text.keepCase);
  for (const figure of [...losses, corpus.words, corpus.checksum, position.loss, position.predictions])
    checkFinite("a figure", figure);
  checkInteger("the epoch", position.epoch, 0, Math.min(settings.epochs, losses.length));
  checkInteger("the block", position.block, 0);
  checkInteger("the round", position.round, 0, 2 ** 31);
}

function keysOf(arrays: Members, name: string): Reading<Keys> {
  return parseKeys(name, member(arrays, name, "uint8").toTypedArray(), new Keys());
}

function* phrasesOf(arrays: Members, settings: PhraseSettings): Reading<Phrases> {
  const words = yield* keysOf(arrays, "phrase_words");
  return yield* Phrases.fromRecords(settings, words, member(arrays, "phrases", "int32").toTypedArray());
}

function* vocabularyOf(arrays: Members, settings: Settings): Reading<Vocabulary> {
  const words = yield* keysOf(arrays, "words");
  const tags = yield* keysOf(arrays, "tags");
  if (words.size === 0 || words.get("") !== undefined || hasDocuments(settings) !== tags.size > 0)
    throw new Error("it lacks words or tags");
  const counts = member(arrays, "counts", "float64", [words.size]).toTypedArray();
  if (!counts.every((count) => Number.isSafeInteger(count) && count > 0))
    throw new Error("a count is not a positive integer");
  return { words, counts, tags };
}

function treeOf(arrays: Members, words: Keys): Int32Array {
  const tree = member(arrays, "tree", "int32", [2 * words.size - 1]).toTypedArray();
  if (isSoundTree(tree)) return tree;
  throw new Error("its tree is not a tree");
}

function* subwordsOf(arrays: Members, words: Keys, settings: SubwordSettings): Reading<SubwordRows> {
  const subwords = yield* SubwordRows.of(words, settings);
  const stored = member(arrays, "buckets", "int32", [subwords.buckets.length]).elements;
  if (subwords.buckets.every((bucket, row) => bucket === stored[row])) return subwords;
  throw new Error("its buckets do not fit its words");
}

function* tablesOf(arrays: Members, rows: Record<keyof Tables, number>, dim: number): Reading<Tables> {
  const table = (name: keyof Tables): NDArray => member(arrays, name, "float32", [rows[name], dim]);
  const stored = { input: table("input"), output: table("output"), documents: table("documents") };
  if (!(yield* areFinite(stored))) throw new Error("its vectors are not finite");
  const own = (found: NDArray): NDArray => (found.layout.isPackedIn("c") ? found.view(found.layout) : found.copy());
  return scope(() => ({ input: own(stored.input), output: own(stored.output), documents: own(stored.documents) }));
}

/** Everything that a kernel will trust is checked. */
function* stateOf(arrays: Members, header: Header, ownTokenizer: TextOptions["tokenizer"]): Reading<State> {
  const settings = checkSettings("settings", header.settings, [...WORD_MODELS, ...DOCUMENT_MODELS]);
  checkHeader(header);
  if (settings.subwords && hasDocuments(settings)) throw new Error("it has both documents and subwords");
  const vocabulary = yield* vocabularyOf(arrays, settings);
  const tree = settings.loss === "hierarchical" ? treeOf(arrays, vocabulary.words) : undefined;
  const subwords = settings.subwords ? yield* subwordsOf(arrays, vocabulary.words, settings.subwords) : undefined;
  const phrases = settings.phrases ? yield* phrasesOf(arrays, settings.phrases) : undefined;
  yield;
  const tables = yield* tablesOf(arrays, rowsOfTables({ settings, vocabulary, subwords }), settings.dim);
  const { tokenizer: saved, keepCase, rules } = header.text;
  const tokenizer = saved === OWN_TOKENIZER ? (ownTokenizer ?? missingTokenizer) : saved;
  const text = { tokenizer, keepCase, rules: rules ?? 1, phrases } as State["text"];
  const { losses, corpus, position } = header;
  return { settings, text, vocabulary, tree, subwords, tables, losses, corpus, position };
}

/** `ownTokenizer` takes the place of a function that the model was trained with. */
export async function loadState(source: Source, ownTokenizer: TextOptions["tokenizer"]): Promise<State> {
  using arrays = await loadAll(source);
  const name = nameOf(source);
  if (!arrays.has(HEADER)) throw new NdError("format", `${name} is not a saved model: it has no member "${HEADER}"`);
  try {
    const header = parseHeader(arrays);
    if (checkInteger("the version", header.version, 1) > VERSION) {
      const versions = `version ${header.version}, and this release reads up to version ${VERSION}`;
      throw new NdError("unsupported", `${name} is a model of ${versions}; upgrade ndwasm`);
    }
    if (checkInteger("the rules", header.text.rules ?? 1, 1) > LATEST_RULES) {
      throw new NdError("unsupported", `${name} splits text by rules that are newer than this release; upgrade ndwasm`);
    }
    return await finish(stateOf(arrays, header, ownTokenizer));
  } catch (cause) {
    if (cause instanceof NdError && cause.code !== "argument") throw cause;
    throw new NdError("format", `${name} is a damaged model: ${messageOf(cause)}`, { cause });
  }
}
