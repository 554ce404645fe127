import { checkFinite, checkNoMore, checkOptions, isRecord } from "../checks.js";
import { NdError, show } from "../errors.js";
import { showShape } from "../layout/layout.js";
import { type ArrayData, array, zeros } from "../ndarray/create.js";
import { checkArray, NDArray } from "../ndarray/ndarray.js";
import { Resource, scope, unscoped } from "../ndarray/scope.js";
import { add, divide } from "../ops/elementwise/index.js";
import { checkKey } from "../search/keys.js";
import { checkNearestOptions, type NearestOptions, type Neighbour } from "../search/options.js";
import { KnownWords } from "./corpus/known-words.js";
import type { Sentence, TextOptions, TextSettings } from "./corpus/tokenize.js";
import { Keys } from "./keys.js";
import { directionsOf, nearestRows, type Term } from "./search/nearest.js";
import { nearSpellings } from "./search/spelling.js";
import { GuardedTable } from "./snapshot.js";
import { sumOfRows, type UnseenWords } from "./subwords.js";

/** A key of the table, or any vector of its length. An integer stands for the key that is its digits. */
export type KeyOrVector = string | number | bigint | NDArray | Float32Array | Float64Array | readonly number[];

/** A term of a query, and how much it counts. Give an integer key as a string, since two numbers are a vector. */
export type WeightedTerm = readonly [term: Exclude<KeyOrVector, number>, weight: number];

/** What to search near. With several terms, each counts by its direction and its weight, 1 by default: king − man + woman. */
export type Query =
  | KeyOrVector
  | { positive?: readonly (KeyOrVector | WeightedTerm)[]; negative?: readonly (KeyOrVector | WeightedTerm)[] };

/** Options of `similar` and `similarMany`. */
export interface SimilarOptions extends NearestOptions {}

/** A term, and its row if it is one of the table's. */
type Resolved = Term & { readonly row?: number };

/** Weights are summed in float32. */
const MAX_WEIGHT = 1e15;

function isTerms(query: Query): query is Exclude<Query, KeyOrVector> {
  return isRecord(query) && !(query instanceof NDArray);
}

/** @internal What a table may have beside its keys and its matrix. */
export interface TableExtras {
  text?: TextSettings;
  /** A model's own table, of which the matrix is a view. */
  table?: NDArray;
  unseen?: UnseenWords;
  counts?: Float64Array;
}

/** A table of vectors under string keys. */
export class WordVectors extends Resource {
  /** The keys, in row order. */
  readonly keys: readonly string[];
  /** @internal */
  readonly table: GuardedTable;
  /** @internal */
  readonly rows: Keys;
  /** @internal */
  readonly wordCounts: Float64Array | undefined;
  private readonly text: Partial<TextSettings>;
  private readonly unseen: UnseenWords | undefined;

  /**
   * @internal Takes over `matrix`, which is float32, in C order and in no scope, and `unseen`. A model's matrix is a
   * view of its `table`.
   */
  constructor(rows: Keys | ReadonlyMap<string, number>, matrix: NDArray, model?: TableExtras) {
    super();
    this.text = model?.text ?? {};
    this.unseen = model?.unseen;
    this.wordCounts = model?.counts;
    this.rows = rows instanceof Keys ? rows : Keys.of(rows.keys());
    this.keys = Object.freeze(this.rows.list);
    this.table = new GuardedTable(matrix, model?.table);
  }

  /** A table of your own keys and a float32 copy of a matrix with a row for each, such as a sentence encoder's output. */
  static from(keys: readonly (string | number | bigint)[], matrix: NDArray, ...extra: []): WordVectors {
    checkNoMore("WordVectors.from", extra);
    const { shape } = checkArray("WordVectors.from: the matrix", matrix);
    if (!Array.isArray(keys))
      throw new NdError("argument", `WordVectors.from: expected a list of keys, got ${show(keys)}`);
    if (shape.length !== 2 || shape[0] !== keys.length) {
      throw new NdError(
        "shape",
        `WordVectors.from: ${keys.length} keys need as many rows, got shape ${showShape(shape)}`,
      );
    }
    const rows = new Keys();
    for (const given of keys) {
      const key = checkKey("WordVectors.from", given);
      if (!rows.add(key)) {
        throw new NdError(
          "argument",
          `WordVectors.from: rows ${rows.get(key)} and ${rows.size} both have the key ${show(key)}`,
        );
      }
    }
    const copy = unscoped(() => array(matrix, { dtype: "float32" }));
    return new WordVectors(rows, copy);
  }

