// Exact search: every row of a table is compared with each query.
import type { Metric } from "../../assembly/abi/search.js";
import { search } from "../../build/modules/search.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { kernelsOf } from "../runtime/runtime.js";
import { type Found, findInPasses } from "./found.js";

/**
 * For each row of `queries`, the `wanted` rows of `table` that are nearest to it. Both are packed float32, and under
 * the cosine each query has length 1 or 0. `allowed` has a byte for each row of the table.
 */
export function scanRows(
  metric: Metric,
  table: NDArray,
  queries: NDArray,
  wanted: number,
  allowed?: NDArray,
): Found[][] {
  const [size, dim] = table.layout.shape;
  const k = Math.min(wanted, size);
  const mask = allowed?.address ?? 0;
  return findInPasses(metric, queries.layout.shape[0], k, (first, count, rows, scores) => {
    const address = queries.address + first * dim * 4;
    kernelsOf(search).findNearest(metric, table.address, size, dim, address, count, k, mask, rows, scores);
  });
}
