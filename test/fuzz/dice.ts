import { seeded } from "../support/seeded.js";

/** Random choices that follow from a seed, so that any case can be made again from its number alone. */
export function diceOf(seed) {
  const fraction = seeded(seed);
  const below = (count) => Math.floor(fraction() * count);
  return {
    fraction,
    below,
    oneIn: (count) => below(count) === 0,
    pick: (items) => items[below(items.length)],
    list: (length, make) => Array.from({ length }, (_, index) => make(index)),
  };
}