  /** The vectors, a float32 array of shape `[size, dim]`. It belongs to the table, and is disposed with it. */
  get matrix(): NDArray {
    return this.table.lend();
  }

  /** The number of keys. */
  get size(): number {
    return this.keys.length;
  }

  /** The length of each vector. */
  get dim(): number {
    return this.table.array.shape[1];
  }

  /** Whether the key is among `keys`. With subwords, other words have vectors too. */
  has(key: string | number | bigint, ...extra: []): boolean {
    checkNoMore("has", extra);
    return this.rowOf(checkKey("has", key)) !== undefined;
  }

  /** A copy of a key's vector. With subwords, a word never seen gets the mean of its character n-grams. */
  get(key: string | number | bigint, ...extra: []): NDArray {
    checkNoMore("get", extra);
    const word = checkKey("get", key);
    checkArray("get: the table", this.table.array);
    return scope(() => {
      const found = this.unseen?.followsFastText ? this.find(word) : this.lookUp("get", word);
      return found?.vector.copy() ?? zeros([this.dim], { dtype: "float32" });
    });
  }

  /** How often a key was seen in training; 0 for any other word. Only models, and tables saved from them as .npz, know. */
  count(key: string | number | bigint, ...extra: []): number {
    checkNoMore("count", extra);
    const row = this.rowOf(checkKey("count", key));
    if (this.wordCounts) return row === undefined ? 0 : this.wordCounts[row];
    throw new NdError("unsupported", "count: this table has no counts; only a model's words do, or an .npz of them");
  }

  /** The keys nearest to a query by cosine, best first, without the query's own keys. The search is exact. */
  similar(query: Query, options: SimilarOptions = {}, ...extra: []): Neighbour[] {
    checkNoMore("similar", extra);
    return this.search("similar", [query], options)[0];
  }

  /** `similar` for many queries, or for each row of a matrix, at the speed of a matrix product. */
  similarMany(queries: readonly Query[] | NDArray, options: SimilarOptions = {}, ...extra: []): Neighbour[][] {
    checkNoMore("similarMany", extra);
    if (Array.isArray(queries)) return this.search("similarMany", queries, options);
    const matrix = checkArray("similarMany: a query that is not in a list", queries);
    if (matrix.ndim !== 2)
      throw new NdError("shape", `similarMany: expected a row for each query, got ${showShape(matrix.shape)}`);
    return scope(() => {
      const rows = Array.from({ length: matrix.shape[0] }, (_, row) => matrix.slice(row));
      return this.search("similarMany", rows, options);
    });
  }

  /** The cosine of two keys or vectors. */
  similarity(a: KeyOrVector, b: KeyOrVector, ...extra: []): number {
    checkNoMore("similarity", extra);
    return scope(() => {
      const [first, second] = [a, b].map((term) => [this.resolve("similarity", term, 1)]);
      return nearestRows(directionsOf([first], this.dim), [second], 1)[0][0]?.score ?? Number.NaN;
    });
  }

  /**
   * The mean vector of those words of a text that are keys: as they are written, or else in lower case unless `keepCase`
   * is set. With subwords, other words count too. The options default to those of the table's own corpus, if it was trained here.
   */
  mean(text: Sentence, options: TextOptions = {}, ...extra: []): NDArray {
    checkNoMore("mean", extra);
    checkOptions("mean", options, ["tokenizer", "keepCase"]);
    const { tokenizer = this.text.tokenizer, keepCase = this.text.keepCase } = options;
    const unknown: string[] | undefined = this.unseen && [];
    const known = new KnownWords("mean", this.rows, { ...this.text, tokenizer, keepCase });
    const rows = known.rowsOf("the text", text, unknown);
    return scope(() => {
      const sum = sumOfRows(this.table.array, rows);
      let count = rows.length;
      for (const word of unknown ?? []) {
        using vector = this.unseen?.vectorOf(word);
        if (vector === undefined) continue;
        add(sum, vector, { out: sum });
        count++;
      }
      if (count === 0) throw new NdError("argument", `mean: the text has no known word: ${show(text)}`);
      return divide(sum, count);
    });
  }

