// NumPy's products of two arrays other than `matmul`.
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import type { DType } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkAxis, conflictError, type Integer, sameNumbers, showShape } from "../../layout/layout.js";
import { withArrays } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { type OutOptions, outOf } from "../output.js";
import { promoteTypes } from "../promote.js";
import { contract, deliver } from "./contract.js";
import { multiplyAs } from "./matmul.js";

/** Options of `tensordot`. */
export interface TensordotOptions<D extends DType = DType> extends OutOptions<D> {
  /**
   * The axes to sum over. A number, 2 by default, pairs that many last axes of `a` with the first axes of `b`. A pair
   * lists the axes of `a` and those of `b`.
   */
  axes?: Integer | readonly [Integer | readonly Integer[], Integer | readonly Integer[]];
}

function sumOver(caller: string, a: NDArray, aAxes: number[], b: NDArray, bAxes: number[], out: unknown): NDArray {
  const [aExtents, bExtents] = [aAxes.map((axis) => a.shape[axis]), bAxes.map((axis) => b.shape[axis])];
  if (!sameNumbers(aExtents, bExtents)) {
    const [left, right] = [
      `${showShape(aAxes)} of shape ${showShape(a.shape)}`,
      `${showShape(bAxes)} of shape ${showShape(b.shape)}`,
    ];
    const message = `${caller}: axes ${left} do not match axes ${right}`;
    if (aAxes.length !== bAxes.length) throw new NdError("shape", message);
    const odd = aExtents.findIndex((extent, pair) => extent !== bExtents[pair]);
    throw conflictError(message, aExtents[odd], bExtents[odd]);
  }
  const aLabels = a.shape.map((_, axis) => axis);
  const bLabels = b.shape.map((_, axis) => aAxes[bAxes.indexOf(axis)] ?? a.ndim + axis);
  const kept = [...aLabels, ...bLabels].filter((label) => !aAxes.includes(label));
  return scope(() => {
    const type = promoteTypes(a.type, b.type);
    const product = contract(caller, type, { array: a, labels: aLabels }, { array: b, labels: bLabels }, kept);
    return deliver(caller, product, kept, out);
  });
}

/**
 * NumPy's `dot`: `matmul` for vectors and matrices, and `multiply` if either has no axes. With more axes it sums over
 * the last of `a` and the last but one of `b`, and keeps all the others, where `matmul` would broadcast them.
 */
export function dot<A extends ArrayData, B extends ArrayData, D extends DType = CommonOf<A, B>>(
  a: A,
  b: B,
  options: OutOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("dot", extra);
  return withArrays("dot", { a, b }, (a, b) => {
    const out = outOf("dot", options);
    if (a.ndim === 0 || b.ndim === 0) return sumOver("dot", a, [], b, [], out);
    if (a.ndim === 1 || b.ndim <= 2) return multiplyAs("dot", promoteTypes(a.type, b.type), a, b, out);
    return sumOver("dot", a, [a.ndim - 1], b, [b.ndim - 2], out);
  });
}

/** The matrix of every element of `a` times every element of `b`, each read in row-major order. */
export function outer<A extends ArrayData, B extends ArrayData, D extends DType = CommonOf<A, B>>(
  a: A,
  b: B,
  options: OutOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("outer", extra);
  return withArrays("outer", { a, b }, (a, b) => {
    const out = outOf("outer", options);
    using column = a.reshape(a.size);
    using row = b.reshape(b.size);
    return sumOver("outer", column, [], row, [], out);
  });
}

function checkSummedAxes(axes: unknown, rank: number): number[] {
  const checked = Array.from(Array.isArray(axes) ? axes : [axes], (axis) => checkAxis("tensordot", axis, rank));
  if (new Set(checked).size === checked.length) return checked;
  throw new NdError("index", `tensordot: an axis is repeated in ${show(axes)}`);
}

/** Sums products over pairs of axes. The result has the other axes of `a`, and then the other axes of `b`. */
export function tensordot<A extends ArrayData, B extends ArrayData, D extends DType = CommonOf<A, B>>(
  a: A,
  b: B,
  options: TensordotOptions<D> = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("tensordot", extra);
  return withArrays("tensordot", { a, b }, (a, b) => {
    const { axes = 2, out } = checkOptions("tensordot", options, ["axes", "out"]);
    if (Array.isArray(axes) && axes.length === 2) {
      return sumOver("tensordot", a, checkSummedAxes(axes[0], a.ndim), b, checkSummedAxes(axes[1], b.ndim), out);
    }
    const count = checkInteger("tensordot: axes, unless a pair,", axes, 0, Math.min(a.ndim, b.ndim));
    const first = Array.from({ length: count }, (_, axis) => axis);
    const last = first.map((axis) => a.ndim - count + axis);
    return sumOver("tensordot", a, last, b, first, out);
  });
}
