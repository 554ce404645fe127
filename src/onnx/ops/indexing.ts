// Operators that choose elements by index, by rank or by condition.
import { Access } from "../../../assembly/abi/indexing.js";
import { TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, sameNumbers, showShape, sizeOf } from "../../layout/layout.js";
import { zeros } from "../../ndarray/create.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { castTo, workingType } from "../../nn/operands.js";
import { arange } from "../../ops/create/index.js";
import { add, greaterEqual, less, lessEqual, multiply, where } from "../../ops/elementwise/index.js";
import { topk } from "../../ops/order/index.js";
import { gather } from "../../ops/shape/gather.js";
import * as eager from "../../ops/shape/index.js";
import { checkIndices } from "../../ops/shape/indices.js";
import { scatterCopy } from "../../ops/shape/scatter.js";
import { ELEMENTS, type Selector, SLICES } from "../../ops/shape/selection.js";
import type { Attributes } from "../attributes.js";
import { sliceView } from "./movement.js";
import { type Inputs, integersIn, type NodeContext, type Operators, operator, type Work } from "./operator.js";

const REDUCTIONS = {
  none: Access.Put,
  add: Access.Add,
  mul: Access.Multiply,
  max: Access.Maximum,
  min: Access.Minimum,
};

/** A copy of `a` with `updates` put or folded at `indices`. Call it inside a scope. */
type Scattering = (selector: Selector, a: NDArray, indices: NDArray, updates: NDArray, axis: number) => NDArray;

/** The narrowest dtype that holds `type`, among those for which there are products and extremes by index. */
function foldingType(type: TypeInfo): TypeInfo {
  if (type.kind === "float") return workingType(type);
  return type === TYPES.uint32 ? TYPES.int64 : type.bytes < 4 ? TYPES.int32 : type;
}

function scatteringOf(attributes: Attributes): Scattering {
  const access = REDUCTIONS[attributes.choice("reduction", Object.keys(REDUCTIONS) as (keyof typeof REDUCTIONS)[])];
  return (selector, a, indices, updates, axis) => {
    const type = access > Access.Add ? foldingType(a.type) : a.type;
    const kind = { caller: "scatter", access, selector, defaultAxis: axis };
    return castTo(a.type, scatterCopy(kind, castTo(type, a), indices, updates));
  };
}

function misfit(indices: NDArray, a: NDArray): NdError {
  return new NdError("shape", `indices of shape ${showShape(indices.shape)} do not fit shape ${showShape(a.shape)}`);
}

/** The indices of the Elements operators may cover only a corner of the other axes, where NumPy would broadcast. */
function cornerFor(a: NDArray, indices: NDArray, axis: number): NDArray {
  const { shape } = a.layout;
  const along = checkAxis("axis", axis, a.ndim);
  const ends = indices.layout.shape.map((extent, each) => (each === along ? shape[each] : extent));
  if (ends.length === a.ndim && ends.every((end, each) => end <= shape[each])) {
    return sliceView(a, new Array(a.ndim).fill(0), ends);
  }
  throw misfit(indices, a);
}

function scatterElements({ attributes }: NodeContext): Work["run"] {
  const scatter = scatteringOf(attributes);
  const axis = attributes.integer("axis", 0);
  return ([a, indices, updates]) =>
    scope(() => {
      if (cornerFor(a, indices, axis).size === a.size) return scatter(ELEMENTS, a, indices, updates, axis);
      const positions = arange(a.size, { dtype: "int64" }).reshape(a.shape);
      const places = eager.takeAlongAxis(cornerFor(positions, indices, axis), indices, { axis });
      return scatter(SLICES, a.reshape([a.size]), places, updates, 0).reshape(a.shape);
    });
}

/**
 * `a` with the axes that the ND operators index made into one, and the place on it that each tuple of `indices` names.
 * The first `shared` axes of both go together.
 */
