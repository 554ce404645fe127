// Searches with a filter. It is a caller's function, and far slower than a scan, so it is asked about few keys if that
// will do: first about the nearest, then about many more, and only then about all.
import { array } from "../ndarray/create.js";
import type { NDArray } from "../ndarray/ndarray.js";
import type { KeyRows } from "./key-rows.js";
import type { Neighbour } from "./options.js";

/** Searches for the queries at some places. */
type Search = (places: readonly number[], k: number, allowed?: NDArray) => Neighbour[][];

/** How many times `k` the rounds look for. */
const WIDENINGS = [3, 40];
/** Finding one more neighbour costs about as much as asking the filter about this many keys. */
const KEYS_PER_NEIGHBOUR = 50;

/** `filter` may use the index and even change it, so it is never called during a search. */
export function searchFiltered(
  keys: KeyRows,
  search: Search,
  places: readonly number[],
  k: number,
  filter: (key: string) => boolean,
): Neighbour[][] {
  const results = new Map<number, Neighbour[]>();
  let left = places;
  for (const widening of WIDENINGS) {
    if (left.length * k * widening * KEYS_PER_NEIGHBOUR > keys.size) break;
    for (const [query, nearest] of search(left, k * widening).entries()) {
      const passed = nearest.filter(({ key }) => filter(key));
      if (passed.length >= k) results.set(left[query], passed.slice(0, k));
    }
    left = left.filter((place) => !results.has(place));
    if (left.length === 0) break;
  }
  if (left.length > 0) {
    const verdicts = new Uint8Array(keys.list.length);
    for (let row = 0; row < verdicts.length; row++) {
      const key = keys.list[row];
      if (key !== undefined && filter(key)) verdicts[row] = 1;
    }
    for (let row = 0; row < verdicts.length; row++) if (verdicts[row] && !keys.has(row)) verdicts[row] = 0;
    using allowed = array(verdicts);
    for (const [query, nearest] of search(left, k, allowed).entries()) results.set(left[query], nearest);
  }
  return places.map((place) => results.get(place) as Neighbour[]);
}
