// Arrays kept under keys in linear memory, where every attached thread sees them.
import { Answer, Measure } from "../../assembly/abi/stash.js";
import { type Kernels, stashes } from "../../build/modules/stashes.js";
import { checkNoMore, checkOptions } from "../checks.js";
import { TYPES } from "../dtype.js";
import { DESCRIBE, NdError, show } from "../errors.js";
import type { Region } from "../layout/overlap.js";
import { array as arrayOf } from "../ndarray/create.js";
import { checkArray, type NDArray } from "../ndarray/ndarray.js";
import type { Typed } from "../ndarray/op.js";
import { copyRegion } from "../ndarray/transfer.js";
import { currentGeneration, engine, kernelsOf, releaseFrom } from "../runtime/runtime.js";
import { elementBytesOf, entrySize, footprintOf, viewEntry, writeEntry } from "./entry.js";
import { HeldEntries } from "./held.js";
import { checkKey, passKey, readKeyList, type StashKey } from "./keys.js";
import { checkLimit, checkLimits, excessOf, maxFootprintFor, type StashOptions } from "./limits.js";

/** Options of a stash's `put`. */
export interface PutOptions {
  /** How many milliseconds this entry lasts, in place of the stash's own `ttlMs`. */
  ttlMs?: number;
}

/** What `stats` gives. The counts cover the calls of every thread since the stash was made. */
export interface StashStats {
  /** Calls of `get` and `peek` that found an entry. */
  hits: number;
  /** Those that found none. */
  misses: number;
  /** Entries that were evicted to make room. */
  evictions: number;
  /** Entries that expired. */
  expirations: number;
  /** The number of entries, now. */
  size: number;
  /** The bytes in their elements, now. */
  bytes: number;
}

/** @internal An entry that is read from a file. */
export interface SavedEntry {
  readonly key: StashKey;
  readonly array: NDArray;
  readonly expiresAt: number | undefined;
}

/**
 * A cache of arrays by key, which all attached threads share. Get one from `stash(name)`. Each change and each lookup is
 * atomic. No `scope` disposes it.
 */
export class Stash {
  /** The name that `stash` was given. */
  readonly name: string;
  /** The limit on `bytes`. A `put` evicts the least recently used entries to stay within it. */
  readonly maxBytes: number;
  /** The limit on `size`, which is kept in the same way. */
  readonly maxEntries: number;
  /** How many milliseconds an entry lasts, unless it is put with a `ttlMs` of its own. */
  readonly ttlMs: number;
  private readonly handle: bigint;
  private readonly generation: number;

  /** @internal */
  constructor(name: string, handle: bigint, { maxBytes, maxEntries, ttlMs }: Required<StashOptions>) {
    this.name = name;
    this.maxBytes = maxBytes;
    this.maxEntries = maxEntries;
    this.ttlMs = ttlMs;
    this.handle = handle;
    this.generation = currentGeneration();
  }

  /** The number of entries. */
  get size(): number {
    return this.measure("size", Measure.Size);
  }

  /** The bytes in the entries' elements. Keys and bookkeeping are not counted. */
  get bytes(): number {
    return this.measure("bytes", Measure.Bytes);
  }

  /** Whether any thread has disposed the stash, or this one has shut down. */
  get isDisposed(): boolean {
    return this.generation !== currentGeneration() || kernelsOf(stashes).measureStash(this.handle, Measure.Size) < 0;
  }

  /** Stores a snapshot of the array's elements, shape, dtype and order. If it throws, the stash is unchanged. */
  put(key: StashKey | bigint, array: NDArray, options: PutOptions = {}, ...extra: []): void {
    checkNoMore("put", extra);
    const ttlMs = checkLimit("put: ttlMs", checkOptions("put", options, ["ttlMs"]).ttlMs, 1);
    const fill = (elements: Region): void => copyRegion("put", elements, array);
    this.store("put", checkKey("put", key), checkArray("put: the value", array), fill, ttlMs, true);
  }

  /** @internal Gives whether it put the entry, whose elements `fill` writes. */
  putIfAbsent(caller: string, key: StashKey, typed: Typed, fill: (elements: Region) => void, ttlMs?: number): boolean {
    return this.ask(caller, "hasEntry", key) === Answer.No && this.store(caller, key, typed, fill, ttlMs, false);
  }

