// Products of vectors, and the Kronecker product.

import { linalg } from "../../../build/modules/linalg.js";
import { checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { checkAxis, conflictError, type Integer, sameNumbers } from "../../layout/layout.js";
import { broadcastShapes } from "../../layout/views.js";
import { apply, type Op } from "../../ndarray/apply.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed, type Typed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { kernelsOf } from "../../runtime/runtime.js";
import { conj } from "../complex/parts.js";
import { complexComposite } from "../composite.js";
import { multiply, subtract } from "../elementwise/table.js";
import { stack } from "../shape/join.js";
import { moveaxis } from "../shape/views.js";
import { einsum } from "./einsum.js";
import { dot, tensordot } from "./products.js";

/** Whether the kernels for points and directions take these: packed floats of one shape, with 2 to 4 in a vector. */
function arePoints(a: Typed, b: Typed): boolean {
  const { shape } = a.layout;
  const length = shape[shape.length - 1];
  const areFloats = a.type === b.type && (a.type === TYPES.float64 || a.type === TYPES.float32);
  const arePacked = a.layout.isPackedIn("c") && b.layout.isPackedIn("c");
  return areFloats && arePacked && length >= 2 && length <= 4 && sameNumbers(shape, b.layout.shape);
}

const crossOp: Op = {
  name: "cross",
  rule: ({ inputs: [a] }) => packed(a.type, a.layout.shape),
  kernel: ({ inputs: [a, b], outputs: [{ type, layout, address }] }) =>
    kernelsOf(linalg).crossVectors(type.code, layout.size / 3, address, a.address, b.address),
  // da = b × g, and db = g × a
  gradient: ({ inputs: [a, b] }, [g]) => [() => cross(b, g), () => cross(g, a)],
};

const vecdotOp: Op = {
  name: "vecdot",
  rule: ({ inputs: [a] }) => packed(a.type, a.layout.shape.slice(0, -1)),
  kernel: ({ inputs: [a, b], outputs: [{ type, layout, address }] }) =>
    kernelsOf(linalg).dotVectors(type.code, layout.size, address, a.address, b.address, a.layout.size / layout.size),
  // da = g b, and db = g a
  gradient: ({ inputs: [a, b] }, [g]) => [b, a].map((other) => () => multiply(g.slice("...", null), other)),
};

function conjugated(a: NDArray): NDArray {
  return a.type.kind === "complex" ? conj(a) : a;
}

/** Views with the vectors along the last axis, whose other axes broadcast. */
function vectorsOf(caller: string, a: NDArray, b: NDArray, axis: unknown): NDArray[] {
  const both = [a, b].map((each): NDArray => moveaxis(each, checkAxis(caller, axis, each.ndim), -1));
  const [one, other] = both.map(({ layout }) => layout.shape[layout.shape.length - 1]);
  if (one !== other) throw conflictError(`${caller}: the vectors have ${one} and ${other} elements`, one, other);
  broadcastShapes(
    caller,
    both.map(({ layout }) => layout.shape),
  );
  return both;
}

/** The cross products of vectors of three elements, which lie along the last axis by default. The others broadcast. */
export function cross<A extends ArrayData, B extends ArrayData>(
  a: A,
  b: B,
  options: { axis?: Integer } = {},
  ...extra: []
): NDArray<CommonOf<A, B>> {
  checkNoMore("cross", extra);
  const { axis = -1 } = checkOptions("cross", options, ["axis"]);
  return complexComposite("cross", { a, b }, (left, right): NDArray => {
    const both = vectorsOf("cross", left, right, axis);
    const length = both[0].layout.shape[both[0].ndim - 1];
    if (length !== 3) throw conflictError(`cross: the vectors must have 3 elements, got ${length}`, length, 3);
    if (axis === -1 && arePoints(left, right)) return apply("cross", crossOp, [left, right], undefined);
    const [u, v] = both.map((vectors) => [0, 1, 2].map((index) => vectors.slice("...", index)));
    const minor = (i: number, j: number): NDArray => scope(() => subtract(multiply(u[i], v[j]), multiply(u[j], v[i])));
    return stack([minor(1, 2), minor(2, 0), minor(0, 1)], { axis });
  });
}

/**
 * The dot products of matching vectors, which lie along the last axis by default. The other axes broadcast, and a
 * complex `a` is conjugated.
 */
export function vecdot<A extends ArrayData, B extends ArrayData>(
  a: A,
  b: B,
  options: { axis?: Integer } = {},
  ...extra: []
): NDArray<CommonOf<A, B>> {
  checkNoMore("vecdot", extra);
  const { axis = -1 } = checkOptions("vecdot", options, ["axis"]);
  return complexComposite("vecdot", { a, b }, (left, right): NDArray => {
    if (axis === -1 && arePoints(left, right)) return apply("vecdot", vecdotOp, [left, right], undefined);
    return einsum("...i,...i->...", ...vectorsOf("vecdot", conjugated(left), right, axis));
  });
}

/** The dot product of all the elements of two arrays, each read in row-major order. A complex `a` is conjugated. */
export function vdot<A extends ArrayData, B extends ArrayData>(a: A, b: B, ...extra: []): NDArray<CommonOf<A, B>> {
  checkNoMore("vdot", extra);
  return complexComposite("vdot", { a, b }, (left, right): NDArray => {
    const [u, v] = vectorsOf("vdot", left.reshape(left.size), right.reshape(right.size), 0);
    return dot(conjugated(u), v);
  });
}

/** The dot product of every vector along the last axis of `a` with every one of `b`: for matrices, `a bᵀ`. */
export function inner<A extends ArrayData, B extends ArrayData>(a: A, b: B, ...extra: []): NDArray<CommonOf<A, B>> {
  checkNoMore("inner", extra);
  return complexComposite("inner", { a, b }, (left, right): NDArray => {
    if (left.ndim === 0 || right.ndim === 0) return multiply(left, right);
    return tensordot(left, right, { axes: [-1, -1] });
  });
}

/** The Kronecker product: a block for each element of `a`, which is that element times `b`. */
export function kron<A extends ArrayData, B extends ArrayData>(a: A, b: B, ...extra: []): NDArray<CommonOf<A, B>> {
  checkNoMore("kron", extra);
  return complexComposite("kron", { a, b }, (left, right): NDArray => {
    const rank = Math.max(left.ndim, right.ndim);
    const [outer, within] = [left, right].map(({ shape }) => [...Array<number>(rank - shape.length).fill(1), ...shape]);
    // Inputs in C order give a product in C order, which the last reshape need not copy.
    const spread = (each: NDArray, shape: number[]): NDArray =>
      (each.layout.isPackedIn("c") ? each : each.copy()).reshape(shape);
    const [outerShape, innerShape] = [outer.flatMap((extent) => [extent, 1]), within.flatMap((extent) => [1, extent])];
    const blocks = multiply(spread(left, outerShape), spread(right, innerShape));
    return blocks.reshape(outer.map((extent, axis) => extent * within[axis])).asOwner();
  });
}
