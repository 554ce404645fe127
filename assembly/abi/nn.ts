// What the neural-network kernels and their callers agree on.

/** An activation function. Those that have parameters take them as `alpha` and `beta`. */
export const enum Curve {
  /** Bounds to `[alpha, beta]`, which covers ReLU and no activation at all. */
  Clip,
  LeakyRelu,
  HardSigmoid,
  /** `x` times its `HardSigmoid`. */
  HardSwish,
  Gelu,
  GeluTanh,
  /** `x` times the sigmoid of `alpha x`. */
  Swish,
  Sigmoid,
  Tanh,
}

/** The 32-bit words of one axis of a sliding window. */
export const enum WindowAxis {
  Input,
  Output,
  Kernel,
  Stride,
  Dilation,
  /** The padding at each end. */
  Before,
  After,
  Words,
}

/** A window's record has this many axes, outermost first. Those that a layer lacks come first and have one element. */
export const WINDOW_AXES = 3;

/** What a pool makes of the elements under its window. */
export const enum Pooling {
  Maximum,
  Mean,
  /** A mean in which the padding counts, as zeros. */
  PaddedMean,
}
