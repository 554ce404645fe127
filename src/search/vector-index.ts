import { Metric } from "../../assembly/abi/search.js";
import { checkNoMore, checkOptions } from "../checks.js";
import { typeOfTypedArray } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { joinBytes } from "../io/bytes.js";
import { readFrom } from "../io/input.js";
import { finish, type Reading } from "../io/reading.js";
import { checkPath, writeAtomically } from "../io/sink.js";
import type { Source } from "../io/source.js";
import { packedLayout } from "../layout/layout.js";
import { type ArrayData, zeros } from "../ndarray/create.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { Resource } from "../ndarray/scope.js";
import { currentGeneration } from "../runtime/runtime.js";
import { Addition } from "./addition.js";
import { readIndexFile } from "./file/read.js";
import { indexPieces } from "./file/write.js";
import { searchFiltered } from "./filtering.js";
import { InputVectors } from "./input-vectors.js";
import { KeyRows } from "./key-rows.js";
import { checkKey, type Key, keyOf } from "./keys.js";
import { checkNearestOptions, type NearestOptions, type Neighbour } from "./options.js";
import { AddMonitor, type AddOptions } from "./progress.js";
import { type MetricName, Space } from "./space.js";
import { ExactStore, type IndexState } from "./store.js";
import { TaskQueue } from "./task-queue.js";

/** Options of a new `VectorIndex`. */
export interface IndexOptions {
  /** The length of each vector, from 1 to 16,384. */
  dim: number;
  /** Defaults to `"cosine"`. */
  metric?: MetricName;
}

/** Options of an index's `search` and `searchMany`. */
export interface IndexSearchOptions extends NearestOptions {
  /** More takes longer and misses fewer neighbours. Defaults to 1; `Infinity` compares every vector. */
  effort?: number;
}

function emptyState(space: Space): IndexState {
  return { space, keys: new KeyRows(), store: new ExactStore(space) };
}

function checkKeys(keys: unknown): string[] {
  if (Array.isArray(keys) || typeOfTypedArray(keys))
    return Array.from(keys as unknown[], (key) => checkKey("add", key));
  throw new NdError("argument", `add: expected a key or a list of keys, got ${show(keys)}`);
}

/**
 * Holds a vector for each key, and finds those nearest to a query without comparing them all. Vectors can be added and
 * removed while it is being searched.
 */
export class VectorIndex extends Resource {
  private state: IndexState;
  private readonly generation = currentGeneration();
  /** Adds and saves run one at a time. Searches and removals do not queue, since they happen between their steps. */
  private readonly queue = new TaskQueue(() => this.freeIfUnused());
  private readonly additions = new Set<Addition>();

  /** An empty index. */
  constructor(options: IndexOptions, ...extra: []) {
    checkNoMore("VectorIndex", extra);
    const { dim, metric = "cosine" } = checkOptions("VectorIndex", options, ["dim", "metric"]);
    const space = new Space("VectorIndex", dim, metric);
    super();
    this.state = emptyState(space);
  }

  /** An index that `save` or `encode` wrote, ready to search. */
  static async load(source: Source, ...extra: []): Promise<VectorIndex> {
    checkNoMore("VectorIndex.load", extra);
    return readFrom("VectorIndex.load", source, function* (cursor) {
      return VectorIndex.holding(yield* readIndexFile(cursor));
    });
  }

  /** @internal Takes over `state`. */
  static holding(state: IndexState): VectorIndex {
    const index = new VectorIndex({ dim: state.space.dim });
    index.state = state;
    return index;
  }

  /** The length of each vector. */
  get dim(): number {
    return this.state.space.dim;
  }

  /** How vectors are compared. */
  get metric(): MetricName {
    return this.state.space.name;
  }

  /** The number of keys. */
  get size(): number {
    return this.open("size").keys.size;
  }

  /** Whether the vectors are kept as float32 and all compared, as they are until there are more than 10,000. */
  get isExact(): boolean {
    return this.open("isExact").store instanceof ExactStore;
  }

  /** A list of the keys, in no promised order. */
  keys(...extra: []): string[] {
    checkNoMore("keys", extra);
    return this.open("keys").keys.list.filter((key) => key !== undefined);
  }

  /** Whether the key has a vector. */
  has(key: Key, ...extra: []): boolean {
    checkNoMore("has", extra);
    return this.open("has").keys.get(checkKey("has", key)) !== undefined;
  }

  /** A key's vector as the index keeps it: at length 1 under the cosine, and rounded unless the index `isExact`. */
  get(key: Key, ...extra: []): NDArray<"float32"> {
    checkNoMore("get", extra);
    const { keys, store } = this.open("get");
    const row = keys.get(checkKey("get", key));
    if (row === undefined) throw new NdError("index", `get: ${show(key)} is not among the ${keys.size} keys`);
    using matrix = store.read(Int32Array.of(row));
    return matrix.view(packedLayout([this.dim])) as NDArray<"float32">;
  }

  /** @internal The vectors of `keys()`, as `get` gives them. */
  vectors(): NDArray {
    const { keys, store } = this.open("vectors");
    return keys.size > 0 ? store.read(keys.liveRows()) : zeros([0, this.dim], { dtype: "float32" });
  }

