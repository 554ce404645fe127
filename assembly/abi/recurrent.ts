// What the recurrent kernel and its caller agree on.

export const enum Cell {
  /** `h = f(W x + R h)`. */
  Plain,
  Gru,
  Lstm,
}

/** The activations that only a cell has. They are numbered apart from each `Curve`, which a cell takes too. */
export const enum CellCurve {
  /** `alpha x + beta`. */
  Affine = 64,
  /** `x` above `alpha`, and otherwise 0. */
  ThresholdedRelu,
  /** `alpha tanh(beta x)`. */
  ScaledTanh,
  Elu,
  Softsign,
  Softplus,
}

/** The float64 words of one direction's settings. An activation is three: its curve, `alpha` and `beta`. */
export const enum CellSetting {
  Clip,
  /** Whether an LSTM's forget gate is one minus its input gate. */
  CouplesGates,
  /** Whether a GRU's reset gate scales the product of the state with its weights, and not the state. */
  ResetsProduct,
  GateActivation,
  CandidateActivation = GateActivation + 3,
  OutputActivation = CandidateActivation + 3,
  Words = OutputActivation + 3,
}
