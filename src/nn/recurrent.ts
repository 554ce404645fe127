// Recurrent layers. The input's projection onto the gates is one product for all steps; only the state's is per step.
import type { Curve } from "../../assembly/abi/nn.js";
import { Cell, type CellCurve, CellSetting } from "../../assembly/abi/recurrent.js";
import { recurrent } from "../../build/modules/recurrent.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { packedLayout, showShape } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { stepOf } from "../layout/regions.js";
import { zeros } from "../ndarray/create.js";
import { apply, type NDArray, type Op } from "../ndarray/ndarray.js";
import { packed, type Typed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { rangesFor } from "../ndarray/split.js";
import { copyRegion, fill, withTemporary } from "../ndarray/transfer.js";
import { add } from "../ops/elementwise/index.js";
import { concatenate, stack } from "../ops/shape/index.js";
import { engine, kernelsOf } from "../runtime/runtime.js";
import { activations } from "./activation.js";
import { checkUpTo } from "./bounds.js";
import { dense, packDense } from "./dense.js";
import { castTo, checkExactly, checkFloats, checkType, compact, packedAs, workable, workingType } from "./operands.js";

const SWAPPED = [1, 0, 2];

export interface CellActivation {
  readonly curve: Curve | CellCurve;
  readonly alpha: number;
  readonly beta: number;
}

/** A cell's name, its rows of weights for each unit, and its usual activations. */
function traitsOf(cell: Cell): { name: string; gates: number; usual: CellActivation[] } {
  const [sigmoid, tanh] = [activations.sigmoid(), activations.tanh()];
  if (cell === Cell.Lstm) return { name: "lstm", gates: 4, usual: [sigmoid, tanh, tanh] };
  return cell === Cell.Gru
    ? { name: "gru", gates: 3, usual: [sigmoid, tanh] }
    : { name: "rnn", gates: 1, usual: [tanh] };
}

export interface RecurrentOptions {
  direction?: "forward" | "reverse" | "bidirectional";
  /** Whether the batch is the first axis of the input, the states and the results. */
  batchFirst?: boolean;
  /** A bound on the size of what goes into each gate's activation. */
  clip?: number;
  /** Whether an LSTM's forget gate is one minus its input gate. */
  inputForget?: boolean;
  /** Whether a GRU's reset gate scales the product of the state with its weights, as in PyTorch, and not the state. */
  linearBeforeReset?: boolean;
  /** For each direction: that of the gates, of the candidate and of the output, as far as the cell has them. */
  activations?: readonly CellActivation[];
}

/** The products of an LSTM whose weights are not floats. `panels` are those of one direction. */
export interface Products {
  ofInput(x: NDArray, panels: NDArray, bias?: NDArray): NDArray;
  /** Inside a kernel, so all but the count of rows are addresses. */
  ofState(to: number, state: number, rows: number, panels: number): void;
}

/** All that the packed weights do not say of a layer. */
export interface Recurrent {
  readonly cell: Cell;
  readonly name: string;
  readonly gates: number;
  readonly type: TypeInfo;
  readonly directions: number;
  readonly size: number;
  readonly features: number;
  readonly reversed: boolean;
  readonly batchFirst: boolean;
  /** The `CellSetting` records of all directions. */
  readonly settings: Float64Array;
  readonly products?: Products;
}

/** In each, the first axis is the direction. A GRU's bias ends with that of the state's product for its candidate. */
export type RecurrentWeights = readonly [
  inputPanels: NDArray,
  statePanels: NDArray,
  bias?: NDArray,
  peepholes?: NDArray,
];

function settingsOf(cell: Cell, directions: number, options: RecurrentOptions): Float64Array {
  const { clip = Infinity, activations: chosen } = options;
  const { name, usual } = traitsOf(cell);
  if (!(clip >= 0)) throw new NdError("argument", `${name}: clip must not be negative, got ${show(clip)}`);
  if (chosen && chosen.length !== usual.length * directions) {
    throw new NdError("argument", `${name}: expected ${usual.length * directions} activations, got ${chosen.length}`);
  }
  const words = new Float64Array(directions * CellSetting.Words);
  for (let direction = 0; direction < directions; direction++) {
    const record = words.subarray(direction * CellSetting.Words);
    const own = chosen?.slice(usual.length * direction, usual.length * (direction + 1)) ?? usual;
    record[CellSetting.Clip] = clip;
    record[CellSetting.CouplesGates] = options.inputForget ? 1 : 0;
    record[CellSetting.ResetsProduct] = options.linearBeforeReset ? 1 : 0;
    record.set(
      own.flatMap(({ curve, alpha, beta }) => [curve, alpha, beta]),
      CellSetting.GateActivation,
    );
  }
  return words;
}

/** ONNX has a bias for the input and one for the state. They are added, but for a GRU's candidate. */
function joinBiases(cell: Cell, bias: NDArray, size: number): NDArray {
  const halves = workable(bias).reshape([bias.shape[0], 2, -1]);
  const [ofInput, ofState] = [halves.slice(":", 0), halves.slice(":", 1)];
  const sums = add(ofInput, ofState);
  if (cell !== Cell.Gru) return sums;
  const candidates = [ofInput, ofState].map((half) => half.slice(":", `${2 * size}:`));
  return workable(concatenate([sums.slice(":", `:${2 * size}`), ...candidates], { axis: 1 }));
}

/** Checks all but the two matrices, and gives the layer with its bias and peepholes as `recur` takes them. */
export function describeRecurrent(
  cell: Cell,
  type: TypeInfo,
  features: number,
  size: number,
  bias: NDArray | undefined,
  peepholes: NDArray | undefined,
  options: RecurrentOptions,
): [Recurrent, bias?: NDArray, peepholes?: NDArray] {
  const { name, gates } = traitsOf(cell);
  const { direction, batchFirst = false } = options;
  const directions = direction === "bidirectional" ? 2 : 1;
  if (bias) checkExactly(`${name}: bias`, bias, type, [directions, 2 * gates * size]);
  if (peepholes) checkExactly(`${name}: peepholes`, peepholes, type, [directions, 3 * size]);
  const settings = settingsOf(cell, directions, options);
  const reversed = direction === "reverse";
  return [
    { cell, name, gates, type, directions, size, features, reversed, batchFirst, settings },
    bias && scope(() => joinBiases(cell, bias, size)),
    peepholes && workable(peepholes),
  ];
}

/** Checks and packs the weights of ONNX's RNN, GRU or LSTM. */
export function packRecurrent(
  cell: Cell,
  w: NDArray,
  r: NDArray,
  bias?: NDArray,
  peepholes?: NDArray,
  options: RecurrentOptions = {},
): [Recurrent, RecurrentWeights] {
  const { name, gates } = traitsOf(cell);
  const directions = options.direction === "bidirectional" ? 2 : 1;
  const type = checkFloats(`${name}: w`, w);
  const size = r.layout.shape.at(-1) ?? 1;
  const features = w.layout.shape.at(-1) ?? 1;
  checkExactly(`${name}: r`, r, type, [directions, gates * size, size]);
  checkExactly(`${name}: w`, w, type, [directions, gates * size, features]);
  const [layer, ...others] = describeRecurrent(cell, type, features, size, bias, peepholes, options);
  const panelsOf = (weights: NDArray, rows = ":"): NDArray =>
    stack(Array.from({ length: directions }, (_, at) => packDense(weights.slice(at, rows).transpose())));
  const [inputPanels, statePanels] = scope(() => {
    // A GRU's candidate waits for its gates, so it has a product of its own.
    const parts = cell === Cell.Gru ? [`:${2 * size}`, `${2 * size}:`] : [":"];
    return [
      panelsOf(w),
      packedAs(
        concatenate(
          parts.map((rows) => panelsOf(r, rows)),
          { axis: 1 },
        ),
        TYPES.uint8,
      ),
    ];
  });
  return [layer, [inputPanels, statePanels, ...others]];
}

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
