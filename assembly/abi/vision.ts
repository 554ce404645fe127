// What the kernels that sample images and their callers agree on.

export const enum Interpolation {
  Linear,
  Nearest,
  Cubic,
}

/** What lies outside an image. */
export const enum Outside {
  Zeros,
  Border,
  Reflection,
}

/** What becomes of each bin of a region. */
export const enum RegionPooling {
  /** The mean of interpolated samples. */
  Mean,
  /** The greatest of the terms of those samples, each an element times its weight. */
  GreatestTerm,
  /** The greatest of the whole elements that the bin touches. */
  GreatestElement,
}
