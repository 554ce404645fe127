// A model as an .npz. docs/embeddings.md has the layout.

import { checkBoolean, checkChoice, checkFinite, checkInteger } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { messageOf, NdError } from "../../errors.js";
import { utf8Bytes } from "../../io/bytes.js";
import { checkJsonSize } from "../../io/json.js";
import { loadAll } from "../../io/load.js";
import { npyPieces } from "../../io/npy.js";
import { streamed } from "../../io/outgoing.js";
import { finish, type Reading } from "../../io/reading.js";
import { checkCanWrite, writeAtomically } from "../../io/sink.js";
import { isRereadable, nameOf, readSource, type Source } from "../../io/source.js";
import { joinInSteps } from "../../io/steps.js";
import { zipPieces } from "../../io/zip/write.js";
import { sameNumbers, showShape } from "../../layout/layout.js";
import { array } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope, unscoped } from "../../ndarray/scope.js";
import { parseKeys, stringifyKeys } from "../../search/key-lists.js";
import { LATEST_RULES, type TextOptions, TOKENIZER_NAMES } from "../corpus/tokenize.js";
import { Keys } from "../keys.js";
import { Phrases } from "../phrases/phrases.js";
import type { PhraseSettings } from "../phrases/settings.js";
import { type GuardedTable, Snapshot } from "../snapshot.js";
import { checkSettings, DOCUMENT_MODELS, hasDocuments, type Settings, WORD_MODELS } from "./settings.js";
import { areFinite, type Position, rowsOfTables, type State, type Tables } from "./state.js";
import { SubwordRows } from "./subword-rows.js";
import { isSoundTree } from "./tree.js";

const VERSION = 2;
export const HEADER = "ndwasm_model";
/** Stands in a file for a tokenizer that was a function. */
const OWN_TOKENIZER = "own";

interface Header {
  version: number;
  settings: Settings;
  text: { tokenizer: string; keepCase: boolean; rules?: number };
  losses: number[];
  corpus: State["corpus"];
  position: Position;
}

/** The earliest version that can hold a model, so that as many releases as possible open it. */
function versionFor({ subwords, text }: State): number {
  return subwords || text.phrases ? 2 : 1;
}

/** What a loaded model has in place of a function that could not be saved. */
function missingTokenizer(): never {
  throw new NdError(
    "argument",
    "this model was trained with a tokenizer of your own; pass it again as the tokenizer option",
  );
}

/** The tables that a caller could change during a save. */
type Exposed = Partial<Record<keyof Tables, GuardedTable>>;

/** A state as it was at one moment, on its way into a file. */
class Draft {
  private readonly header: Uint8Array;
  private readonly snapshots = new Map<string, Snapshot>();
  private readonly arrays = new Map<string, NDArray>();

