// How much a stash may hold, and for how long.
import { checkInteger, checkOptions } from "../checks.js";

/** A stash's limits, fixed when it is made. Each defaults to `Infinity`. */
export interface StashOptions {
  /** The most that `bytes` may reach. A `put` evicts the least recently used entries to stay within it. */
  maxBytes?: number;
  /** The most that `size` may reach, likewise. */
  maxEntries?: number;
  /** How many milliseconds an entry lasts after its `put`. Reading it does not prolong that. */
  ttlMs?: number;
}

/** @internal */
export function checkLimit(what: string, value: unknown, min: number): number | undefined {
  return value === undefined || value === Infinity ? value : checkInteger(what, value, min);
}

/** @internal */
export function checkLimits(options: StashOptions): StashOptions {
  const { maxBytes, maxEntries, ttlMs } = checkOptions("stash", options, ["maxBytes", "maxEntries", "ttlMs"]);
  return {
    maxBytes: checkLimit("stash: maxBytes", maxBytes, 0),
    maxEntries: checkLimit("stash: maxEntries", maxEntries, 1),
    ttlMs: checkLimit("stash: ttlMs", ttlMs, 1),
  };
}

/** @internal The most memory that the entries may take with their keys and bookkeeping, so that tiny ones are bounded too. */
export function maxFootprintFor(maxBytes: number): number {
  return Math.floor(1.5 * maxBytes) + 2 ** 16;
}

/** What some entries take. */
interface Usage {
  readonly count: number;
  readonly bytes: number;
  readonly footprint: number;
}

/** @internal The limit that keeps even an empty stash from holding them, in words for a message; or undefined. */
export function excessOf(
  { count, bytes, footprint }: Usage,
  { maxBytes, maxEntries }: Required<StashOptions>,
): { amount: string; limit: string } | undefined {
  if (count > maxEntries) return { amount: `${count} entries`, limit: `a maxEntries of ${maxEntries}` };
  if (bytes > maxBytes) return { amount: `${bytes} bytes`, limit: `a maxBytes of ${maxBytes}` };
  const most = maxFootprintFor(maxBytes);
  if (footprint <= most) return undefined;
  return {
    amount: `${footprint} bytes with keys and bookkeeping`,
    limit: `a maxBytes of ${maxBytes}, which allows ${most} for that`,
  };
}
