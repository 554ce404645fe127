// What the kernels of quantized layers and their callers agree on.

/** Where an integer layer finds the terms of each sum. */
export const enum Terms {
  /** In a row of `x`, which is `[groups, rows, depth]`. The result is `[groups, rows, filters]`. */
  Rows,
  /** In a group's channels of the pixels under a window. The weights' rows are by tap, and then by channel. */
  Patches,
  /** In one channel of the pixels under a window. The weights are one matrix, with a row for each tap. */
  Taps,
}
