// Square systems, inverses and determinants, by elimination with partial pivoting.

import { Routine } from "../../../assembly/abi/linalg.js";
import { checkNoMore } from "../../checks.js";
import { TYPES } from "../../dtype.js";
import { NdError } from "../../errors.js";
import { showShape } from "../../layout/layout.js";
import { broadcastShapes } from "../../layout/views.js";
import { checkArray, type NDArray } from "../../ndarray/ndarray.js";
import { scope } from "../../ndarray/scope.js";
import { abs, add, log, multiply, sign } from "../elementwise/index.js";
import { asMatrices, asNumbers, asVectors, checkSquare, factor, factorTypeOf, resultFor } from "./factor.js";

/**
 * The `x` for which `matmul(a, x)` is `b`. `b` is one vector if it has one axis, and otherwise matrices whose leading
 * axes broadcast with those of `a`. Throws the code `"singular"` if `a` is singular to within rounding.
 */
export function solve(a: NDArray, b: NDArray, ...extra: []): NDArray {
  checkNoMore("solve", extra);
  const { stack: own, m, n } = checkSquare("solve", a);
  const { shape } = checkArray("solve: b", b).layout;
  const sides = shape.slice(-2);
  if (sides[0] !== m) {
    throw new NdError(
      "shape",
      `solve: a has shape ${showShape(a.shape)}, so b needs ${m} rows, got shape ${showShape(shape)}`,
    );
  }
  const stack = broadcastShapes("solve", [own, shape.slice(0, -2)]);
  const asSides = (array: NDArray) => (sides.length === 1 ? asVectors(array, true) : asMatrices(array));
  return scope(() => {
    const x = resultFor(factorTypeOf("solve", a, b), stack, ...sides);
    factor("solve", Routine.Solve, { stack, m, n }, [asSides(x), asMatrices(a), asSides(b)], sides[1] ?? 1);
    return x;
  });
}

/** The inverse of each matrix. Throws the code `"singular"` if `a` is singular to within rounding. */
export function inv(a: NDArray, ...extra: []): NDArray {
  checkNoMore("inv", extra);
  const matrices = checkSquare("inv", a);
  const { stack, n } = matrices;
  return scope(() => {
    const inverse = resultFor(factorTypeOf("inv", a), stack, n, n);
    factor("inv", Routine.Solve, matrices, [asMatrices(inverse), asMatrices(a)], n);
    return inverse;
  });
}

/** The determinant of each matrix. */
export function det(a: NDArray, ...extra: []): NDArray {
  checkNoMore("det", extra);
  const matrices = checkSquare("det", a);
  return scope(() => {
    const determinant = resultFor(factorTypeOf("det", a), matrices.stack);
    factor("det", Routine.Determinant, matrices, [asNumbers(determinant), asMatrices(a)]);
    return determinant;
  });
}

/** The sign of each determinant and the logarithm of its magnitude, which stays in range when the determinant does not. */
export function slogdet(a: NDArray, ...extra: []): { sign: NDArray; logabsdet: NDArray } {
  checkNoMore("slogdet", extra);
  const matrices = checkSquare("slogdet", a);
  const { name } = factorTypeOf("slogdet", a);
  return scope(() => {
    const significand = resultFor(TYPES.float64, matrices.stack);
    const exponent = resultFor(TYPES.float64, matrices.stack);
    factor("slogdet", Routine.Determinant, matrices, [asNumbers(significand), asMatrices(a), asNumbers(exponent)]);
    const logabsdet = add(log(abs(significand)), multiply(exponent, Math.LN2));
    return { sign: sign(significand).astype(name), logabsdet: logabsdet.astype(name) };
  });
}
