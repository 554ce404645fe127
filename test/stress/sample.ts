import { effort, SEED } from "../support/effort.js";

/** One item in `step` for the quick form, where NDWASM_SEED chooses which, and all of them for the long form. */
export function oneIn(step, items) {
  return items.filter((_, index) => (index + SEED) % effort(step, 1) === 0);
}
