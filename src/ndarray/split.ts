// For an op's `split`: how a long call is cut into parts, between which the event loop can have its turn.
import { packedLayout } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";

/** Multiply-adds that take one core about 20 ms. */
const WORK_IN_A_PART = 2 ** 29;

/** Products of fewer rows take other methods, which add in another order. */
export const FEWEST_ROWS = 64;

/** `[start, count]` of even ranges that cover `total` items, which take `work` multiply-adds in all. */
export function rangesFor(work: number, total: number, fewest: number): [number, number][] {
  const length = Math.max(Math.floor(Math.min(work / WORK_IN_A_PART, total / fewest)), 1);
  const startOf = (part: number): number => Math.floor((total * part) / length);
  return Array.from({ length }, (_, part) => [startOf(part), startOf(part + 1) - startOf(part)]);
}

/** Some rows of a region that is packed in C order, as a matrix. All its axes but the last count as rows. */
export function rowsOf({ address, type, layout }: Region, start: number, count: number): Region {
  const width = layout.shape[layout.shape.length - 1];
  return { address: address + start * width * type.bytes, type, layout: packedLayout([count, width]) };
}
