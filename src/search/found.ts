// The results of a search, on their way from a kernel.
import { Metric } from "../../assembly/abi/search.js";
import { Allocation } from "../runtime/allocation.js";
import { engine } from "../runtime/runtime.js";

export interface Found {
  readonly row: number;
  /** As callers are given it. */
  readonly score: number;
}

/** Searches for `count` queries from the `first`, and writes `k` int32 rows, padded with -1, and `k` float32 scores for each. */
type Pass = (first: number, count: number, rows: number, scores: number) => void;

/** Queries in one pass. Enough to make a scan a matrix product; few enough for their scores to be cached. */
export const QUERIES_PER_PASS = 384;
const RESULTS_PER_PASS = 1 << 18;

function scoreOf(metric: Metric, ranked: number): number {
  if (metric === Metric.Euclidean) return Math.sqrt(Math.abs(ranked));
  // Rounding can take a cosine a hair past one.
  return metric === Metric.Cosine ? Math.max(-1, Math.min(ranked, 1)) : ranked;
}

/** What a kernel finds for each of `count` queries, in passes of a bounded size. */
export function findInPasses(metric: Metric, count: number, k: number, pass: Pass): Found[][] {
  const results: Found[][] = Array.from({ length: count }, () => []);
  if (k === 0 || count === 0) return results;
  const passes = Math.ceil(count / Math.max(1, Math.min(QUERIES_PER_PASS, Math.floor(RESULTS_PER_PASS / k))));
  const each = Math.ceil(count / passes);
  const room = Allocation.of(each * k * 8);
  try {
    const [rows, scores] = [room.address, room.address + each * k * 4];
    for (let first = 0; first < count; first += each) {
      const queries = Math.min(each, count - first);
      pass(first, queries, rows, scores);
      const memory = engine().viewUpTo(room.address + room.bytes);
      for (let place = 0; place < queries * k; place++) {
        const row = memory.getInt32(rows + place * 4, true);
        const score = scoreOf(metric, memory.getFloat32(scores + place * 4, true));
        if (row >= 0) results[first + Math.floor(place / k)].push({ row, score });
      }
    }
    return results;
  } finally {
    room.letGo();
  }
}
