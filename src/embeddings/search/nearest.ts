// The kernels' side of a search.

import { search } from "../../../build/modules/search.js";
import type { Reading } from "../../io/reading.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { kernelsOf } from "../../runtime/runtime.js";

/** A float32 vector in linear memory, and how much its direction counts in a query. */
export interface Term {
  readonly address: number;
  readonly weight: number;
}

export interface Found {
  readonly row: number;
  readonly score: number;
}

/** Queries in one pass over the table. Enough to make it a matrix product; few enough for their scores to be cached. */
export const QUERIES_PER_PASS = 384;
const RESULTS_PER_PASS = 1 << 18;

/** A row for each query: the sum of its terms' directions, at length one. */
export function directionsOf(queries: readonly (readonly Term[])[], dim: number): NDArray {
  using sums = zeros([queries.length, dim], { dtype: "float32" });
  const directions = zeros([queries.length, dim], { dtype: "float32" });
  queries.forEach((terms, query) => {
    const offset = query * dim * 4;
    for (const { address, weight } of terms)
      kernelsOf(search).addDirection(sums.address + offset, address, dim, weight);
    kernelsOf(search).addDirection(directions.address + offset, sums.address + offset, dim, 1);
  });
  return directions;
}

function searchOnce(table: NDArray, queries: readonly (readonly Term[])[], k: number, allowed?: NDArray): Found[][] {
  const [size, dim] = table.layout.shape;
  using directions = directionsOf(queries, dim);
  using rows = zeros([queries.length, k], { dtype: "int32" });
  using scores = zeros([queries.length, k], { dtype: "float32" });
  const mask = allowed?.address ?? 0;
  kernelsOf(search).findNearest(
    table.address,
    size,
    dim,
    directions.address,
    queries.length,
    k,
    mask,
    rows.address,
    scores.address,
  );
  const [foundRows, foundScores] = [rows.data as Int32Array, scores.data as Float32Array];
  return queries.map((_, query) => {
    const found: Found[] = [];
    for (let place = query * k; place < (query + 1) * k && foundRows[place] >= 0; place++) {
      // Rounding can take a cosine a hair past one.
      found.push({ row: foundRows[place], score: Math.max(-1, Math.min(foundScores[place], 1)) });
    }
    return found;
  });
}

/** For each query, the `wanted` rows of a packed float32 table nearest to it by cosine. `allowed` is a bool mask. */
export function nearestRows(
  table: NDArray,
  queries: readonly (readonly Term[])[],
  wanted: number,
  allowed?: NDArray,
): Found[][] {
  const k = Math.min(wanted, table.layout.shape[0]);
  if (k === 0) return queries.map(() => []);
  const passes = Math.ceil(queries.length / Math.max(1, Math.min(QUERIES_PER_PASS, Math.floor(RESULTS_PER_PASS / k))));
  const each = Math.ceil(queries.length / passes);
  const results: Found[][] = [];
  for (let first = 0; first < queries.length; first += each) {
    results.push(...searchOnce(table, queries.slice(first, first + each), k, allowed));
  }
  return results;
}

/** Multiplications in a step of `nearestRowsInSteps`: about 10 ms on one core. */
const PRODUCTS_PER_STEP = 1 << 27;
/** With few queries the time goes in reading the table, and with short vectors in ranking. */
const LEAST_QUERIES = 32;
const LEAST_DIM = 32;

/** `nearestRows` for up to a pass of queries. A step takes a run of the rows, so that it is still a matrix product. */
export function* nearestRowsInSteps(
  table: NDArray,
  queries: readonly (readonly Term[])[],
  wanted: number,
): Reading<Found[][]> {
  const [size, dim] = table.layout.shape;
  const best: Found[][] = queries.map(() => []);
  const step = Math.ceil(PRODUCTS_PER_STEP / (Math.max(queries.length, LEAST_QUERIES) * Math.max(dim, LEAST_DIM)));
  for (let from = 0; from < size; from += step) {
    using run = table.slice(`${from}:${from + step}`);
    nearestRows(run, queries, wanted).forEach((found, query) => {
      const worst = best[query][wanted - 1]?.score ?? -Infinity;
      const better = found.filter(({ score }) => score > worst).map(({ row, score }) => ({ row: from + row, score }));
      // The sort is stable, so ties go to the earlier row.
      if (better.length > 0)
        best[query] = [...best[query], ...better].sort((a, b) => b.score - a.score).slice(0, wanted);
    });
    yield;
  }
  return best;
}
