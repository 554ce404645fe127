// Long short-term memory. The input's share of the gates is one product for all steps; only the state's is per step.
import { CellSetting } from "../../assembly/abi/nn.js";
import { layers } from "../../build/modules/layers.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { packedLayout, showShape } from "../layout/layout.js";
import type { Region } from "../layout/overlap.js";
import { zeros } from "../ndarray/create.js";
import { apply, type NDArray, type Op } from "../ndarray/ndarray.js";
import { packed, type Typed } from "../ndarray/op.js";
import { scope } from "../ndarray/scope.js";
import { copyRegion, exportRegion, fill, withTemporary } from "../ndarray/transfer.js";
import { add } from "../ops/elementwise/index.js";
import { stack } from "../ops/shape/index.js";
import { engine, kernelsOf } from "../runtime/runtime.js";
import { activations, type Epilogue } from "./activation.js";
import { dense, packDense } from "./dense.js";
import { castTo, checkExactly, checkFloats, checkType, given, packedAs, workable, workingType } from "./operands.js";

const SWAPPED = [1, 0, 2];

export interface LstmOptions {
  direction?: "forward" | "reverse" | "bidirectional";
  /** Whether the batch is the first axis of the input, the states and the results. */
  batchFirst?: boolean;
  /** A bound on the size of what goes into each gate's activation. */
  clip?: number;
  /** Whether the forget gate is one minus the input gate. */
  inputForget?: boolean;
  /** For each direction: that of the gates, of the candidate and of the output. */
  activations?: readonly Epilogue[];
}

/** All that the packed weights do not say of a layer. */
export interface Lstm {
  readonly type: TypeInfo;
  readonly directions: number;
  readonly size: number;
  readonly features: number;
  readonly reversed: boolean;
  readonly batchFirst: boolean;
  /** The `CellSetting` records of all directions. */
  readonly settings: Float64Array;
}

/** In each, the first axis is the direction. */
export type LstmWeights = readonly [inputPanels: NDArray, statePanels: NDArray, bias?: NDArray, peepholes?: NDArray];

function settingsOf(
  directions: number,
  { clip = Infinity, inputForget, activations: chosen }: LstmOptions,
): Float64Array {
  if (!(clip >= 0)) throw new NdError("argument", `lstm: clip must not be negative, got ${show(clip)}`);
  if (chosen && chosen.length !== 3 * directions) {
    throw new NdError("argument", `lstm: expected ${3 * directions} activations, got ${chosen.length}`);
  }
  const usual = [activations.sigmoid(), activations.tanh(), activations.tanh()];
  const words = new Float64Array(directions * CellSetting.Words);
  for (let direction = 0; direction < directions; direction++) {
    const record = words.subarray(direction * CellSetting.Words);
    const [gate, candidate, output] = (chosen?.slice(3 * direction) ?? usual).map(({ curve, alpha, beta }) => [
      curve,
      alpha,
      beta,
    ]);
    record[CellSetting.Clip] = clip;
    record[CellSetting.CouplesGates] = inputForget ? 1 : 0;
    record.set(gate, CellSetting.GateActivation);
    record.set(candidate, CellSetting.CandidateActivation);
    record.set(output, CellSetting.OutputActivation);
  }
  return words;
}

/** Checks and packs the weights of ONNX's LSTM. */
export function packLstm(
  w: NDArray,
  r: NDArray,
  bias?: NDArray,
  peepholes?: NDArray,
  options: LstmOptions = {},
): [Lstm, LstmWeights] {
  const { direction, batchFirst = false } = options;
  const directions = direction === "bidirectional" ? 2 : 1;
  const type = checkFloats("lstm: w", w);
  const size = checkType("lstm: r", r, type).layout.shape.at(-1) ?? 1;
  const features = w.layout.shape.at(-1) ?? 1;
  checkExactly("lstm: r", r, type, [directions, 4 * size, size]);
  checkExactly("lstm: w", w, type, [directions, 4 * size, features]);
  if (bias) checkExactly("lstm: bias", bias, type, [directions, 8 * size]);
  if (peepholes) checkExactly("lstm: peepholes", peepholes, type, [directions, 3 * size]);
  const settings = settingsOf(directions, options);
  const panelsOf = (weights: NDArray): NDArray =>
    stack(Array.from({ length: directions }, (_, at) => packDense(weights.slice(at).transpose())));
  const weights = scope((): LstmWeights => {
    const halves = bias && workable(bias).reshape([directions, 2, -1]);
    const biases = halves && add(halves.slice(":", 0), halves.slice(":", 1));
    return [panelsOf(w), panelsOf(r), biases, peepholes && workable(peepholes)];
  });
  return [{ type, directions, size, features, reversed: direction === "reverse", batchFirst, settings }, weights];
}

