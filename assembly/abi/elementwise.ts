// What both languages know of the elementwise operations, besides their codes: the build makes `Op` from the formulas.

/** Bits of an operation's code. The five below them tell apart operations with the same traits. */
export const enum OpTrait {
  /** Takes many cycles an element, so that threads pay off early. */
  Costly = 32,
  /** Gives `bool` whatever it takes. */
  Predicate = 64,
  /** A code divided by this is the number of sources. */
  Source = 128,
}

export const enum Ordering {
  Below = 1,
  Same = 2,
  Above = 4,
}
