// Diagonal matrices and coordinate grids.

import { checkChoice, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { checkDType, type DType } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkOrder, type Integer, showShape } from "../../layout/layout.js";
import { broadcastLayout, diagonalLayout, type ViewRule } from "../../layout/views.js";
import { apply } from "../../ndarray/apply.js";
import { withArray, withEach } from "../../ndarray/arguments.js";
import type { ArrayData, CreateOptions } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { checkMatrixSize } from "../arguments.js";
import { embedOp } from "../shape/embed.js";

/** Options of `diag` and `eye`. */
export interface DiagonalOptions {
  /** Which diagonal: 0, the default, is the main one, and positive ones lie above it. */
  k?: Integer;
}

function checkDiagonal(caller: string, k: unknown): { offset: number; rule: ViewRule } {
  const offset = checkInteger(`${caller}: k`, k, -(2 ** 32), 2 ** 32);
  return { offset, rule: (matrix) => diagonalLayout(matrix, offset) };
}

function createEye(caller: string, size: unknown, options: CreateOptions & DiagonalOptions): NDArray {
  const { k = 0, dtype = "float64", order = "c" } = options;
  const whole = packed(checkDType(caller, dtype), checkMatrixSize(caller, size), checkOrder(caller, order));
  return apply(caller, embedOp, [1], { whole, rule: checkDiagonal(caller, k).rule });
}

/** A matrix with ones on a diagonal and zeros elsewhere. `size` is the side of a square, or `[rows, columns]`. */
export function eye<D extends DType = "float64">(
  size: Integer | readonly [Integer, Integer],
  options: CreateOptions<D> & DiagonalOptions = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("eye", extra);
  return createEye("eye", size, checkOptions("eye", options, ["k", "dtype", "order"]));
}

/** The identity matrix with `n` rows and `n` columns. */
export function identity<D extends DType = "float64">(
  n: Integer,
  options: { dtype?: D } = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("identity", extra);
  return createEye("identity", checkInteger("identity: n", n, 0), checkOptions("identity", options, ["dtype"]));
}

/** For a vector, a square matrix with it on a diagonal. For a matrix, a copy of that diagonal. */
export function diag<A extends ArrayData>(a: A, options: DiagonalOptions = {}, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("diag", extra);
  return withArray("diag: the array", a, (a) => {
    const { shape } = a.layout;
    const { k = 0 } = checkOptions("diag", options, ["k"]);
    const { offset, rule } = checkDiagonal("diag", k);
    if (shape.length === 1) {
      const side = shape[0] + Math.abs(offset);
      return apply("diag", embedOp, [a], { whole: packed(a.type, [side, side]), rule });
    }
    if (shape.length !== 2) throw new NdError("shape", `diag: expected one or two axes, got shape ${showShape(shape)}`);
    using diagonal = a.viewBy(rule);
    return diagonal.copy();
  });
}

/** Options of `meshgrid`. */
export interface MeshgridOptions {
  /** With `"ij"` the grid's axes follow the vectors. With `"xy"`, the default, the first two are swapped. */
  indexing?: "xy" | "ij";
}

/** For each vector, a new array that holds its coordinate at every point of their grid. */
export function meshgrid<const Items extends readonly ArrayData[]>(
  vectors: Items,
  options: MeshgridOptions = {},
  ...extra: []
): NDArray<DTypeOf<Items[number]>>[] {
  checkNoMore("meshgrid", extra);
  const { indexing = "xy" } = checkOptions("meshgrid", options, ["indexing"]);
  if (!Array.isArray(vectors))
    throw new NdError("argument", `meshgrid: expected a list of arrays, got ${show(vectors)}`);
  const swaps = checkChoice("meshgrid: indexing", indexing, ["xy", "ij"]) === "xy" && vectors.length > 1;
  const axisOf = (index: number): number => (swaps && index < 2 ? 1 - index : index);
  const spread = (arrays: NDArray[]): NDArray[] => {
    const shape = arrays.map((_, axis) => arrays[axisOf(axis)].size);
    return arrays.map((vector, index) => {
      using along = vector.reshape(shape.map((extent, axis) => (axis === axisOf(index) ? extent : 1)));
      return along.viewBy((base) => broadcastLayout("meshgrid", base, shape)).copy();
    });
  };
  return scope(() => withEach(() => "meshgrid: a vector", vectors, spread));
}