  /**
   * Adds a vector for each key, or replaces the one that it has. It takes a list of keys and a matrix with a row for
   * each, or one key and its vector, as they are at the call. If it fails or is stopped, the index is unchanged.
   */
  async add(keys: Key | ArrayLike<Key>, vectors: ArrayData, options: AddOptions = {}, ...extra: []): Promise<void> {
    checkNoMore("add", extra);
    const monitor = new AddMonitor(options);
    const { space } = this.open("add");
    const only = keyOf(keys);
    const list = only === undefined ? checkKeys(keys) : [only];
    const nameOf = (place: number): string => `add: the vector of ${place in list ? show(list[place]) : "no key"}`;
    const given =
      only === undefined
        ? InputVectors.of("add", space, vectors, nameOf)
        : InputVectors.ofList(space, [vectors], nameOf);
    if (given.count !== list.length)
      throw new NdError("shape", `add: ${list.length} keys need as many vectors, got ${given.count}`);

    const addition = new Addition(list, given, monitor);
    this.additions.add(addition);
    try {
      const work = (): Promise<void> => finish(this.whileOpen(addition.run(this.open("add"))));
      await this.queue.run(work, monitor);
    } finally {
      this.additions.delete(addition);
    }
    monitor.finish();
  }

  /** Removes a key, and gives whether it was there. An add that was called earlier will not bring it back. */
  remove(key: Key, ...extra: []): boolean {
    checkNoMore("remove", extra);
    const { keys, store } = this.open("remove");
    const text = checkKey("remove", key);
    for (const addition of this.additions) addition.removed.add(text);
    const row = keys.get(text);
    if (row === undefined) return false;
    store.remove(row);
    keys.remove(text, row);
    this.freeIfUnused();
    return true;
  }

  /** The keys nearest to a vector, best first. The score is the cosine, the dot product or the distance. */
  search(query: ArrayData, options: IndexSearchOptions = {}, ...extra: []): Neighbour[] {
    checkNoMore("search", extra);
    if (typeof query !== "object")
      throw new NdError("argument", `search: expected a vector, got ${show(query)}; for a key's own, pass get(key)`);
    const queries = InputVectors.ofList(this.open("search").space, [query], () => "search: the query");
    return this.searchFor("search", queries, options)[0];
  }

  /** `search` for each row of a matrix, or for a list of vectors, on all threads. */
  searchMany(queries: ArrayData, options: IndexSearchOptions = {}, ...extra: []): Neighbour[][] {
    checkNoMore("searchMany", extra);
    const { space } = this.open("searchMany");
    const given = InputVectors.of("searchMany", space, queries, (place) => `searchMany: query ${place}`);
    return this.searchFor("searchMany", given, options);
  }

  /** The index as it is now, as the bytes of an .npz that `VectorIndex.load` opens. */
  encode(...extra: []): Uint8Array<ArrayBuffer> {
    checkNoMore("encode", extra);
    return joinBytes("encode", indexPieces(this.open("encode")));
  }

  /** Writes the index to a file, whole or not at all, once the adds that were called before it have ended. */
  async save(path: string, ...extra: []): Promise<void> {
    checkPath("save", path);
    checkNoMore("save", extra);
    this.open("save");
    await this.queue.run(() => writeAtomically(path, this.whileInMemory(indexPieces(this.state))));
  }

  /** @internal */
  protected override release(): void {
    this.freeIfUnused();
  }

  private checkMemory(caller: string): void {
    if (this.generation !== currentGeneration())
      throw new NdError("disposed", `${caller}: the index can no longer be used: shutdown() dropped its memory`);
  }

  private open(caller: string): IndexState {
    if (this.released) throw new NdError("disposed", `${caller}: the index can no longer be used: it was disposed`);
    this.checkMemory(caller);
    return this.state;
  }

  /** An index that is disposed or empty gives its memory back, once no add or save is using it. */
  private freeIfUnused(): void {
    if (this.queue.isBusy || (!this.released && this.state.keys.size > 0)) return;
    this.state.store[Symbol.dispose]();
    this.state = emptyState(this.state.space);
  }

  /** Stops work on an index that has gone. The error is thrown inside it, once, so that it can clean up. */
  private *whileOpen(work: Reading<void>): Reading<void> {
    let isStopping = false;
    for (let step = work.next(); !step.done; ) {
      yield;
      try {
        if (!isStopping) this.open("add");
      } catch (error) {
        isStopping = true;
        step = work.throw(error);
        continue;
      }
      step = work.next();
    }
  }

  /** A save outlasts `dispose`, but not the memory. */
  private *whileInMemory(pieces: Iterable<Uint8Array>): Iterable<Uint8Array> {
    this.checkMemory("save");
    for (const piece of pieces) {
      yield piece;
      this.checkMemory("save");
    }
  }

  private searchFor(caller: string, queries: InputVectors, options: IndexSearchOptions): Neighbour[][] {
    const { effort = 1 } = checkOptions(caller, options, ["k", "filter", "effort"]);
    const { k, filter } = checkNearestOptions(caller, options);
    if (typeof effort !== "number" || !(effort > 0))
      throw new NdError("argument", `${caller}: effort must be a number above 0, got ${show(effort)}`);
    queries.prepare(0, queries.count);

    const search = (places: readonly number[], wanted: number, allowed?: NDArray): Neighbour[][] => {
      const { space, keys, store } = this.open(caller);
      if (keys.size === 0 || places.length === 0) return places.map(() => []);
      using matrix = queries.read(places);
      return store.search(matrix, Math.min(wanted, keys.size), effort, allowed).map((found, query) => {
        const hasNoDirection =
          space.metric === Metric.Cosine && queries.at(places[query]).every((value) => value === 0);
        return found.map(({ row, score }) => ({ key: keys.list[row] as string, score: hasNoDirection ? 0 : score }));
      });
    };
    const places = Array.from({ length: queries.count }, (_, place) => place);
    return filter ? searchFiltered(this.open(caller).keys, search, places, k, filter) : search(places, k);
  }
}