  constructor(
    private readonly state: State,
    exposed: Exposed,
  ) {
    const { settings, text, tables, losses, corpus, position } = state;
    const tokenizer = typeof text.tokenizer === "function" ? OWN_TOKENIZER : text.tokenizer;
    const header: Header = {
      version: versionFor(state),
      settings,
      text: { tokenizer, keepCase: text.keepCase, rules: text.rules },
      losses,
      corpus,
      position,
    };
    this.header = utf8Bytes(JSON.stringify(header));
    try {
      for (const [name, table] of Object.entries(tables))
        this.snapshots.set(name, exposed[name as keyof Tables]?.snapshot() ?? new Snapshot(table));
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
  }

  /** Gives the file's pieces. */
  *prepare(): Reading<Iterable<Uint8Array>> {
    const { vocabulary, tree, subwords, text } = this.state;
    const hold = (name: string, elements: Uint8Array | Int32Array | Float64Array): void => {
      this.arrays.set(
        name,
        unscoped(() => array(elements)),
      );
    };
    hold(HEADER, this.header);
    hold("words", yield* stringifyKeys(vocabulary.words));
    hold("tags", yield* stringifyKeys(vocabulary.tags));
    yield;
    hold("counts", vocabulary.counts);
    if (tree) hold("tree", tree);
    if (subwords) hold("buckets", subwords.buckets);
    if (text.phrases) {
      hold("phrase_words", yield* stringifyKeys(text.phrases.words));
      hold("phrases", yield* text.phrases.toRecords());
    }
    yield;
    const members = [
      ...[...this.arrays].map(([name, held]) => [`${name}.npy`, npyPieces(streamed(held, "c"))] as const),
      ...[...this.snapshots].map(([name, snapshot]) => [`${name}.npy`, snapshot.npyPieces()] as const),
    ];
    return zipPieces("the model", members, false);
  }

  [Symbol.dispose](): void {
    for (const part of [...this.arrays.values(), ...this.snapshots.values()]) part[Symbol.dispose]();
  }
}

export function* encodeState(state: State): Reading<Uint8Array<ArrayBuffer>> {
  using draft = new Draft(state, {});
  const pieces: Uint8Array[] = [];
  for (const piece of yield* draft.prepare()) {
    pieces.push(piece);
    yield;
  }
  return yield* joinInSteps(pieces);
}

export async function saveState(path: string, state: State, exposed: Exposed = {}): Promise<void> {
  using draft = new Draft(state, exposed);
  async function* pieces(): AsyncIterable<Uint8Array> {
    yield* await finish(draft.prepare());
  }
  await writeAtomically(path, pieces());
}

function member(arrays: ReadonlyMap<string, NDArray>, name: string, dtype: DType, shape?: number[]): NDArray {
  const found = arrays.get(name);
  if (found?.dtype === dtype && (shape === undefined || sameNumbers(found.shape, shape))) return found;
  throw new Error(`it has no ${dtype} member "${name}"${shape ? ` of shape ${showShape(shape)}` : ""}`);
}

function parseHeader(arrays: ReadonlyMap<string, NDArray>): Header {
  const text = new TextDecoder("utf-8", { fatal: true }).decode(member(arrays, HEADER, "uint8").toTypedArray());
  return JSON.parse(checkJsonSize(`a model's member "${HEADER}"`, text));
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

function* phrasesOf(arrays: ReadonlyMap<string, NDArray>, settings: PhraseSettings): Reading<Phrases> {
  const json = member(arrays, "phrase_words", "uint8").toTypedArray() as Uint8Array;
  const words = yield* parseKeys("phrase_words", json, new Keys());
  return yield* Phrases.fromRecords(settings, words, member(arrays, "phrases", "int32").toTypedArray() as Int32Array);
}

/** Everything that a kernel will trust is checked. */
function* stateOf(
  arrays: ReadonlyMap<string, NDArray>,
  header: Header,
  ownTokenizer: TextOptions["tokenizer"],
): Reading<State> {
  const settings = checkSettings("settings", header.settings, [...WORD_MODELS, ...DOCUMENT_MODELS]);
  checkHeader(header);
  const words = yield* parseKeys("words", member(arrays, "words", "uint8").toTypedArray() as Uint8Array, new Keys());
  const tags = yield* parseKeys("tags", member(arrays, "tags", "uint8").toTypedArray() as Uint8Array, new Keys());
  if (words.size === 0 || words.get("") !== undefined || hasDocuments(settings) !== tags.size > 0)
    throw new Error("it lacks words or tags");
  const counts = member(arrays, "counts", "float64", [words.size]).toTypedArray() as Float64Array;
  if (!counts.every((count) => Number.isSafeInteger(count) && count > 0))
    throw new Error("a count is not a positive integer");
  const tree =
    settings.loss === "hierarchical"
      ? (member(arrays, "tree", "int32", [2 * words.size - 1]).toTypedArray() as Int32Array)
      : undefined;
  if (tree && !isSoundTree(tree)) throw new Error("its tree is not a tree");
  const subwords = settings.subwords ? yield* SubwordRows.of(words, settings.subwords) : undefined;
  if (subwords) {
    if (hasDocuments(settings)) throw new Error("it has both documents and subwords");
    const buckets = member(arrays, "buckets", "int32", [subwords.buckets.length]).data;
    if (subwords.buckets.some((bucket, row) => bucket !== buckets[row]))
      throw new Error("its buckets do not fit its words");
  }

  const phrases = settings.phrases ? yield* phrasesOf(arrays, settings.phrases) : undefined;

  yield;

  const vocabulary = { words, counts, tags };
  const rows = rowsOfTables({ settings, vocabulary, subwords });
  const table = (name: keyof Tables): NDArray => member(arrays, name, "float32", [rows[name], settings.dim]);
  const stored = { input: table("input"), output: table("output"), documents: table("documents") };
  if (!(yield* areFinite(stored))) throw new Error("its vectors are not finite");
  const own = (found: NDArray): NDArray => (found.layout.isPackedIn("c") ? found.view(found.layout) : found.copy());
  const tables = scope(() => ({
    input: own(stored.input),
    output: own(stored.output),
    documents: own(stored.documents),
  }));
  const saved = header.text.tokenizer === OWN_TOKENIZER ? (ownTokenizer ?? missingTokenizer) : header.text.tokenizer;
  const text = {
    tokenizer: saved,
    keepCase: header.text.keepCase,
    rules: header.text.rules ?? 1,
    phrases,
  } as State["text"];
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

/** The header of the model in a file, without its tables; undefined for any other file. */
export async function headerAt(path: string): Promise<Header | undefined> {
  try {
    using arrays = await loadAll(path, { names: [HEADER] });
    const header = parseHeader(arrays);
    return header.position && header.settings && header.corpus ? header : undefined;
  } catch {
    return undefined;
  }
}

async function isEmpty(path: string): Promise<boolean> {
  for await (const _ of readSource(path)) return false;
  return true;
}

/**
 * Refuses now a path that checkpoints cannot or must not be written to. They replace only a model, which no corpus is
 * by any name, and an unfinished one only in a run that goes on from it, which `earlier` tells.
 */
export async function checkCheckpointPath(caller: string, path: string, earlier: State | undefined): Promise<void> {
  await checkCanWrite(path);
  if (!(await isRereadable(path)) || (await isEmpty(path))) return;
  const header = await headerAt(path);
  const refusal = (reason: string): NdError =>
    new NdError("argument", `${caller}: the checkpoint would replace ${nameOf(path)}, ${reason}`);
  if (header === undefined) throw refusal("which is no saved model; choose another path, or delete it");
  if (header.position.epoch < header.settings.epochs && header.corpus.checksum !== earlier?.corpus.checksum) {
    throw refusal("whose run is unfinished; finish that with the resume option, or delete it to start again");
  }
}
