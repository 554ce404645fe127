// The settings of a recurrent layer, and the packing of its weights.
import type { Curve } from "../../assembly/abi/nn.js";
import { Cell, type CellCurve, CellSetting } from "../../assembly/abi/recurrent.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError, show } from "../errors.js";
import type { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { add } from "../ops/elementwise/index.js";
import { concatenate, stack } from "../ops/shape/index.js";
import { activations } from "./activation.js";
import { packDense } from "./dense.js";
import { checkExactly, checkFloats, packedAs, workable } from "./operands.js";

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
