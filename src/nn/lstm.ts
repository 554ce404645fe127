// Long short-term memory. The input's share of the gates is one product for all steps; only the state's is per step.
import { CellSetting } from "../../assembly/abi/nn.js";
import { layers as layerKernels } from "../../build/modules/layers.js";
import { TYPES, type TypeInfo } from "../dtype.js";
import { NdError, show } from "../errors.js";
import { packedLayout, showShape } from "../layout/layout.js";
import { array, zeros } from "../ndarray/create.js";
import { NDArray } from "../ndarray/ndarray.js";
import { scope } from "../ndarray/scope.js";
import { add } from "../ops/elementwise/index.js";
import { kernelsOf } from "../runtime/runtime.js";
import { type Activation, curveOf } from "./activation.js";
import { Dense } from "./dense.js";
import {
  checkExactly,
  checkFloats,
  checkType,
  Layer,
  narrowTo,
  packedAs,
  packedIfGiven,
  workingType,
} from "./operands.js";

const ACTIVATIONS: readonly Activation[] = [{ kind: "sigmoid" }, { kind: "tanh" }, { kind: "tanh" }];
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
  activations?: readonly Activation[];
}

/** The `CellSetting` records of all directions. */
function settingsOf(directions: number, { clip = Infinity, inputForget, activations }: LstmOptions): NDArray {
  if (!(clip >= 0)) throw new NdError("argument", `lstm: clip must not be negative, got ${show(clip)}`);
  if (activations && activations.length !== 3 * directions) {
    throw new NdError("argument", `lstm: expected ${3 * directions} activations, got ${activations.length}`);
  }
  const words = new Float64Array(directions * CellSetting.Words);
  for (let direction = 0; direction < directions; direction++) {
    const record = words.subarray(direction * CellSetting.Words);
    const [gate, candidate, output] = activations?.slice(3 * direction) ?? ACTIVATIONS;
    record[CellSetting.Clip] = clip;
    record[CellSetting.CouplesGates] = inputForget ? 1 : 0;
    record.set(curveOf(gate), CellSetting.GateActivation);
    record.set(curveOf(candidate), CellSetting.CandidateActivation);
    record.set(curveOf(output), CellSetting.OutputActivation);
  }
  return array(words);
}

function checkLengths(lengths: NDArray, batch: number, steps: number): Int32Array {
  const values = checkExactly("lstm: sequenceLengths", lengths, TYPES.int32, [batch]).toTypedArray() as Int32Array;
  const wrong = values.find((length) => length < 0 || length > steps);
  if (wrong === undefined) return values;
  throw new NdError("argument", `lstm: a sequence's length must be from 0 to ${steps}, got ${wrong}`);
}

/** ONNX's LSTM, with its weights packed once. */
export class Lstm extends Layer<{ inputs: Dense[]; recurrences: Dense[]; settings: NDArray; peepholes?: NDArray }> {
  private readonly type: TypeInfo;
  private readonly size: number;
  private readonly features: number;
  private readonly reversed: boolean;
  private readonly batchFirst: boolean;

  constructor(w: NDArray, r: NDArray, bias?: NDArray, peepholes?: NDArray, options: LstmOptions = {}) {
    const { direction } = options;
    const directions = direction === "bidirectional" ? 2 : 1;
    const type = checkFloats("lstm: w", w);
    const size = checkType("lstm: r", r, type).layout.shape.at(-1) ?? 1;
    const features = w.layout.shape.at(-1) ?? 1;
    checkExactly("lstm: r", r, type, [directions, 4 * size, size]);
    checkExactly("lstm: w", w, type, [directions, 4 * size, features]);
    super(() => {
      const halves = packedIfGiven("lstm: bias", bias, type, [directions, 8 * size])?.reshape([directions, 2, -1]);
      const biases = halves && add(halves.slice(":", 0), halves.slice(":", 1));
      const layersOf = (weights: NDArray, offsets?: NDArray): Dense[] => {
        const all = packedAs(weights, workingType(type));
        return Array.from({ length: directions }, (_, at) => new Dense(all.slice(at).transpose(), offsets?.slice(at)));
      };
      return {
        inputs: layersOf(w, biases),
        recurrences: layersOf(r),
        settings: settingsOf(directions, options),
        peepholes: packedIfGiven("lstm: peepholes", peepholes, type, [directions, 3 * size]),
      };
    });
    this.type = type;
    this.size = size;
    this.features = features;
    this.reversed = direction === "reverse";
    this.batchFirst = options.batchFirst === true;
  }

  /** Past the end of a sequence, `y` is zero and the states stay as they are. */
  run(
    x: NDArray,
    sequenceLengths?: NDArray,
    initialH?: NDArray,
    initialC?: NDArray,
  ): [y: NDArray, h: NDArray, c: NDArray] {
    const { type, size, batchFirst } = this;
    const { shape } = checkType("lstm: x", x, type).layout;
    if (shape.length !== 3 || shape[2] !== this.features) {
      throw new NdError(
        "shape",
        `lstm: x must have 3 axes and ${this.features} features, got shape ${showShape(shape)}`,
      );
    }
    const steps = shape[batchFirst ? 1 : 0];
    const batch = shape[batchFirst ? 0 : 1];
    const directions = this.parts.inputs.length;
    const working = workingType(type);

    return scope(() => {
      const lengths = sequenceLengths && array(checkLengths(sequenceLengths, batch, steps));
      const stateOf = (what: string, initial: NDArray | undefined): NDArray => {
        if (!initial) return zeros([directions, batch, size], { dtype: working.name });
        checkExactly(what, initial, type, batchFirst ? [batch, directions, size] : [directions, batch, size]);
        return (batchFirst ? initial.transpose(SWAPPED) : initial).copyAs(working, "c");
      };
      const h = stateOf("lstm: initialH", initialH);
      const c = stateOf("lstm: initialC", initialC);
      const input = packedAs(batchFirst ? x.transpose(SWAPPED) : x, working);
      const yShape = [steps, directions, batch, size];
      const y = lengths ? zeros(yShape, { dtype: working.name }) : NDArray.allocate(working, packedLayout(yShape));
      if (y.size > 0) this.sweep(input, lengths, y, h, c);
      const result = (values: NDArray, axes: readonly number[]): NDArray =>
        batchFirst ? values.transpose(axes).copyAs(type, "c") : narrowTo(type, values);
      return [result(y, [2, 0, 1, 3]), result(h, SWAPPED), result(c, SWAPPED)];
    });
  }

  /** The arrays are packed, of the working type, and never have the batch first. Call it inside a scope. */
  private sweep(x: NDArray, lengths: NDArray | undefined, y: NDArray, h: NDArray, c: NDArray): void {
    const { inputs, recurrences, settings, peepholes } = this.parts;
    const [steps, directions, batch, size] = y.layout.shape;
    const addresses = inputs.flatMap((layer, at) => [layer.run(x).address, recurrences[at].packedAddress]);
    const layers = array(Uint32Array.from(addresses));
    // biome-ignore format: the counts, what is read, what is written
    kernelsOf(layerKernels).sweepSequences(
      x.type.code, steps, directions, batch, size, Number(this.reversed),
      layers.address, lengths?.address ?? 0, settings.address, peepholes?.address ?? 0,
      y.address, h.address, c.address,
    );
  }
}