  /** The counts of every thread's calls since the stash was made, and what it holds now. */
  stats(...extra: []): StashStats {
    checkNoMore("stats", extra);
    return {
      hits: this.measure("stats", Measure.Hits),
      misses: this.measure("stats", Measure.Misses),
      evictions: this.measure("stats", Measure.Evictions),
      expirations: this.measure("stats", Measure.Expirations),
      size: this.measure("stats", Measure.Size),
      bytes: this.measure("stats", Measure.Bytes),
    };
  }

  /** @internal Every entry at this moment. It does not count as a use. */
  hold(caller: string): HeldEntries {
    const list = this.checkAnswer(caller, this.kernels(caller).borrowEntries(this.handle));
    const [count] = engine().elements(TYPES.uint32, list, 1) as Uint32Array;
    const entries = engine()
      .elements(TYPES.uint32, list + 4, count)
      .slice() as Uint32Array;
    releaseFrom(this.generation, list);
    return new HeldEntries(entries);
  }

  /**
   * @internal Puts every entry or none, and disposes each array once it is copied. Together they are within the limits.
   * It yields wherever it may pause.
   */
  *moveIn(caller: string, entries: readonly SavedEntry[]): Generator<undefined, void> {
    const words = new Uint32Array(entries.length);
    let kernels = this.kernels(caller);
    try {
      for (const [index, { key, array, expiresAt }] of entries.entries()) {
        words[index] = engine().allocate(entrySize(key, array));
        copyRegion(caller, writeEntry(words[index], checkKey(caller, key), array, expiresAt), array);
        array.dispose();
        yield;
        // This throws if there was a shutdown() during the pause.
        kernels = this.kernels(caller);
      }
      using list = arrayOf(words);
      this.checkAnswer(caller, kernels.putEntries(this.handle, list.address, entries.length));
    } catch (error) {
      for (let at = 0; words[at]; at++) releaseFrom(this.generation, words[at]);
      throw error;
    }
  }

  /** An independent copy of the key's array, or undefined. */
  get(key: StashKey | bigint, ...extra: []): NDArray | undefined {
    checkNoMore("get", extra);
    const view = this.borrow("get", key);
    try {
      return view?.copyAs(view.type, view.order);
    } finally {
      view?.dispose();
    }
  }

  /** A read-only view of the key's array, or undefined. It keeps its values until disposed, even if the entry goes. */
  peek(key: StashKey | bigint, ...extra: []): NDArray | undefined {
    checkNoMore("peek", extra);
    return this.borrow("peek", key);
  }

  /** Whether the key has an entry. Unlike `get` and `peek`, it does not count as a use. */
  checkIfExists(key: StashKey | bigint, ...extra: []): boolean {
    checkNoMore("checkIfExists", extra);
    return this.ask("checkIfExists", "hasEntry", checkKey("checkIfExists", key)) === Answer.Yes;
  }

  /** Removes the key's entry. Returns whether it had one. */
  delete(key: StashKey | bigint, ...extra: []): boolean {
    checkNoMore("delete", extra);
    return this.ask("delete", "deleteEntry", checkKey("delete", key)) === Answer.Yes;
  }

  /** Removes every entry. The stash itself remains. */
  purge(...extra: []): void {
    checkNoMore("purge (which removes every key, as delete does one)", extra);
    this.checkAnswer("purge", this.kernels("purge").purgeStash(this.handle));
  }

  /** The keys at this moment, least recently used first. */
  keys(...extra: []): StashKey[] {
    checkNoMore("keys", extra);
    const list = this.checkAnswer("keys", this.kernels("keys").listStashKeys(this.handle));
    try {
      return readKeyList(list);
    } finally {
      releaseFrom(this.generation, list);
    }
  }

  /** Removes the stash and its entries, for every thread. Any later use throws; a second call does nothing. */
  dispose(...extra: []): void {
    checkNoMore("dispose", extra);
    if (this.generation === currentGeneration()) kernelsOf(stashes).disposeStash(this.handle);
  }

  /** `dispose`, for `using`. */
  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  [DESCRIBE](): string {
    return `the stash ${show(this.name)}`;
  }

