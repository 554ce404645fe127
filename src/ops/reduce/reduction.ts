// The record that every reduction has: axes, one pass of the kernel, and a derivative.
import { checkBoolean, checkOptions } from "../../checks.js";
import { ALL_DTYPES, type DType, type Scalar, TYPES, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxes, SCALAR_LAYOUT, showShape } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { partsOf } from "../../layout/regions.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import { createFilled, type NDArray } from "../../ndarray/ndarray.js";
import { type Fusion, packed } from "../../ndarray/op.js";
import { fill } from "../../ndarray/transfer.js";
import type { OutOptions } from "../output.js";
import { ALL_AXES, type Axes, type AxisSet, axesOf, countOf, type Pass, reducedShape, runPass } from "./fold.js";

/** Options of any reduction, such as `max`. */
export interface ReduceOptions<D extends DType = DType> extends OutOptions<D> {
  /** The axes to reduce; all by default. */
  axis?: Axes;
  /** Keeps each reduced axis with an extent of one, so that the result broadcasts against the input. */
  keepDims?: boolean;
}

/** @internal */
export const REDUCE_OPTIONS = ["axis", "keepDims", "out"] as const;

/** @internal Checked options. */
export interface ReductionRequest {
  readonly reduced: AxisSet;
  readonly keepDims: boolean;
  readonly out: unknown;
}

/** For `sum(a, 0)`, as in NumPy, and `max(a, 25)`, as with `Math.max`. */
function notOptions(caller: string, given: number): NdError {
  const pairwise = caller === "max" || caller === "min" ? `, or use ${caller}imum to compare each element with it` : "";
  const remedy = `write { axis: ${given} } for an axis${pairwise}`;
  return new NdError("argument", `${caller}: options must be an object, got ${given}; ${remedy}`);
}

/** @internal */
export function checkReduction(
  caller: string,
  { ndim }: NDArray,
  options: ReduceOptions,
  known: readonly string[] = REDUCE_OPTIONS,
): ReductionRequest {
  if (typeof options === "number") throw notOptions(caller, options);
  const { axis, keepDims, out } = checkOptions(caller, options, known as typeof REDUCE_OPTIONS);
  const keeps = keepDims !== undefined && checkBoolean(`${caller}: keepDims`, keepDims);
  const isOfAll = axis === undefined || axis === null;
  const reduced = isOfAll ? ALL_AXES : checkAxes(caller, axis, ndim).reduce((bits, each) => bits | (1 << each), 0);
  return { reduced, keepDims: keeps, out };
}

interface Params {
  readonly reduced: AxisSet;
  readonly keepDims: boolean;
  /** Of the result. */
  readonly type: TypeInfo;
  readonly ddof: number;
}

/** @internal What the work of a call follows from. */
export interface ReductionSpec {
  readonly source: TypeInfo;
  readonly result: TypeInfo;
  /** How many elements go into each result. */
  readonly count: number;
  /** The count less the degrees of freedom that the caller takes off. */
  readonly divisor: number;
}

/** @internal What a derivative is written in. The cotangent `g` and the result `y` have the reduced axes. */
export interface ReductionContext extends ReductionSpec {
  readonly g: NDArray;
  readonly a: NDArray;
  readonly y: NDArray;
  /** The options for another reduction like this one. */
  readonly along: { readonly axis: readonly number[]; readonly keepDims: true };
}

/** @internal What tells one reduction from another. */
export interface Reducer {
  /** The result of no elements. Without it they are refused. */
  readonly empty?: Scalar;
  /** It takes complex numbers too, and reduces each part on its own. */
  readonly isLinear?: boolean;
  pass(spec: ReductionSpec): Pass;
  /** `runPass` by default. */
  readonly run?: typeof runPass;
  /** Undefined for a call that a generated loop cannot do as the kernel does. */
  fuse?(spec: ReductionSpec, axes: readonly number[]): Fusion["build"] | undefined;
  /** `g` times the derivative by each element, or undefined where that is zero wherever it exists. */
  derivative?(context: ReductionContext): NDArray | undefined;
}

