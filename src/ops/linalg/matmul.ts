// The matrix product, on which every other product here is built.

import { products } from "../../../build/modules/products.js";
import { checkNoMore } from "../../checks.js";
import { ALL_DTYPES, type DType, type TypeInfo } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { conflictError, packedLayout, showShape, sizeOf } from "../../layout/layout.js";
import type { Region } from "../../layout/overlap.js";
import { rangeAlong } from "../../layout/regions.js";
import { broadcastShapes } from "../../layout/views.js";
import { apply, type Op } from "../../ndarray/apply.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { CommonOf } from "../../ndarray/dtype-of.js";
import { createFilled, type NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { FEWEST_ROWS, rangesFor } from "../../ndarray/split.js";
import { fill } from "../../ndarray/transfer.js";
import { engine, kernelsOf } from "../../runtime/runtime.js";
import { writeComplexProduct } from "../complex/product.js";
import { type OutOptions, outOf } from "../output.js";
import { promoteTypes } from "../promote.js";
import { checkSide, matrixStartsOf, strideFromEnd, transposeEach } from "./stack.js";

/** `c = a b`, for operands that agree and a `c` that has elements. A vector has no axis in `c`. */
function writeProduct(caller: string, c: Region, a: Region, b: Region): void {
  const aShape = a.layout.shape;
  const bShape = b.layout.shape;
  const k = aShape[aShape.length - 1];
  if (k === 0) {
    fill(caller, c, 0);
    return;
  }
  const hasRows = aShape.length > 1;
  const hasColumns = bShape.length > 1;
  const ownAxes = Number(hasRows) + Number(hasColumns);
  let plan = 0;
  if (c.layout.shape.length > ownAxes) {
    const stack = c.layout.shape.slice(0, -ownAxes);
    plan = engine().plan([
      matrixStartsOf(caller, c, ownAxes, stack),
      matrixStartsOf(caller, a, hasRows ? 2 : 1, stack),
      matrixStartsOf(caller, b, hasColumns ? 2 : 1, stack),
    ]);
  }
  // biome-ignore format: one line for each matrix
  kernelsOf(products).multiplyMatrices(
    hasRows ? aShape[aShape.length - 2] : 1, hasColumns ? bShape[bShape.length - 1] : 1, k, plan,
    a.type.code, a.address, hasRows ? strideFromEnd(a, 2) : 0, strideFromEnd(a, 1),
    b.type.code, b.address, strideFromEnd(b, hasColumns ? 2 : 1), hasColumns ? strideFromEnd(b, 1) : 0,
    c.type.code, c.address, hasRows ? strideFromEnd(c, ownAxes) : 0, hasColumns ? strideFromEnd(c, 1) : 0,
  );
}

function shapeOfProduct(caller: string, a: readonly number[], b: readonly number[]): number[] {
  const columns = a[a.length - 1];
  const rows = b[Math.max(b.length - 2, 0)];
  if (a.length === 0 || b.length === 0 || columns !== rows) {
    const refusal = `${caller}: shapes ${showShape(a)} and ${showShape(b)} do not multiply`;
    if (a.length === 0 || b.length === 0) throw new NdError("shape", `${refusal}: each needs at least one axis`);
    throw conflictError(`${refusal}: ${columns} columns meet ${rows} rows`, columns, rows);
  }
  checkSide(caller, columns);
  const stacked = a.length > 2 || b.length > 2;
  const shape = stacked ? broadcastShapes(caller, [a.slice(0, -2), b.slice(0, -2)]) : [];
  if (a.length > 1) shape.push(a[a.length - 2]);
  if (b.length > 1) shape.push(b[b.length - 1]);
  return shape;
}

/** `xᵀ y`, as the cotangent of `factor`. If that is one matrix, a single product also sums over the stack. */
function crossProductFor(factor: NDArray, x: NDArray, y: NDArray): NDArray {
  if (sizeOf(factor.layout.shape.slice(0, -2)) !== 1) return matmul(transposeEach(x), y);
  const [left, right] = [x, y].map((each) => each.reshape(sizeOf(each.shape.slice(0, -1)), each.shape[each.ndim - 1]));
  return matmul(left.transpose(), right);
}

/** Two matrices with up to so many elements between them take less time to multiply than to plan for. */
const SMALL_OPERANDS = 4096;

const matmulOp: Op<{ readonly type: TypeInfo }> = {
  name: "matmul",
  dtypes: ALL_DTYPES,
  writer: "strided",
  rule: ({ caller, inputs: [a, b], params }) =>
    packed(params.type, shapeOfProduct(caller, a.layout.shape, b.layout.shape)),
  kernel({ caller, inputs: [a, b], outputs: [c] }) {
    if (c.type.kind === "complex") writeComplexProduct(caller, c, a, b, writeProduct);
    else writeProduct(caller, c, a, b);
  },
  shortcut([a, b], { type }, out) {
    const [left, right] = [a.layout.shape, b.layout.shape];
    const isSmall = a.size > 0 && b.size > 0 && a.size + b.size <= SMALL_OPERANDS;
    if (!isSmall || left.length !== 2 || right.length !== 2 || left[1] !== right[0]) return undefined;
    if (out !== undefined || type.kind === "complex") return undefined;
    return createFilled(type, packedLayout([left[0], right[1]]), (c) => writeProduct("matmul", c, a, b));
  },
  split(call) {
    const {
      inputs: [a, b],
      outputs: [c],
    } = call;
    const { shape } = a.layout;
    if (shape.length < 2 || b.layout.shape.length < 2) return [call];
    return rangesFor(c.layout.size * (shape.at(-1) as number), shape.at(-2) as number, FEWEST_ROWS).map((range) => {
      const rows = (matrix: Region): Region => rangeAlong(matrix, matrix.layout.shape.length - 2, ...range);
      return { ...call, inputs: [rows(a), b], outputs: [rows(c)] };
    });
  },
  // g bᵀ and aᵀ g, with a vector taken as the row or column that it stands for.
  gradient({ inputs: [a, b] }, [cotangent]) {
    const left = a.ndim === 1 ? a.slice(null) : a;
    const right = b.ndim === 1 ? b.slice(":", null) : b;
    const withColumns = b.ndim === 1 ? cotangent.slice("...", null) : cotangent;
    const g = a.ndim === 1 ? withColumns.slice("...", null, ":") : withColumns;
    return [
      () => crossProductFor(left, transposeEach(g), transposeEach(right)),
      () => (b.ndim === 1 ? crossProductFor(right, g, left) : crossProductFor(right, left, g)),
    ];
  },
};

/** @internal `matmul` of checked arrays, with a result of `type`, which holds the types of both. */
export function multiplyAs(caller: string, type: TypeInfo, a: NDArray, b: NDArray, out?: unknown): NDArray {
  return apply(caller, matmulOp, [a, b], { type }, out);
}

/**
 * The matrix product over the last two axes; leading axes broadcast. A vector counts as a row on the left and as a
 * column on the right, and that axis is left out of the result.
 */
export function matmul<A extends ArrayData, B extends ArrayData, D extends DType = CommonOf<A, B>>(
  a: A,
  b: B,
  options?: OutOptions<D>,
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("matmul", extra);
  const out = outOf("matmul", options);
  // `withArrays` would add half to the time of a small product.
  return withArray("matmul: a", a, (a) =>
    withArray("matmul: b", b, (b) => multiplyAs("matmul", promoteTypes(a.type, b.type), a, b, out)),
  );
}
