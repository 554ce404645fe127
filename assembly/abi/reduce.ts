/** What a reduction does with the elements. Each result may have a center, which some folds measure from. */
export const enum Fold {
  None,
  Sum,
  Product,
  Min,
  Max,
  NanSum,
  NanMin,
  NanMax,
  CountNumbers,
  CountNonzero,
  SumAbs,
  MinAbs,
  MaxAbs,
  /** Of the distances from the center. */
  SumSquares,
  /** Of `exp(element - center)`. */
  SumExp,
  /** The least position of an element that equals the center or is NaN. */
  FindFirst,
}

/** What a reduction of floats does with each total. */
export const enum Finish {
  None,
  Divide,
  DivideAndRoot,
  DivideByCenter,
  /** Undoes `Fold.SumExp`: the logarithm, plus the center. */
  Log,
}

/** The operands of a reduction's plan. The source is first, so that its strides order the axes. */
export const enum Operand {
  Source,
  /** Broadcast over the reduced axes, which is how the kernel knows them. */
  Destination,
  /** For `Fold.FindFirst`: not memory, but strides whose sum is an element's position. */
  Positions,
}

/** How much of the source is folded at a time. */
export const BLOCK_BYTES = 16384;

/** The longest row of the fused softmax: two of them fit a thread's scratch stack. */
export const SOFTMAX_ROW_BYTES = 24576;