  private store(
    caller: string,
    key: StashKey,
    typed: Typed,
    fill: (elements: Region) => void,
    ttlMs: number | undefined,
    replaces: boolean,
  ): boolean {
    const kernels = this.kernels(caller);
    const excess = excessOf({ count: 1, bytes: elementBytesOf(typed), footprint: footprintOf(key, typed) }, this);
    if (excess) {
      const limit = `the stash ${show(this.name)} has ${excess.limit}`;
      throw new NdError("limit", `${caller}: the array for key ${show(key)} has ${excess.amount}, and ${limit}`);
    }
    // Any look at the stash drops what has expired, which may be the room that this entry needs.
    this.measure(caller, Measure.Size);
    const entry = engine().allocate(entrySize(key, typed));
    let isTaken = false;
    try {
      fill(writeEntry(entry, key, typed, ttlMs && Date.now() + ttlMs));
      isTaken = this.checkAnswer(caller, kernels.putEntry(this.handle, entry, replaces)) === Answer.Yes;
      return isTaken;
    } finally {
      if (!isTaken) releaseFrom(this.generation, entry);
    }
  }

  private borrow(caller: string, key: unknown): NDArray | undefined {
    const checked = checkKey(caller, key);
    const entry = this.ask(caller, "borrowEntry", checked);
    return entry === Answer.No ? undefined : viewEntry(entry, checked);
  }

  private ask(caller: string, kernel: "borrowEntry" | "deleteEntry" | "hasEntry", key: StashKey): number {
    return this.checkAnswer(caller, this.kernels(caller)[kernel](this.handle, passKey(key)));
  }

  private measure(caller: string, measure: Measure): number {
    const figure = this.kernels(caller).measureStash(this.handle, measure);
    if (figure < 0) throw this.goneError(caller);
    return figure;
  }

  private kernels(caller: string): Kernels {
    if (this.generation !== currentGeneration()) throw this.goneError(caller);
    return kernelsOf(stashes);
  }

  private checkAnswer(caller: string, answer: number): number {
    if (answer === Answer.Gone) throw this.goneError(caller);
    return answer >>> 0;
  }

  private goneError(caller: string): NdError {
    const reason = this.generation === currentGeneration() ? "it was disposed" : "shutdown() dropped its memory";
    return new NdError("disposed", `${caller}: the stash ${show(this.name)} can no longer be used: ${reason}`);
  }
}

function checkName(caller: string, name: unknown): string {
  if (typeof name === "string") return name;
  throw new NdError("argument", `${caller}: a name must be a string, got ${show(name)}`);
}

function open(name: string, { maxBytes = Infinity, maxEntries = Infinity, ttlMs = Infinity }: StashOptions): Stash {
  const kernels = kernelsOf(stashes);
  for (;;) {
    const handle = kernels.openStash(
      passKey(name),
      maxBytes,
      maxFootprintFor(maxBytes),
      maxEntries,
      ttlMs,
      Math.random(),
    );
    const limits = {
      maxBytes: kernels.measureStash(handle, Measure.MaxBytes),
      maxEntries: kernels.measureStash(handle, Measure.MaxEntries),
      ttlMs: kernels.measureStash(handle, Measure.TtlMs),
    };
    // Otherwise another thread has just disposed it.
    if (limits.ttlMs >= 0) return new Stash(name, handle, limits);
  }
}

/**
 * Opens the stash with this name, and creates it if there is none. It lasts until it is disposed. An option that differs
 * from an existing stash's is an error, so leave the options out to take that stash as it is.
 */
export function stash(name: string, options: StashOptions = {}, ...extra: []): Stash {
  checkNoMore("stash", extra);
  checkName("stash", name);
  const wanted = checkLimits(options);
  const found = open(name, wanted);
  for (const limit of ["maxBytes", "maxEntries", "ttlMs"] as const) {
    if (wanted[limit] === undefined || wanted[limit] === found[limit]) continue;
    const conflict = `${show(name)} exists with a ${limit} of ${found[limit]}, not ${wanted[limit]}`;
    throw new NdError("argument", `stash: ${conflict}; leave the option out, or dispose() the stash first`);
  }
  return found;
}

/** Whether there is a stash with this name. Unlike `stash`, it does not create one. */
export function stashExists(name: string, ...extra: []): boolean {
  checkNoMore("stashExists", extra);
  return Boolean(kernelsOf(stashes).stashExists(passKey(checkName("stashExists", name))));
}
