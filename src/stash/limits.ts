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

/** @internal What some entries take, beside a stash's limits. */
export interface Load {
  readonly count: number;
  readonly bytes: number;
  readonly footprint: number;
}

/** @internal Why an empty stash could not hold them, in two halves of a sentence; undefined if it could. */
export function excessOf(load: Load, { maxBytes, maxEntries }: Required<StashOptions>): [string, string] | undefined {
  if (load.count > maxEntries) return [`${load.count} entries`, `a maxEntries of ${maxEntries}`];
  if (load.bytes > maxBytes) return [`${load.bytes} bytes`, `a maxBytes of ${maxBytes}`];
  const most = maxFootprintFor(maxBytes);
  if (load.footprint <= most) return undefined;
  return [
    `${load.footprint} bytes with keys and bookkeeping`,
    `a maxBytes of ${maxBytes}, which allows ${most} for that`,
  ];
}
