// The call of the reduction kernel, on plain regions.
import { BLOCK_BYTES, Finish, Fold } from "../../../assembly/abi/reduce.js";
import { reductions } from "../../../build/modules/reductions.js";
import { type Scalar, TYPES, type TypeInfo } from "../../dtype.js";
import { type Integer, Layout, packedLayout } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { readElement } from "../../ndarray/elements.js";
import { withTemporary } from "../../ndarray/transfer.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";

/** One axis or several, each counted from either end. `null` is all of them. */
export type Axes = Integer | readonly Integer[] | null;

/** @internal One bit for each reduced axis. */
export type AxisSet = number;

/** @internal */
export const ALL_AXES: AxisSet = -1;

/** @internal */
export function hasAxis(reduced: AxisSet, axis: number): boolean {
  return ((reduced >> axis) & 1) === 1;
}

/** @internal */
export function axesOf(shape: readonly number[], reduced: AxisSet): number[] {
  return [...shape.keys()].filter((axis) => hasAxis(reduced, axis));
}

/** @internal How many elements go into each result. */
export function countOf(shape: readonly number[], reduced: AxisSet): number {
  let count = 1;
  for (let axis = 0; axis < shape.length; axis++) if (hasAxis(reduced, axis)) count *= shape[axis];
  return count;
}

/** @internal */
export function reducedShape(shape: readonly number[], reduced: AxisSet, keepDims: boolean): number[] {
  const result: number[] = [];
  for (let axis = 0; axis < shape.length; axis++) {
    if (!hasAxis(reduced, axis)) result.push(shape[axis]);
    else if (keepDims) result.push(1);
  }
  return result;
}

/** @internal The float type in which results of `type` are worked out. */
export function workingFloat(type: TypeInfo): TypeInfo {
  return type === TYPES.float32 || type === TYPES.float16 ? TYPES.float32 : TYPES.float64;
}

/** @internal The type in which elements of `type` are compared. */
export function comparedAs(type: TypeInfo): TypeInfo {
  return type === TYPES.float16 ? TYPES.float32 : type;
}

/** @internal One traversal of the input. */
export interface Pass {
  readonly fold: Fold;
  /** The type that elements are cast to and folded in. */
  readonly type: TypeInfo;
  readonly finish?: Finish;
  readonly divisor?: number;
  /** The fold that gives each result its center first. A sum stands for the mean. */
  readonly about?: Fold;
}

/** A region of the result's shape, with or without the reduced axes, broadcast to the input's `shape`. */
function spread({ address, type, layout }: Region, shape: readonly number[], reduced: AxisSet): Region {
  const keepsDims = layout.shape.length === shape.length;
  const strides = shape.slice();
  for (let axis = 0, next = 0; axis < shape.length; axis++) {
    strides[axis] = hasAxis(reduced, axis) ? 0 : layout.strides[next];
    if (keepsDims || !hasAxis(reduced, axis)) next++;
  }
  return { address, type, layout: new Layout(shape, strides, "c") };
}

/** A region of no memory, whose addresses count the reduced elements in row-major order. */
function positionsOf(shape: readonly number[], reduced: AxisSet): Region {
  const strides = shape.slice();
  for (let axis = shape.length - 1, stride = 1; axis >= 0; axis--) {
    strides[axis] = hasAxis(reduced, axis) ? stride : 0;
    if (hasAxis(reduced, axis)) stride *= shape[axis];
  }
  return { address: 0, type: TYPES.uint8, layout: new Layout(shape, strides, "c") };
}

/** @internal Fills `destination`, which has the result's shape and is apart from `source`. Both have elements. */
export function runPass(destination: Region, source: Region, reduced: AxisSet, pass: Pass): void {
  const { fold, type, finish = Finish.None, divisor = 1, about = Fold.None } = pass;
  const { shape, size, isContiguous } = source.layout;
  const isOneRun = destination.layout.size === 1 && isContiguous && size * type.bytes <= BLOCK_BYTES;
  if (isOneRun && about === Fold.None && source.type === type && destination.type === type) {
    kernelsOf(reductions).reduceRun(destination.address, source.address, size, fold, type.code, finish, divisor);
    return;
  }
  const operands = [source, spread(destination, shape, reduced)];
  if (fold === Fold.FindFirst) operands.push(positionsOf(shape, reduced));
  kernelsOf(reductions).reduce(engine().plan(operands), fold, about, type.code, finish, divisor);
}

/** @internal Lends `use` the results of a pass as `type`, packed and with the reduced axes kept. */
export function withFolded<T>(
  type: TypeInfo,
  source: Region,
  reduced: AxisSet,
  pass: Pass,
  use: (results: Region) => T,
): T {
  return withTemporary(type, packedLayout(reducedShape(source.layout.shape, reduced, true)), (results) => {
    runPass(results, source, reduced, pass);
    return use(results);
  });
}

/** @internal The least and greatest of one or more elements. */
export function rangeOf(source: Region): [Scalar, Scalar] {
  const type = comparedAs(source.type);
  return withTemporary(type, packedLayout([]), (extreme) => {
    const [least, greatest] = [Fold.Min, Fold.Max].map((fold) => {
      runPass(extreme, source, ALL_AXES, { fold, type });
      return readElement(type, extreme.address) as Scalar;
    });
    return [least, greatest];
  });
}
