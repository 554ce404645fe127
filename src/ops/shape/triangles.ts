// The triangles of matrices.

import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { checkDType, type DType, TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { type Integer, Layout, showShape } from "../../layout/layout.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { engine } from "../../runtime/runtime.js";
import { checkMatrixSize } from "../arguments.js";
import { generate } from "../create/generate.js";
import { where } from "../elementwise/where.js";
import { nonzero } from "./mask.js";

/** Options of `tril`, `triu`, `tri`, `trilIndices` and `triuIndices`. */
export interface TriangleOptions {
  /** The last diagonal of the triangle: 0, the default, is the main one, and positive ones lie above it. */
  k?: Integer;
}

/** True in the triangle. All of a diagonal is one element of a vector, so it takes next to no memory. */
function triangleMask(caller: string, [rows, columns]: readonly number[], isLower: boolean, k: unknown = 0): NDArray {
  const edge = rows + checkInteger(`${caller}: k`, k, -Number.MAX_SAFE_INTEGER) + Number(isLower);
  using diagonals = generate(caller, packed(TYPES.bool, [rows + columns + 1]), ({ address, type, layout }) => {
    const flags = engine().elements(type, address, layout.size) as Uint8Array;
    flags.fill(Number(isLower)).fill(Number(!isLower), Math.max(edge, 0));
  });
  return diagonals.view(new Layout([rows, columns], [-1, 1], "c"), rows, true);
}

function keepTriangle(caller: string, isLower: boolean, given: unknown, options: TriangleOptions): NDArray {
  const { k } = checkOptions(caller, options, ["k"]);
  return withArray(`${caller}: the array`, given, (a) => {
    if (a.ndim < 2) {
      throw new NdError("shape", `${caller}: expected a matrix or a stack of them, got shape ${showShape(a.shape)}`);
    }
    using mask = triangleMask(caller, a.layout.shape.slice(-2), isLower, k);
    // `false` is the zero that raises no dtype.
    return where(mask, a, false);
  });
}

/** A copy of each matrix with zeros above diagonal `k`. */
export function tril<A extends ArrayData>(a: A, options: TriangleOptions = {}, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("tril", extra);
  return keepTriangle("tril", true, a, options);
}

/** A copy of each matrix with zeros below diagonal `k`. */
export function triu<A extends ArrayData>(a: A, options: TriangleOptions = {}, ...extra: []): NDArray<DTypeOf<A>> {
  checkNoMore("triu", extra);
  return keepTriangle("triu", false, a, options);
}

/** A matrix with ones on and below diagonal `k`, and zeros above. `size` is the side of a square, or `[rows, columns]`. */
export function tri<D extends DType = "float64">(
  size: Integer | readonly [Integer, Integer],
  options: TriangleOptions & { dtype?: D } = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("tri", extra);
  const { k, dtype = "float64" } = checkOptions("tri", options, ["k", "dtype"]);
  using mask = triangleMask("tri", checkMatrixSize("tri", size), true, k);
  return mask.copyAs(checkDType("tri", dtype), "c");
}

function indicesOfTriangle(caller: string, isLower: boolean, size: unknown, options: TriangleOptions): NDArray[] {
  const { k } = checkOptions(caller, options, ["k"]);
  return scope(() => nonzero(triangleMask(caller, checkMatrixSize(caller, size), isLower, k)));
}

/** The int64 rows and columns of the elements that `tril` keeps. `size` is the side of a square, or `[rows, columns]`. */
export function trilIndices(
  size: Integer | readonly [Integer, Integer],
  options: TriangleOptions = {},
  ...extra: []
): NDArray<"int64">[] {
  checkNoMore("trilIndices", extra);
  return indicesOfTriangle("trilIndices", true, size, options);
}

/** The int64 rows and columns of the elements that `triu` keeps. `size` is the side of a square, or `[rows, columns]`. */
export function triuIndices(
  size: Integer | readonly [Integer, Integer],
  options: TriangleOptions = {},
  ...extra: []
): NDArray<"int64">[] {
  checkNoMore("triuIndices", extra);
  return indicesOfTriangle("triuIndices", false, size, options);
}
