// Exact search by cosine, for queries that are sums of directions.

import { Metric } from "../../../assembly/abi/search.js";
import { search } from "../../../build/modules/search.js";
import type { Reading } from "../../io/reading.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { scanRows } from "../../search/exact.js";
import { type Found, QUERIES_PER_PASS } from "../../search/found.js";

/** A float32 vector in linear memory, and how much its direction counts in a query. */
export interface Term {
  readonly address: number;
  readonly weight: number;
}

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

/** For each query, the `wanted` rows of a packed float32 table nearest to it by cosine. `allowed` is a bool mask. */
export function nearestRows(
  table: NDArray,
  queries: readonly (readonly Term[])[],
  wanted: number,
  allowed?: NDArray,
): Found[][] {
  const results: Found[][] = [];
  const each = Math.ceil(queries.length / Math.ceil(queries.length / QUERIES_PER_PASS));
  for (let first = 0; first < queries.length; first += each) {
    using directions = directionsOf(queries.slice(first, first + each), table.layout.shape[1]);
    results.push(...scanRows(Metric.Cosine, table, directions, wanted, allowed));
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
