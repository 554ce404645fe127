// Recurrent layers. The input's projection onto the gates is one product for all steps; only the state's is per step.

import { Cell } from "../../assembly/abi/recurrent.js";
import { recurrent } from "../../build/modules/recurrent.js";
import { TYPES } from "../dtype.js";
import { NdError } from "../errors.js";
import { packedLayout, showShape } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { stepOf } from "../layout/regions.js";
import { apply, type Op } from "../ndarray/apply.js";
import { zeros } from "../ndarray/create.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { packed, type Typed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { rangesFor } from "../ndarray/split.js";
import { copyRegion, fill, withTemporary } from "../ndarray/transfer.js";
import { engine, kernelsOf } from "../runtime/runtime.js";
import { checkUpTo } from "./bounds.js";
import { dense } from "./dense.js";
import { castTo, checkExactly, checkType, compact, packedAs, workable, workingType } from "./operands.js";
import type { Recurrent, RecurrentWeights } from "./recurrent-weights.js";

const SWAPPED = [1, 0, 2];

/** Lends `use` the settings, and a table of `addresses`, in linear memory. */
function withRecords(
  settings: Float64Array,
  addresses: number[],
  use: (settings: number, table: number) => void,
): void {
  withTemporary(TYPES.uint8, packedLayout([settings.byteLength + 4 * addresses.length]), ({ address }) => {
    const table = address + settings.byteLength;
    (engine().elements(TYPES.float64, address, settings.length) as Float64Array).set(settings);
    (engine().elements(TYPES.uint32, table, addresses.length) as Uint32Array).set(addresses);
    use(address, table);
  });
}

interface Sweep extends Recurrent {
  readonly hasLengths: boolean;
  /** The steps to take, if not all. */
  readonly range?: readonly [first: number, count: number];
}

/**
 * The inputs are the two initial states, of which the second is empty but for an LSTM; the state's panels; for each
 * direction the input's projections onto the gates; and perhaps the lengths and the kernel's `extras`. None has the batch
 * first, and nor has any result.
 */
const sweepOp: Op<Sweep, readonly Typed[]> = {
  name: "recur",
  rule: ({ inputs: [h, c, , projections] }) =>
    [[projections.layout.shape[0], ...h.layout.shape], h.layout.shape, c.layout.shape].map((shape) =>
      packed(h.type, shape),
    ),
  kernel({ caller, inputs: [initialH, initialC, panels, ...rest], outputs: [y, h, c], params }) {
    const [steps, directions, batch, size] = y.layout.shape;
    const [first, count] = params.range ?? [0, steps];
    const projections = rest.splice(0, directions);
    const lengths = params.hasLengths ? rest.shift() : undefined;
    const [extras] = rest;
    if (steps === 0) {
      for (const state of [h, c]) fill(caller, state, 0);
      return;
    }
    if (first === 0) {
      copyRegion(caller, h, initialH);
      copyRegion(caller, c, initialC);
    }
    const { products } = params;
    const rowAt = (rows: Region | undefined, at: number): number => (rows ? rows.address + at * stepOf(rows, 0) : 0);
    // `weights` are the panels, or else the room for a step's products.
    const sweep = (weights: Region): void => {
      const addresses = projections.flatMap(({ address }, at) => [address, rowAt(weights, at), rowAt(extras, at)]);
      const together = products ? 1 : count;
      withRecords(params.settings, addresses, (settings, table) => {
        for (let step = first; step < first + count; step += together) {
          for (let at = 0; products && at < directions; at++) {
            products.ofState(rowAt(weights, at), rowAt(h, at), batch, rowAt(panels, at));
          }
          // biome-ignore format: the counts, the flags, what is read, what is written
          kernelsOf(recurrent).sweepSequences(
            y.type.code, params.cell, steps, step, step + together, directions, batch, size,
            Number(params.reversed), Number(products !== undefined),
            table, lengths?.address ?? 0, settings,
            y.address, h.address, c.address,
          );
        }
      });
    };
    if (products) withTemporary(y.type, packedLayout([directions, batch, params.gates * size]), sweep);
    else sweep(panels);
  },
  split(call) {
    const [steps, directions, batch, size] = call.outputs[0].layout.shape;
    // Fewer than four rows take about as long as four.
    const work = steps * directions * Math.max(batch, 4) * call.params.gates * size * size;
    return rangesFor(work, steps, 1).map((range) => ({ ...call, params: { ...call.params, range } }));
  },
};

/**
 * ONNX's RNN, GRU or LSTM; only the last has a second state. Past the end of a sequence, `y` is zero and the states stay
 * as they are. As in ONNX Runtime, those of a sequence without steps are zero.
 */
export function recur(
  layer: Recurrent,
  [inputPanels, statePanels, bias, peepholes]: RecurrentWeights,
  x: NDArray,
  sequenceLengths?: NDArray,
  initialH?: NDArray,
  initialC?: NDArray,
): NDArray[] {
  const { cell, name, type, directions, size, features, batchFirst } = layer;
  const { shape } = checkType(`${name}: x`, x, type).layout;
  if (shape.length !== 3 || shape[2] !== features) {
    throw new NdError("shape", `${name}: x must have 3 axes and ${features} features, got shape ${showShape(shape)}`);
  }
  const [batch, steps] = batchFirst ? shape : [shape[1], shape[0]];
  const working = workingType(type);
  const columns = layer.gates * size;
  const stateOf = (what: string, initial: NDArray | undefined, units: number): NDArray => {
    if (!initial) return zeros([directions, batch, units], { dtype: working.name });
    checkExactly(`${name}: ${what}`, initial, type, batchFirst ? [batch, directions, size] : [directions, batch, size]);
    return castTo(working, batchFirst ? initial.transpose(SWAPPED) : initial);
  };
  const resultOf = (values: NDArray, axes: readonly number[]): NDArray =>
    batchFirst ? values.transpose(axes).copyAs(type, "c") : castTo(type, values);

  return scope(() => {
    const what = `${name}: the sequences' lengths`;
    if (sequenceLengths) checkUpTo(what, checkExactly(what, sequenceLengths, TYPES.int32, [batch]), steps);
    const lengths = sequenceLengths && packedAs(sequenceLengths, TYPES.int32);
    const states = [stateOf("initialH", initialH, size), stateOf("initialC", initialC, cell === Cell.Lstm ? size : 0)];
    const input = workable(batchFirst ? x.transpose(SWAPPED) : x);
    const project = layer.products?.ofInput ?? dense.bind(null, { type: working, depth: features, columns });
    const projections = Array.from({ length: directions }, (_, at) =>
      project(input, inputPanels.slice(at), bias?.slice(at, `:${columns}`)),
    );
    const extras = cell === Cell.Gru ? bias?.slice(":", `${columns}:`) : peepholes;
    const inputs = compact(...states, statePanels, ...projections, lengths, extras);
    const [y, h, c] = apply(name, sweepOp, inputs, { ...layer, hasLengths: lengths !== undefined });
    return [resultOf(y, [2, 0, 1, 3]), ...(cell === Cell.Lstm ? [h, c] : [h]).map((state) => resultOf(state, SWAPPED))];
  });
}
