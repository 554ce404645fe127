// Triangles and diagonals of matrices.
import { checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { checkDType, type DType, TYPES } from "../../dtype.js";
import { NdError, show } from "../../errors.js";
import { checkAxis, checkShape, type Integer, Layout, showShape } from "../../layout/layout.js";
import { diagonalLayout } from "../../layout/views.js";
import { withArray } from "../../ndarray/arguments.js";
import type { ArrayData } from "../../ndarray/create.js";
import type { DTypeOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { packed } from "../../ndarray/op.js";
import { scope } from "../../ndarray/scope.js";
import { engine } from "../../runtime/runtime.js";
import { onBehalfOf } from "../behalf.js";
import { generate } from "../create/generate.js";
import { eye } from "../create/grids.js";
import { where } from "../elementwise/where.js";
import { nonzero } from "./mask.js";

/** Options of `tril`, `triu` and their kin. */
export interface TriangleOptions {
  /** The last diagonal of the triangle: 0, the default, is the main one, and positive ones lie above it. */
  k?: Integer;
}

type Size = Integer | readonly [Integer, Integer];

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

function checkSize(caller: string, size: unknown): number[] {
  const shape = checkShape(caller, Array.isArray(size) ? size : [size, size]);
  if (shape.length === 2) return shape;
  throw new NdError("shape", `${caller}: expected a size or [rows, columns], got ${show(size)}`);
}

/** A matrix with ones on and below diagonal `k`, and zeros above. `size` is the side of a square, or `[rows, columns]`. */
export function tri<D extends DType = "float64">(
  size: Size,
  options: TriangleOptions & { dtype?: D } = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("tri", extra);
  const { k, dtype = "float64" } = checkOptions("tri", options, ["k", "dtype"]);
  using mask = triangleMask("tri", checkSize("tri", size), true, k);
  return mask.copyAs(checkDType("tri", dtype), "c");
}

/** The identity matrix of side `n`. */
export function identity<D extends DType = "float64">(
  n: Integer,
  options: { dtype?: D } = {},
  ...extra: []
): NDArray<NoInfer<D>> {
  checkNoMore("identity", extra);
  checkOptions("identity", options, ["dtype"]);
  return onBehalfOf("identity", "eye", (): NDArray => eye(checkInteger("identity: n", n, 0), options));
}

function indicesOfTriangle(caller: string, isLower: boolean, size: Size, options: TriangleOptions): NDArray[] {
  const { k } = checkOptions(caller, options, ["k"]);
  return scope(() => nonzero(triangleMask(caller, checkSize(caller, size), isLower, k)));
}

/** The int64 rows and columns of the elements that `tril` keeps. `size` is the side of a square, or `[rows, columns]`. */
export function trilIndices(size: Size, options: TriangleOptions = {}, ...extra: []): NDArray<"int64">[] {
  checkNoMore("trilIndices", extra);
  return indicesOfTriangle("trilIndices", true, size, options);
}

/** The int64 rows and columns of the elements that `triu` keeps. `size` is the side of a square, or `[rows, columns]`. */
export function triuIndices(size: Size, options: TriangleOptions = {}, ...extra: []): NDArray<"int64">[] {
  checkNoMore("triuIndices", extra);
  return indicesOfTriangle("triuIndices", false, size, options);
}

/** A writable view of a diagonal of the matrices in two axes, the first two by default. Its axis comes last. */
export function diagonal<A extends ArrayData>(
  a: A,
  options: { offset?: Integer; axis1?: Integer; axis2?: Integer } = {},
  ...extra: []
): NDArray<DTypeOf<A>> {
  checkNoMore("diagonal", extra);
  const { offset = 0, axis1 = 0, axis2 = 1 } = checkOptions("diagonal", options, ["offset", "axis1", "axis2"]);
  const k = checkInteger("diagonal: offset", offset, -Number.MAX_SAFE_INTEGER);
  return withArray("diagonal: the array", a, (matrices) => {
    const [rows, columns] = [axis1, axis2].map((axis) => checkAxis("diagonal", axis, matrices.ndim));
    if (rows === columns) throw new NdError("index", `diagonal: axis1 and axis2 are both axis ${rows}`);
    return matrices.viewBy((base) => diagonalLayout(base, k, rows, columns));
  });
}