/** @internal */
export type ReductionOp = Op<Params>;

function specOf(source: TypeInfo, count: number, { type, ddof }: Params): ReductionSpec {
  return { source, result: type, count, divisor: Math.max(count - ddof, 0) };
}

/** @internal float16 cannot hold a count, so derivatives are worked out in float32. */
export function widened(a: NDArray): NDArray {
  return a.type === TYPES.float16 ? a.astype("float32") : a;
}

/** @internal */
export function reductionOp(
  name: string,
  { empty, isLinear, pass, run = runPass, fuse, derivative }: Reducer,
): ReductionOp {
  const reduceReal = (caller: string, result: Region, source: Region, params: Params): void => {
    const count = countOf(source.layout.shape, params.reduced);
    if (count === 0) fill(caller, result, empty);
    else run(result, source, params.reduced, pass(specOf(source.type, count, params)));
  };
  const op: ReductionOp = {
    name,
    dtypes: isLinear ? ALL_DTYPES : undefined,
    writer: "strided",
    rule({ caller, inputs, params: { reduced, keepDims, type } }) {
      const { shape } = inputs[0].layout;
      if (empty === undefined && countOf(shape, reduced) === 0) {
        throw new NdError("shape", `${caller}: an empty axis of shape ${showShape(shape)} has no element to choose`);
      }
      return packed(type, reducedShape(shape, reduced, keepDims));
    },
    kernel({ caller, inputs, outputs, params }) {
      if (params.type.kind !== "complex") {
        reduceReal(caller, outputs[0], inputs[0], params);
        return;
      }
      const sources = partsOf(inputs[0]);
      partsOf(outputs[0]).forEach((result, part) => {
        if (part < sources.length) reduceReal(caller, result, sources[part], { ...params, type: result.type });
        else fill(caller, result, 0);
      });
    },
    shortcut(inputs, params, out) {
      const a = inputs[0];
      const isOfAll = params.reduced === ALL_AXES && !params.keepDims && a.layout.size > 0;
      if (!isOfAll || out !== undefined || a.type.kind === "complex" || params.type.kind === "complex")
        return undefined;
      const spec = specOf(a.type, a.layout.size, params);
      return createFilled(params.type, SCALAR_LAYOUT, (result) => run(result, a, ALL_AXES, pass(spec)));
    },
    fuse({ inputs: [{ type, layout }], params }) {
      if (params.type.kind === "complex") return undefined;
      const reduces = axesOf(layout.shape, params.reduced);
      const build = fuse?.(specOf(type, countOf(layout.shape, params.reduced), params), reduces);
      return build && reduces.length > 0 ? { reduces, build } : undefined;
    },
    gradient({ inputs: [a], outputs: [result], params }, [cotangent]) {
      const { shape, size } = a.layout;
      const [g, y] = [cotangent, result].map((each) => each.reshape(reducedShape(shape, params.reduced, true)));
      const along = { axis: axesOf(shape, params.reduced), keepDims: true } as const;
      const spec = specOf(a.type, countOf(shape, params.reduced), params);
      const slopes = size > 0 ? derivative?.({ ...spec, g: widened(g), a, y, along }) : undefined;
      return [slopes && (() => slopes)];
    },
  };
  return { ...op, fuse: fuse && op.fuse, gradient: derivative && op.gradient };
}

/** @internal A reduction that has only the usual options. `typeFor` gives the result's dtype from that of `a`. */
export function reduceData(
  op: ReductionOp,
  a: ArrayData,
  options: ReduceOptions,
  typeFor: (source: TypeInfo) => TypeInfo,
): NDArray {
  return withArray(`${op.name}: the array`, a, (a) =>
    reduce(op, a, checkReduction(op.name, a, options), typeFor(a.type)),
  );
}

/** @internal `a` has been checked, and `type` is the result's. */
export function reduce(op: ReductionOp, a: NDArray, request: ReductionRequest, type: TypeInfo, ddof = 0): NDArray {
  return apply(op.name, op, [a], { reduced: request.reduced, keepDims: request.keepDims, type, ddof }, request.out);
}