function checkLengths(lengths: Region, steps: number): void {
  const wrong = (exportRegion(lengths) as Int32Array).find((length) => length < 0 || length > steps);
  if (wrong === undefined) return;
  throw new NdError("argument", `lstm: a sequence's length must be from 0 to ${steps}, got ${wrong}`);
}

/** Lends `use` the settings, and a table of each direction's `addresses`, in linear memory. */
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

/**
 * The inputs are the two initial states and the state's panels; for each direction the input's share of the gates; and
 * perhaps the lengths and the peepholes. None has the batch first, and nor has any result.
 */
const sweepOp: Op<Lstm & { readonly hasLengths: boolean }, readonly Typed[]> = {
  name: "lstm",
  checksElements: true,
  rule({ inputs: [{ type, layout }, , , gates] }) {
    const { shape } = layout;
    return [packed(type, [gates.layout.shape[0], ...shape]), packed(type, shape), packed(type, shape)];
  },
  kernel({ caller, inputs: [initialH, initialC, panels, ...rest], outputs: [y, h, c], params }) {
    const [steps, directions, batch, size] = y.layout.shape;
    const gates = rest.splice(0, directions);
    const lengths = params.hasLengths ? rest.shift() : undefined;
    const [peepholes] = rest;
    if (lengths) {
      checkLengths(lengths, steps);
      fill(caller, y, 0);
    }
    copyRegion(caller, h, initialH);
    copyRegion(caller, c, initialC);
    if (y.layout.size === 0) return;
    const addresses = gates.flatMap(({ address }, at) => [address, panels.address + at * panels.layout.shape[1]]);
    withRecords(params.settings, addresses, (settings, table) =>
      // biome-ignore format: the counts, what is read, what is written
      kernelsOf(layers).sweepSequences(
        y.type.code, steps, directions, batch, size, Number(params.reversed),
        table, lengths?.address ?? 0, settings, peepholes?.address ?? 0,
        y.address, h.address, c.address,
      ),
    );
  },
};

/** ONNX's LSTM. Past the end of a sequence, `y` is zero and the states stay as they are. */
export function lstm(
  layer: Lstm,
  [inputPanels, statePanels, bias, peepholes]: LstmWeights,
  x: NDArray,
  sequenceLengths?: NDArray,
  initialH?: NDArray,
  initialC?: NDArray,
): [y: NDArray, h: NDArray, c: NDArray] {
  const { type, directions, size, features, batchFirst } = layer;
  const { shape } = checkType("lstm: x", x, type).layout;
  if (shape.length !== 3 || shape[2] !== features) {
    throw new NdError("shape", `lstm: x must have 3 axes and ${features} features, got shape ${showShape(shape)}`);
  }
  const batch = shape[batchFirst ? 0 : 1];
  const working = workingType(type);
  const stateOf = (what: string, initial: NDArray | undefined): NDArray => {
    if (!initial) return zeros([directions, batch, size], { dtype: working.name });
    checkExactly(what, initial, type, batchFirst ? [batch, directions, size] : [directions, batch, size]);
    return castTo(working, batchFirst ? initial.transpose(SWAPPED) : initial);
  };
  const resultOf = (values: NDArray, axes: readonly number[]): NDArray =>
    batchFirst ? values.transpose(axes).copyAs(type, "c") : castTo(type, values);

  return scope(() => {
    const lengths =
      sequenceLengths &&
      packedAs(checkExactly("lstm: sequenceLengths", sequenceLengths, TYPES.int32, [batch]), TYPES.int32);
    const states = [stateOf("lstm: initialH", initialH), stateOf("lstm: initialC", initialC)];
    const input = workable(batchFirst ? x.transpose(SWAPPED) : x);
    const projection = { type: working, depth: features, columns: 4 * size };
    const gates = Array.from({ length: directions }, (_, at) =>
      dense(projection, input, inputPanels.slice(at), bias?.slice(at)),
    );
    const inputs = given(...states, statePanels, ...gates, lengths, peepholes);
    const [y, h, c] = apply("lstm", sweepOp, inputs, { ...layer, hasLengths: lengths !== undefined });
    return [resultOf(y, [2, 0, 1, 3]), resultOf(h, SWAPPED), resultOf(c, SWAPPED)];
  });
}
