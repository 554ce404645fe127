// What every search takes and gives.
import { checkInteger } from "../checks.js";
import { NdError, show } from "../errors.js";

/** The options that every search has. */
export interface NearestOptions {
  /** How many to find. Defaults to 10. */
  k?: number;
  /** Only keys for which this is true are found. It must be synchronous. */
  filter?: (key: string) => boolean;
}

/** A key that a search found. */
export interface Neighbour {
  /** The key: a word, an item or a tag. */
  key: string;
  /**
   * The cosine with the query, from -1 to 1, and 0 if either is a zero vector. In an index with another metric, it is
   * the dot product or the distance.
   */
  score: number;
}

/** A promise is truthy whatever it settles to, so an async filter would let every key through. */
function isAllowed(caller: string, verdict: unknown): boolean {
  if (typeof verdict !== "object" || verdict === null || !("then" in verdict)) return Boolean(verdict);
  // The error below is the one that explains, whatever becomes of the promise.
  Promise.resolve(verdict).catch(() => {});
  throw new NdError("argument", `${caller}: the filter must be synchronous, but it returned a promise`);
}

/** @internal The options with their defaults, and a filter that gives only booleans. */
export function checkNearestOptions(
  caller: string,
  { k = 10, filter }: NearestOptions,
): NearestOptions & { k: number } {
  const count = checkInteger(`${caller}: k`, k, 0);
  if (filter !== undefined && typeof filter !== "function") {
    throw new NdError("argument", `${caller}: filter must be a function, got ${show(filter)}`);
  }
  return { k: count, filter: filter && ((key) => isAllowed(caller, filter(key))) };
}
