// Polynomials that are fitted to points.

import { checkBoolean, checkFinite, checkInteger, checkNoMore, checkOptions } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { conflictError, type Integer, showShape } from "../../layout/layout.js";
import { type ArrayData, full } from "../../ndarray/create.js";
import type { CommonOf } from "../../ndarray/dtype-of.js";
import type { NDArray } from "../../ndarray/ndarray.js";
import { checkVector } from "../arguments.js";
import { arrayOf, asType, composite, layAlong, refuseAny } from "../composite.js";
import { divide, equal, isfinite, logicalNot, multiply, where } from "../elementwise/index.js";
import { lstsq } from "../linalg/least-squares.js";
import { promoteTypes } from "../promote.js";
import { cumprod, norm } from "../reduce/index.js";
import { concatenate } from "../shape/join.js";
import { broadcastTo } from "../shape/views.js";

/** Options of `vander`. */
export interface VanderOptions {
  /** The number of columns; by default the length of `x`. */
  n?: Integer;
  /** Puts the lowest power first. */
  increasing?: boolean;
}

/** Options of `polyfit`. */
export interface PolyfitOptions {
  /**
   * A weight for each point, which multiplies its error before that is squared. Use one over the point's standard
   * deviation.
   */
  weights?: ArrayData;
  /**
   * The cut-off for singular values, as in `lstsq`. Without it, points that do not determine the polynomial are an
   * error. With it, you get the fit with the smallest coefficients.
   */
  rcond?: number;
}

/** A row for each power of `x`, from 0 up to but without `count`. */
function powersOf(x: NDArray, count: number): NDArray {
  const first = full([Math.min(count, 1), x.size], 1, { dtype: x.dtype });
  return cumprod(concatenate([first, broadcastTo(x, [Math.max(count - 1, 0), x.size])]), { axis: 0 });
}

/** The Vandermonde matrix, whose columns are the powers of the vector `x`, from the highest down to 0. */
export function vander<X extends ArrayData>(
  x: X,
  options: VanderOptions = {},
  ...extra: []
): NDArray<CommonOf<X, "int64">> {
  checkNoMore("vander", extra);
  const { n, increasing = false } = checkOptions("vander", options, ["n", "increasing"]);
  checkBoolean("vander: increasing", increasing);
  return composite("vander", { x }, (x) => {
    checkVector("vander: x", x.layout);
    const count = n === undefined ? x.size : checkInteger("vander: n", n, 0);
    const powers = powersOf(asType(x, promoteTypes(x.type, TYPES.int64)), count);
    return (increasing ? powers : powers.slice("::-1")).transpose().copy({ order: "c" });
  });
}

function checkPoints(x: NDArray, y: NDArray): void {
  checkVector("polyfit: x", x.layout);
  if (x.size === 0) throw new NdError("shape", "polyfit: x must not be empty");
  const message = `polyfit: y must be a vector or a matrix with ${x.size} rows, got shape ${showShape(y.shape)}`;
  if (y.ndim !== 1 && y.ndim !== 2) throw new NdError("shape", message);
  if (y.shape[0] !== x.size) throw conflictError(message, x.size, y.shape[0]);
}

function undetermined(degree: number): NdError {
  const remedy =
    "lower the degree, subtract its mean from x, or pass rcond to accept the fit with the smallest coefficients";
  return new NdError("singular", `polyfit: the points do not determine a polynomial of degree ${degree}; ${remedy}`);
}

/**
 * The coefficients, as float64 and from the highest power down, of the polynomial of least squared error through the
 * points (`x`, `y`). If `y` is a matrix, each of its columns is fitted separately, and gives a column of coefficients.
 */
export function polyfit(
  x: ArrayData,
  y: ArrayData,
  degree: Integer,
  options: PolyfitOptions = {},
  ...extra: []
): NDArray<"float64"> {
  checkNoMore("polyfit", extra);
  const { weights, rcond } = checkOptions("polyfit", options, ["weights", "rcond"]);
  const count = checkInteger("polyfit: degree", degree, 0) + 1;
  if (rcond !== undefined && checkFinite("polyfit: rcond", rcond) < 0) {
    throw new NdError("argument", `polyfit: rcond must not be negative, got ${rcond}`);
  }
  return composite("polyfit", { x, y }, (x, y) => {
    checkPoints(x, y);
    if (rcond === undefined && count > x.size) throw undetermined(count - 1);
    let powers = powersOf(asType(x, TYPES.float64), count);
    let heights = asType(y, TYPES.float64);
    if (weights !== undefined) {
      const factors = arrayOf("polyfit: weights", weights);
      checkVector("polyfit: weights", factors.layout, x.size);
      powers = multiply(powers, factors);
      heights = multiply(heights, layAlong(factors, 0, y.ndim));
    }
    // Columns of one length keep the problem as well conditioned as the powers of x allow.
    const norms = norm(powers, { axis: 1 });
    refuseAny("polyfit", logicalNot(isfinite(norms)), "x, its powers and the weights must be finite");
    const lengths = where(equal(norms, 0), 1, norms);
    const { x: solution, rank } = lstsq(divide(powers.transpose(), lengths), heights, { rcond });
    if (rcond === undefined && rank < count) throw undetermined(count - 1);
    return divide(solution.slice("::-1"), layAlong(lengths.slice("::-1"), 0, y.ndim));
  });
}
