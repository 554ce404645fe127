/** What an indexed walk does with each element that it finds. */
export const enum Access {
  Take,
  Put,
  Add,
  /** These three take only floats of 32 or 64 bits, int32, int64 and uint64. NaN wins a comparison. */
  Multiply,
  Maximum,
  Minimum,
}

/** The operands of an indexed walk's plan. */
export const enum Indexed {
  /** The result of `Access.Take`. Otherwise not memory, but strides that set the order of the walk. */
  Result,
  /** The array at index zero of the indexed axis. */
  Array,
  Indices,
  /** What is put or added. */
  Values,
}

/** How many elements of a mask share one entry in the table of its counts. */
export const MASK_CHUNK = 32768;
