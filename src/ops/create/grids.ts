// Diagonal matrices and coordinate grids.

import { checkChoice, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { type Integer, packedLayout, showShape } from "../../layout/layout.js";
import { diagonalLayout } from "../../layout/views.js";
import { type CreateOptions, copyTo, createFull } from "../../ndarray/create.js";
import { checkArray, createFilled, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { copyRegion } from "../../ndarray/transfer.js";

/** Options of `diag` and `eye`. */
export interface DiagonalOptions {
  /** Which diagonal: 0, the default, is the main one, and positive ones lie above it. */
  k?: Integer;
}

function checkOffset(caller: string, k: unknown): number {
  return checkInteger(`${caller}: k`, k, -(2 ** 32), 2 ** 32);
}

function diagonalOf(matrix: NDArray, k: number): NDArray {
  const { layout, offset } = diagonalLayout(matrix.layout, k);
  return matrix.view(layout, offset);
}

function withDiagonal(caller: string, shape: unknown, k: number, values: NDArray | 1, options: CreateOptions): NDArray {
  return scope(() => {
    const matrix = createFull(caller, shape, 0, options, TYPES.float64);
    copyTo(diagonalOf(matrix, k), values);
    return matrix;
  });
}

/** A matrix with ones on a diagonal and zeros elsewhere. `size` is the side of a square, or `[rows, columns]`. */
export function eye(
  size: Integer | readonly [Integer, Integer],
  options: CreateOptions & DiagonalOptions = {},
  ...extra: []
): NDArray {
  checkNoMore("eye", extra);
  const { k = 0, ...rest } = checkOptions("eye", options, ["k", "dtype", "order"]);
  const shape = Array.isArray(size) ? size : [size, size];
  if (shape.length !== 2) throw new NdError("shape", `eye: expected a size or [rows, columns], got ${show(size)}`);
  return withDiagonal("eye", shape, checkOffset("eye", k), 1, rest);
}

/** For a vector, a square matrix with it on a diagonal. For a matrix, a copy of that diagonal. */
export function diag(a: NDArray, options: DiagonalOptions = {}, ...extra: []): NDArray {
  checkNoMore("diag", extra);
  const { shape } = checkArray("diag: the array", a).layout;
  const { k: offset = 0 } = checkOptions("diag", options, ["k"]);
  const k = checkOffset("diag", offset);
  if (shape.length === 1) {
    const side = shape[0] + Math.abs(k);
    return withDiagonal("diag", [side, side], k, a, { dtype: a.dtype });
  }
  if (shape.length !== 2) throw new NdError("shape", `diag: expected one or two axes, got shape ${showShape(shape)}`);
  using diagonal = diagonalOf(a, k);
  return diagonal.copy();
}

/** Options of `meshgrid`. */
export interface MeshgridOptions {
  /** With `"ij"` the grid's axes follow the vectors. With `"xy"`, the default, the first two are swapped. */
  indexing?: "xy" | "ij";
}

/** For each vector, a new array that holds its coordinate at every point of their grid. */
export function meshgrid(vectors: readonly NDArray[], options: MeshgridOptions = {}, ...extra: []): NDArray[] {
  checkNoMore("meshgrid", extra);
  const { indexing = "xy" } = checkOptions("meshgrid", options, ["indexing"]);
  if (!Array.isArray(vectors))
    throw new NdError("argument", `meshgrid: expected a list of arrays, got ${show(vectors)}`);
  const swaps = checkChoice("meshgrid: indexing", indexing, ["xy", "ij"]) === "xy" && vectors.length > 1;
  const axisOf = (index: number): number => (swaps && index < 2 ? 1 - index : index);
  const sizes = Array.from(vectors, (vector) => checkArray("meshgrid: a vector", vector).size);
  const layout = packedLayout(sizes.map((_, axis) => sizes[axisOf(axis)]));
  return scope(() =>
    vectors.map((vector: NDArray, index) => {
      using along = vector.reshape(layout.shape.map((extent, axis) => (axis === axisOf(index) ? extent : 1)));
      return createFilled(vector.type, layout, (grid) => copyRegion("meshgrid", grid, along));
    }),
  );
}
