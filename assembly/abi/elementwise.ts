// What both languages know of the elementwise formulas.

/** Bits for the ways in which one number may stand to another. */
export const enum Ordering {
  Below = 1,
  Same = 2,
  Above = 4,
}
