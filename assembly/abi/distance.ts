/** What is made of the differences between the coordinates of two points. */
export const enum Distance {
  SumOfSquares,
  Euclidean,
  SumOfMagnitudes,
  Greatest,
  CountUnequal,
  /** The p-th root of the sum of p-th powers. */
  Minkowski,
}
