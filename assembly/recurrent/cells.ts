// One step of each kind of cell, for every sequence of a batch. `projections` is `[batch, gates, size]`: the product of the
// step's input with its weights, and the biases.
import { Curve } from "../abi/nn";
import { Activation } from "../nn/activation";
import { applyDense, denseBytes } from "../nn/dense";
import { addProducts, addRun, applyCurve, codeOf, complementRun, interpolateRuns, multiplyRuns } from "./runs";

/** One direction of a layer. */
@unmanaged
export class Direction {
  batch: u32;
  size: u32;
  step: u32;
  /** An int32 for each sequence, or zero if all run to the end. */
  lengths: usize;
  /** The state's weights, from `packDense`. A GRU has those of its two gates, and then those of its candidate. */
  weights: usize;
  /** An LSTM's peepholes, or the bias of a GRU's product for its candidate; or zero. */
  extras: usize;
  /** The states, `[batch, size]`. Only an LSTM has the second. */
  hidden: usize;
  cell: usize;
  /** Room for four rows of `size` for each sequence. */
  sums: usize;
  /** Whether `weights` is not that, but this step's product of the state with them. Only for an LSTM. */
  isMultiplied: bool;
  couplesGates: bool;
  resetsProduct: bool;
  bounds: Activation;
  gate: Activation;
  candidate: Activation;
  output: Activation;

  @inline isRunning(row: u32): bool {
    return !this.lengths || this.step < load<u32>(this.lengths + row * 4);
  }

  /** `to = states weights + biases + addends`, with `gates` times `size` columns. */
  multiply<T>(gates: u32, to: usize, states: usize, weights: usize, biases: usize, addends: usize): void {
    // biome-ignore format: the counts, the arrays, no activation
    applyDense(
      codeOf<T>(), this.batch, gates * this.size, this.size,
      to, states, weights, biases, addends,
      Curve.Clip, -Infinity, Infinity,
    );
  }

  /** Clips `sums` in place, and writes their activation to `to`. */
  clipAndActivate<T>(activation: Activation, bytes: usize, to: usize, sums: usize): void {
    if (!this.bounds.changesNothing) applyCurve<T>(this.bounds, bytes, sums, sums);
    applyCurve<T>(activation, bytes, to, sums);
  }
}

/** h = f(W x + R h) */
export function stepPlain<T>(layer: Direction, projections: usize): void {
  const bytes = layer.size * sizeof<T>();
  layer.multiply<T>(1, layer.sums, layer.hidden, layer.weights, 0, projections);
  for (let row: u32 = 0; row < layer.batch; row++) {
    if (layer.isRunning(row))
      layer.clipAndActivate<T>(layer.gate, bytes, layer.hidden + row * bytes, layer.sums + row * bytes);
  }
}

/** z, r = f(W x + R h);  n = g(W x + R (r h)), or g(W x + r (R h));  h = z h + (1 - z) n */
export function stepGru<T>(layer: Direction, projections: usize): void {
  const bytes = layer.size * sizeof<T>();
  const gates = layer.sums;
  const candidates = gates + 2 * layer.batch * bytes;
  const resetStates = candidates + layer.batch * bytes;
  layer.multiply<T>(2, gates, layer.hidden, layer.weights, 0, 0);
  for (let row: u32 = 0, at: usize = 0; row < layer.batch; row++, at += bytes) {
    const update = gates + 2 * at;
    addRun<T>(2 * bytes, update, projections + 3 * at);
    layer.clipAndActivate<T>(layer.gate, 2 * bytes, update, update);
    if (!layer.resetsProduct) multiplyRuns<T>(bytes, resetStates + at, update + bytes, layer.hidden + at);
  }

  const weights = layer.weights + usize(denseBytes(codeOf<T>(), layer.size, 2 * layer.size));
  layer.multiply<T>(1, candidates, layer.resetsProduct ? layer.hidden : resetStates, weights, layer.extras, 0);
  for (let row: u32 = 0, at: usize = 0; row < layer.batch; row++, at += bytes) {
    if (!layer.isRunning(row)) continue;
    const update = gates + 2 * at;
    const candidate = candidates + at;
    const projected = projections + 3 * at + 2 * bytes;
    if (layer.resetsProduct) multiplyRuns<T>(bytes, candidate, candidate, update + bytes);
    addRun<T>(bytes, candidate, projected);
    layer.clipAndActivate<T>(layer.candidate, bytes, candidate, candidate);
    interpolateRuns<T>(bytes, layer.hidden + at, update, candidate);
  }
}

/** i, o, f = gate(W x + R h + P c), where o sees the new c;  c = f c + i candidate(W x + R h);  h = o output(c) */
export function stepLstm<T>(layer: Direction, projections: usize): void {
  const bytes = layer.size * sizeof<T>();
  const peepholes = layer.extras;
  if (layer.isMultiplied) {
    memory.copy(layer.sums, layer.weights, 4 * layer.batch * bytes);
    addRun<T>(4 * layer.batch * bytes, layer.sums, projections);
  } else {
    layer.multiply<T>(4, layer.sums, layer.hidden, layer.weights, 0, projections);
  }
  for (let row: u32 = 0, at: usize = 0; row < layer.batch; row++, at += bytes) {
    if (!layer.isRunning(row)) continue;
    const input = layer.sums + 4 * at;
    const output = input + bytes;
    const forget = output + bytes;
    const candidate = forget + bytes;
    const cell = layer.cell + at;
    if (peepholes) {
      addProducts<T>(bytes, input, peepholes, cell);
      addProducts<T>(bytes, forget, peepholes + 2 * bytes, cell);
      layer.clipAndActivate<T>(layer.gate, bytes, input, input);
      layer.clipAndActivate<T>(layer.gate, bytes, forget, forget);
    } else {
      layer.clipAndActivate<T>(layer.gate, 3 * bytes, input, input);
    }
    if (layer.couplesGates) complementRun<T>(bytes, forget, input);
    layer.clipAndActivate<T>(layer.candidate, bytes, candidate, candidate);
    multiplyRuns<T>(bytes, cell, cell, forget);
    addProducts<T>(bytes, cell, input, candidate);
    if (peepholes) {
      addProducts<T>(bytes, output, peepholes + bytes, cell);
      layer.clipAndActivate<T>(layer.gate, bytes, output, output);
    }
    applyCurve<T>(layer.output, bytes, candidate, cell);
    multiplyRuns<T>(bytes, layer.hidden + at, output, candidate);
  }
}
