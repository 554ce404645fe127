// The codes that the kernels of transformers take.

/** How a block of quantized weights holds its zero points. Each value is the bytes that one of them takes. */
export const enum ZeroPoints {
  /** All are 8, the middle of four bits. */
  Middle = 0,
  Bytes = 1,
  Floats = 4,
}

/** The columns in a panel of quantized weights. */
export const PANEL_COLUMNS = 16;

/** The point at which attention's scores are given as a result. */
export const enum ScoreStage {
  None,
  Scaled,
  Capped,
  Masked,
  Probabilities,
}

/** Which queries get zeros where a softmax would give NaN. */
export const enum ZeroedRows {
  Never,
  /** Those with every key masked. */
  Masked,
  Always,
}

/** A window that hides no key. */
export const NO_WINDOW = 0x7fffffff;