function locateSlices(
  caller: string,
  a: NDArray,
  indices: NDArray,
  shared: number,
): [slices: NDArray, places: NDArray] {
  const { shape } = a.layout;
  const tuples = indices.layout.shape.slice(0, -1);
  const depth = shared + (indices.layout.shape.at(-1) ?? Infinity);
  if (
    shared < 0 ||
    depth > a.ndim ||
    shared > tuples.length ||
    shape.slice(0, shared).some((extent, axis) => extent !== tuples[axis])
  ) {
    throw misfit(indices, a);
  }
  if (indices.type.kind !== "int") throw new NdError("dtype", `indices must be signed integers, got ${indices.dtype}`);
  const batches = arange(sizeOf(shape.slice(0, shared)), { dtype: "int32" });
  let places = eager.broadcastTo(batches.reshape(tuples.map((extent, axis) => (axis < shared ? extent : 1))), tuples);
  for (let axis = shared; axis < depth; axis++) {
    const given = indices.slice("...", axis - shared);
    checkIndices(caller, given, shape, axis);
    // The kernels refuse more slices than an int32 counts.
    const [index, extent] = [given.astype("int32"), shape[axis] | 0];
    places = add(multiply(places, extent), where(less(index, 0), add(index, extent), index));
  }
  return [a.reshape([sizeOf(shape.slice(0, depth)), ...shape.slice(depth)]), places];
}

function scatterSlices(scatter: Scattering, [a, indices, updates]: Inputs): NDArray {
  const [slices, places] = locateSlices("scatter", a, indices, 0);
  const slice = slices.layout.shape.slice(1);
  if (!sameNumbers(updates.layout.shape, [...places.layout.shape, ...slice])) {
    const expected = showShape([...places.shape, ...slice]);
    throw new NdError("shape", `updates must have shape ${expected}, got ${showShape(updates.shape)}`);
  }
  return scatter(SLICES, slices, places, updates, 0).reshape(a.shape);
}

/** As in ONNX Runtime, what a condition has past the end of the axis is ignored. */
function compression({ attributes }: NodeContext): Work["run"] {
  const axis = attributes.has("axis") ? attributes.integer("axis") : null;
  return ([a, condition]) => {
    const extent = axis === null ? a.size : a.shape[checkAxis("axis", axis, a.ndim)];
    return scope(() => eager.compress(condition.slice(`:${extent}`), a, { axis }));
  };
}

function topK(node: NodeContext): Work["run"] {
  const { attributes } = node;
  // Sorted is one of the orders that an unsorted result may have.
  attributes.ignore("sorted");
  const options = { axis: attributes.integer("axis", -1), largest: attributes.flag("largest", true) };
  const fixed = node.hasInput(1) ? undefined : attributes.integer("k");
  return ([a, count]) => {
    const { values, indices } = topk(a, fixed ?? integersIn("K", count)[0], options);
    return [values, indices];
  };
}

function triangle({ attributes }: NodeContext): Work["run"] {
  const isKept = attributes.flag("upper", true) ? greaterEqual : lessEqual;
  return ([a, k]) =>
    scope(() => {
      if (a.ndim < 2) throw new NdError("shape", `expected matrices, got shape ${showShape(a.shape)}`);
      const [rows, columns] = a.layout.shape.slice(-2).map((extent) => arange(extent, { dtype: "float64" }));
      const diagonal = add(eager.expandDims(rows, 1), k?.reshape([]) ?? 0);
      return where(isKept(columns, diagonal), a, zeros([], { dtype: a.dtype }));
    });
}

export function indexingOperators(): Operators {
  return {
    Compress: operator(9, 2, compression),
    Gather: operator(1, 2, ({ attributes }) => {
      const options = { axis: attributes.integer("axis", 0) };
      return (inputs) => eager.take(inputs[0], inputs[1], options);
    }),
    GatherElements: operator(11, 2, ({ attributes }) => {
      const axis = attributes.integer("axis", 0);
      return ([a, indices]) => scope(() => eager.takeAlongAxis(cornerFor(a, indices, axis), indices, { axis }));
    }),
    GatherND: operator(11, 2, ({ attributes }) => {
      const shared = attributes.integer("batch_dims", 0);
      return ([a, indices]) =>
        scope(() => gather("gather", ...locateSlices("gather", a, indices, shared), { selector: SLICES, axis: 0 }));
    }),
    NonZero: operator(9, 1, () => (inputs) => scope(() => eager.argwhere(inputs[0]).transpose())),
    Scatter: operator(9, 3, scatterElements),
    ScatterElements: operator(11, 3, scatterElements),
    ScatterND: operator(11, 3, ({ attributes }) => {
      const scatter = scatteringOf(attributes);
      return (inputs) => scope(() => scatterSlices(scatter, inputs));
    }),
    TopK: operator(1, [1, 2], topK, 2),
    Trilu: operator(14, [1, 2], triangle),
  };
}
