// The layout of a batch of aggregates: a header for each of `BATCH_CAPACITY` ops, then the reals of all its ops, and
// then each op's other values. Dots leave their results in the reals, which thus cross between cores in few cache lines.

export const BATCH_CAPACITY = 512;

export const enum Aggregate {
  Axpy,
  Dot,
  Gemm,
  HierarchicSoftmax,
  SkipGram,
  Cbow,
}

export const enum Mode {
  Serial,
  Parallel,
  Averaged,
}

/** The words of an op's header: the address of each kind of its values. */
export const enum Header {
  /** Two words for each array: its address, and the address of its proxy or zero. */
  Arguments,
  /** Two words for each axis, argument after argument: its extent, and its stride in bytes. */
  Shapes,
  /** The int arrays end to end; the indexing arguments give their lengths. */
  IntArrays,
  Indexes,
  /** float64 in a float64 op, and otherwise float32. */
  Reals,
  Words,
}

/** The indexing arguments of `Axpy` and `Dot`, whose arguments are `x` and `y`. */
export const enum VectorIndex {
  /** The axes that each argument has, innermost first. */
  Rank,
  /** Nonzero if writing `y` could change `x`. */
  Overlaps,
  Count,
}

/** The indexing arguments of `Gemm`, whose arguments are `a`, `b` and `c`. */
export const enum GemmIndex {
  /** Nonzero if writing `c` could change `a`. */
  OverlapsA,
  OverlapsB,
  Count,
}

/** The arguments of a step op. Each is a table of two axes; a vector has one row, and an absent one has none. */
export const enum StepArgument {
  Input,
  Tree,
  Negative,
  /** The inference vector, or `HierarchicSoftmax`'s error. */
  Vector,
  Count,
}

/** The indexing arguments of a step op. Its int arrays are the input rows, points, codes and negatives. */
export const enum StepIndex {
  Inputs,
  Points,
  Negatives,
  /** The positive row, or -1. */
  Positive,
  Count,
}
