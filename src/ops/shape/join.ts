// Several arrays into one.

import { checkNoMore, checkOptions } from "../../checks.js";
import { ALL_DTYPES, castsWithinKind, checkDType, type DType, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { checkAxis, conflictError, type Integer, type Layout, showShape, sizeOf } from "../../layout/layout.js";
import { rangeAlong } from "../../layout/regions.js";
import { reshapeLayout } from "../../layout/views.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed, type Typed } from "../../ndarray/op.js";
import { copyRegion } from "../../ndarray/transfer.js";
import { withList } from "../arguments.js";
import type { OutOptions } from "../output.js";
import { resultType } from "../promote.js";

/** Options of the functions that join arrays, such as `stack`. */
export interface JoinOptions<D extends DType = DType> extends OutOptions<D> {
  /** The axis to join along; the first by default. */
  axis?: Integer;
  /** The dtype of the result; by default that of `out`, or the one that holds all the inputs. */
  dtype?: D;
}

/** Options of `concatenate`. */
export interface ConcatenateOptions<D extends DType = DType> extends Omit<JoinOptions<D>, "axis"> {
  /**
   * The axis to join along; the first by default. With `null` each array's elements are taken in row-major order, as
   * one axis.
   */
  axis?: Integer | null;
}

const JOIN_OPTIONS = ["axis", "dtype", "out"] as const;

function joinedType(caller: string, parts: readonly NDArray[], { dtype, out }: ConcatenateOptions): TypeInfo {
  const common = resultType(parts);
  const type = dtype === undefined ? (out?.type ?? common) : checkDType(caller, dtype);
  if (!castsWithinKind(common, type)) {
    throw new NdError("dtype", `${caller}: dtype ${type.name} cannot hold elements of ${common.name}`);
  }
  return type;
}

type Shape = readonly number[];

/** The shape under which a part is joined: its own, that with axes of one added, or flat. */
type Lift = (shape: Shape) => Shape;

/** Throws what `describe` says unless the shapes agree along every axis but `free`. */
function checkAgree(shape: Shape, first: Shape, free: number | undefined, describe: () => string): void {
  if (shape.length !== first.length) throw new NdError("shape", describe());
  const odd = shape.findIndex((extent, axis) => axis !== free && extent !== first[axis]);
  if (odd >= 0) throw conflictError(describe(), shape[odd], first[odd]);
}

/** @internal The shape of `parts`, lifted, one after another along `axis`. It throws if they do not fit. */
export function joinedShape(caller: string, parts: readonly Typed[], axis: number, lift: Lift): number[] {
  const first = lift(parts[0].layout.shape);
  let extent = 0;
  parts.forEach(({ layout }, index) => {
    const shape = lift(layout.shape);
    checkAgree(shape, first, axis, () => {
      const shapes = `shape ${showShape(shape)}, and item 0 has ${showShape(first)}`;
      return `${caller}: item ${index} has ${shapes}; they may differ only along axis ${axis}`;
    });
    extent += shape[axis];
  });
  return first.with(axis, extent);
}

const concatenateOp: Op<{ readonly type: TypeInfo; readonly axis: number; readonly lift: Lift }> = {
  name: "concatenate",
  dtypes: ALL_DTYPES,
  writer: "strided",
  rule: ({ caller, inputs, params: { type, axis, lift } }) => packed(type, joinedShape(caller, inputs, axis, lift)),
  kernel({ caller, inputs, outputs: [joined], params: { axis, lift } }) {
    let start = 0;
    for (const part of inputs) {
      const { shape } = part.layout;
      const lifted = lift(shape);
      const { address, type, layout } = rangeAlong(joined, axis, start, lifted[axis]);
      // Strides can always undo a lift.
      const place = lifted === shape ? layout : (reshapeLayout(layout, shape) as Layout);
      copyRegion(caller, { address, type, layout: place }, part);
      start += lifted[axis];
    }
  },
  // dpart = the range of g that the part filled
  gradient({ inputs, params: { axis, lift } }, [g]) {
    const before = Array<string>(axis).fill(":");
    let end = 0;
    return inputs.map(({ layout: { shape } }) => {
      const start = end;
      end += lift(shape)[axis];
      const range = `${start}:${end}`;
      return () => g.slice(...before, range).reshape(shape);
    });
  },
};

function join(caller: string, parts: NDArray[], axis: number, lift: Lift, options: ConcatenateOptions): NDArray {
  return apply(caller, concatenateOp, parts, { type: joinedType(caller, parts, options), axis, lift }, options.out);
}

/** Joins arrays along an axis that they have. Their other extents must agree. */
export function concatenate<const Items extends readonly ArrayData[], D extends DType = CommonOf<Items[number]>>(
  arrays: Items,
  options: ConcatenateOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("concatenate", extra);
  return withList("concatenate", arrays, (parts) => {
    const { axis = 0 } = checkOptions("concatenate", options, JOIN_OPTIONS);
    if (axis === null) return join("concatenate", parts, 0, (shape) => [sizeOf(shape)], options);
    return join("concatenate", parts, checkAxis("concatenate", axis, parts[0].ndim), (shape) => shape, options);
  });
}

/** Joins arrays of one shape along a new axis. */
export function stack<const Items extends readonly ArrayData[], D extends DType = CommonOf<Items[number]>>(
  arrays: Items,
  options: JoinOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("stack", extra);
  return withList("stack", arrays, (parts) => {
    const { shape } = parts[0].layout;
    const { axis = 0 } = checkOptions("stack", options, JOIN_OPTIONS);
    const place = checkAxis("stack", axis, shape.length + 1);
    parts.forEach(({ layout }, index) => {
      const describe = (): string =>
        `stack: item ${index} has shape ${showShape(layout.shape)}, but item 0 has ${showShape(shape)}`;
      checkAgree(layout.shape, shape, undefined, describe);
    });
    const lifted = shape.toSpliced(place, 0, 1);
    return join("stack", parts, place, () => lifted, options);
  });
}

function atLeast(rank: number, shape: Shape): Shape {
  return shape.length < rank ? atLeast(rank, [1, ...shape]) : shape;
}

/** Joins arrays along the first axis, taking vectors as rows. */
export function vstack<const Items extends readonly ArrayData[], D extends DType = CommonOf<Items[number]>>(
  arrays: Items,
  options: Omit<JoinOptions<D>, "axis"> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("vstack", extra);
  return withList("vstack", arrays, (parts) =>
    join("vstack", parts, 0, (shape) => atLeast(2, shape), checkOptions("vstack", options, ["dtype", "out"])),
  );
}

/** Joins arrays along the second axis, or vectors end to end. */
export function hstack<const Items extends readonly ArrayData[], D extends DType = CommonOf<Items[number]>>(
  arrays: Items,
  options: Omit<JoinOptions<D>, "axis"> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("hstack", extra);
  return withList("hstack", arrays, (parts) => {
    const axis = parts[0].ndim > 1 ? 1 : 0;
    return join("hstack", parts, axis, (shape) => atLeast(1, shape), checkOptions("hstack", options, ["dtype", "out"]));
  });
}