  /** @internal Call inside a scope. A word never seen has no row. */
  find(key: string): { row?: number; vector: NDArray } | undefined {
    const row = this.rowOf(key);
    if (row !== undefined) return { row, vector: this.table.array.slice(row) };
    const vector = this.unseen?.vectorOf(key);
    return vector && { vector };
  }

  private rowOf(key: string): number | undefined {
    return this.unseen?.followsFastText ? this.rows.get(key) : this.rows.find(key);
  }

  private lookUp(caller: string, given: unknown): { row?: number; vector: NDArray } {
    const key = checkKey(caller, given);
    const found = this.find(key);
    if (found) return found;
    const near = nearSpellings(key, this.rows).map(show);
    const hint = near.length > 0 ? `; did you mean ${near.join(" or ")}?` : "";
    throw new NdError("index", `${caller}: ${show(key)} is not among the ${this.size} keys${hint}`);
  }

  /** @internal */
  protected override release(): void {
    this.table.array.dispose();
    this.unseen?.[Symbol.dispose]();
  }

  /** Call inside a scope, which keeps a vector's float32 copy. */
  private resolve(caller: string, term: KeyOrVector, weight: number): Resolved {
    if (Array.isArray(term) && typeof term[0] === "string") {
      throw new NdError(
        "argument",
        `${caller}: a list is a vector; for several keys, pass { positive: ${show(term)} }`,
      );
    }
    const { row, vector } =
      typeof term === "object" ? { vector: array(term as ArrayData, { dtype: "float32" }) } : this.lookUp(caller, term);
    if (vector.size !== this.dim || !vector.shape.includes(this.dim)) {
      throw new NdError("shape", `${caller}: expected a vector of ${this.dim}, got shape ${showShape(vector.shape)}`);
    }
    if (!(vector.elements as Float32Array).every(Number.isFinite)) {
      const owner = row === undefined ? "" : ` of ${show(term)}`;
      throw new NdError("argument", `${caller}: the vector${owner} holds NaN or an infinity`);
    }
    return { row, address: vector.address, weight };
  }

  private termsOf(caller: string, query: Query): Resolved[] {
    if (!isTerms(query)) return [this.resolve(caller, query, 1)];
    const { positive = [], negative = [] } = checkOptions(caller, query, ["positive", "negative"]);
    if (!Array.isArray(positive) || !Array.isArray(negative) || positive.length + negative.length === 0) {
      throw new NdError(
        "argument",
        `${caller}: positive and negative must be lists, with at least one term between them`,
      );
    }
    const weighted = (term: KeyOrVector | WeightedTerm, sign: number): Resolved => {
      const isPair =
        Array.isArray(term) && term.length === 2 && typeof term[0] !== "number" && typeof term[1] === "number";
      if (!isPair) return this.resolve(caller, term as KeyOrVector, sign);
      const weight = checkFinite(`${caller}: a weight`, term[1]);
      if (Math.abs(weight) <= MAX_WEIGHT) return this.resolve(caller, term[0], sign * weight);
      throw new NdError("argument", `${caller}: a weight must be within ±${MAX_WEIGHT}, got ${weight}`);
    };
    return [
      ...Array.from(positive, (term) => weighted(term, 1)),
      ...Array.from(negative, (term) => weighted(term, -1)),
    ];
  }

  private search(caller: string, queries: readonly Query[], options: SimilarOptions): Neighbour[][] {
    const { k, filter } = checkNearestOptions(caller, checkOptions(caller, options, ["k", "filter"]));
    const mask = filter && Uint8Array.from(this.keys, (key) => Number(filter(key)));
    checkArray(`${caller}: the table`, this.table.array);
    return scope(() => {
      const terms = Array.from(queries, (query) => this.termsOf(caller, query));
      const spare = terms.reduce((most, { length }) => Math.max(most, length), 0);
      return nearestRows(this.table.array, terms, k + spare, mask && array(mask)).map((found, query) =>
        found
          .filter(({ row }) => !terms[query].some((term) => term.row === row))
          .slice(0, k)
          .map(({ row, score }) => ({ key: this.keys[row], score })),
      );
    });
  }
}
