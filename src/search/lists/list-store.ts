// The store of a large index.
import { lists as listKernels } from "../../../build/modules/lists.js";
import { TYPES } from "../../dtype.js";
import { packedLayout } from "../../layout/layout.js";
import { array } from "../../ndarray/create.js";
import { NDArray } from "../../ndarray/ndarray.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { type Found, findInPasses } from "../found.js";
import type { KeyRows } from "../key-rows.js";
import { EXACT_LIMIT, type Store } from "../store.js";
import type { ExtraAnchors } from "./extra-anchors.js";
import type { Lists } from "./lists.js";

/** What an index has measured of itself, and when. It is saved with it. */
export interface Tuning {
  /** How many vectors there were when the centres were chosen. */
  trainedSize: number;
  /** How many have been added or replaced since then. */
  added: number;
  /** What `added` was when `reach` was measured. */
  measuredAt: number;
  /** How far a query looks (see assembly/search/lists/query.ts). Until it is measured, every list is scanned. */
  reach?: number;
  /** The share of the vectors that a query scanned when the centres were new. */
  firstShare?: number;
}

/** How a kernel is to search. */
export interface SearchSettings {
  reach: number;
  /** By how many standard errors a vector's estimate may fall short, for it to get a true score all the same. */
  tolerance: number;
}

/** About one in two hundred true neighbours falls short by more. */
export const TOLERANCE = 2;
/** Where every list is scanned, a wider tolerance costs little more. */
export const EXHAUSTIVE: SearchSettings = { reach: Infinity, tolerance: 3 };
/** No estimate is out by this much. It is finite, since it may be multiplied by zero. */
const WIDEST_TOLERANCE = 1e6;

/** The `k` that `reach` is measured for. */
export const MEASURED_K = 10;
/** More neighbours lie in more lists than their distance alone would say. */
const REACH_BY_K = 0.08;

export class ListStore implements Store {
  /** The rows that have been added since the reach was last tried on new ones. */
  readonly recent: number[] = [];
  /** An add makes them when there are none. */
  extraAnchors: ExtraAnchors | undefined;

  constructor(
    private readonly keys: KeyRows,
    public lists: Lists,
    public tuning: Tuning,
  ) {}

  search(queries: NDArray, k: number, effort: number, allowed?: NDArray): Found[][] {
    const { reach } = this.tuning;
    // The filter has been asked about every key by now, which took longer than a whole scan does.
    const isExhaustive = reach === undefined || allowed !== undefined || this.keys.size <= EXACT_LIMIT;
    const usual = isExhaustive ? EXHAUSTIVE : { reach, tolerance: TOLERANCE };
    const settings = {
      // The number of vectors within reach grows a little faster than its square.
      reach: usual.reach * Math.sqrt(effort) * Math.max(k / MEASURED_K, 1) ** REACH_BY_K,
      tolerance: Math.min(usual.tolerance * effort ** 0.25, WIDEST_TOLERANCE),
    };
    return this.searchWithin(settings, queries, k, allowed).found;
  }

  /** Also gives how many vectors were scanned for all the queries together. */
  searchWithin(
    settings: SearchSettings,
    queries: NDArray,
    k: number,
    allowed?: NDArray,
  ): { found: Found[][]; scanned: number } {
    const { reach, tolerance } = settings;
    const { metric, dim } = this.lists.codes.space;
    const [index, mask] = [this.lists.describe(), allowed?.address ?? 0];
    let scanned = 0;
    const found = findInPasses(metric, queries.layout.shape[0], k, (first, count, rows, scores) => {
      const address = queries.address + first * dim * 4;
      scanned +=
        kernelsOf(listKernels).searchLists(index, address, count, k, reach, tolerance, mask, rows, scores) >>> 0;
    });
    return { found, scanned };
  }

  read(rows: Int32Array): NDArray {
    using numbers = array(rows);
    using matrix = NDArray.allocate(TYPES.float32, packedLayout([rows.length, this.lists.codes.space.dim]));
    kernelsOf(listKernels).decodeRows(this.lists.describe(), numbers.address, rows.length, matrix.address);
    return matrix.view(matrix.layout);
  }

  remove(row: number): void {
    this.lists.remove(row);
  }

  [Symbol.dispose](): void {
    this.lists[Symbol.dispose]();
    this.lists.codes[Symbol.dispose]();
  }
}
